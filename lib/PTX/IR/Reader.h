//===- Reader.h - A tolerant PTX reader -------------------------*- C++ -*-===//
//
// The reader knows PTX's grammar and scopes, but no instruction, so it reads
// versions of the ISA that are newer than it is.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_READER_H
#define TILEFIT_LIB_PTX_IR_READER_H

#include "Module.h"
#include "llvm/Support/Error.h"
#include <memory>
#include <string>

namespace tilefit::ptx {

/// Text that is not PTX, or that is beyond the reader's limits.
class ReadError : public llvm::ErrorInfo<ReadError> {
public:
  static char ID;

  ReadError(size_t Offset, std::string Message)
      : Offset(Offset), Message(std::move(Message)) {}

  /// The byte of the text at which reading stopped.
  size_t getOffset() const { return Offset; }
  void log(llvm::raw_ostream &OS) const override { OS << Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

private:
  size_t Offset;
  std::string Message;
};

inline constexpr size_t MaxTextSize = size_t(1) << 30;
inline constexpr const char *TooLargeMessage =
    "the input is larger than the limit of 1 GiB";
/// The limit on scopes within scopes, and on brackets within an operand.
inline constexpr unsigned MaxNesting = 256;

/// Fails with a ReadError.
llvm::Expected<std::unique_ptr<Module>> readModule(llvm::StringRef Text);

/// Reads \p Text, a new text for a function of \p Parent, as a module that
/// holds nothing else. The index of a function's symbol is still that in \p
/// Parent.
llvm::Expected<std::unique_ptr<Module>> readFunction(const Module &Parent,
                                                     llvm::StringRef Text);

/// Reads an LLVM inline-asm string as the body of the module's only function.
/// `$N` and `${N:m}` are registers of unknown width. Fails with a ReadError.
llvm::Expected<std::unique_ptr<Module>> readInlineAsm(llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_READER_H
