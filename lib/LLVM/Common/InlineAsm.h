//===- InlineAsm.h - Inline asm, as Localize sees it ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_COMMON_INLINEASM_H
#define TILEFIT_LIB_LLVM_COMMON_INLINEASM_H

#include "PTX/Analysis/ValueBuilder.h"
#include "Scalars.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

namespace tilefit::common {

/// One use of inline asm, in LLVM's notation.
struct AsmCall {
  const void *Origin = nullptr;
  llvm::StringRef Text, Constraints;
  /// False if the call does more than Text and Constraints say.
  bool Exact = true;
  llvm::SmallVector<Nodes, 4> Arguments;
  llvm::SmallVector<Shape, 1> Results;
};

/// Follows values through the inline asm of one function.
class AsmLowering {
public:
  /// \p FindVariable is as in ptx::AsmContext.
  AsmLowering(ValueGraph &Graph,
              std::function<ValueId(llvm::StringRef)> FindVariable)
      : Graph(Graph), FindVariable(std::move(FindVariable)) {}

  /// The nodes of all the results of \p Call.
  Nodes lower(const AsmCall &Call);
  /// Adds the steps, copies and accesses of a call that has been lowered.
  void describe(const void *Origin, AddressFunction &Into) const;

private:
  struct Record {
    llvm::StringRef Text;
    /// What leaks if the asm is not followed to its end.
    Nodes Exposed;
    /// Both are null if the asm could not be read.
    const ptx::Function *Body = nullptr;
    std::unique_ptr<ptx::ValueBuilder> Builder;
    ptx::AsmContext Context;
  };

  std::optional<Nodes> follow(const AsmCall &Call, const ptx::Module &Text,
                              Record &R);
  Nodes giveUp(const AsmCall &Call, Record &R);

  ValueGraph &Graph;
  std::function<ValueId(llvm::StringRef)> FindVariable;
  /// Null for a text that is not complete PTX by itself.
  llvm::StringMap<std::unique_ptr<ptx::Module>> Texts;
  llvm::DenseMap<const void *, std::unique_ptr<Record>> Records;
};

/// Whether \p Text seems to have a copy in its cluster form. This is a cheap
/// test, which comments can fool.
bool mayHaveClusterCopy(llvm::StringRef Text);

/// \p Text with the CTA form for the copies that are \p Chosen, which has an
/// entry for each.
std::string withCTAForms(llvm::StringRef Text, llvm::ArrayRef<bool> Chosen);

/// Whether the asm \p Text of a function's body may call a function or take its
/// address. Either names it with no use of it in the IR.
bool mayNameFunction(llvm::StringRef Text);

/// Visits each word of \p Text that may be a name.
void forEachWord(llvm::StringRef Text,
                 llvm::function_ref<void(llvm::StringRef)> Visit);

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_INLINEASM_H
