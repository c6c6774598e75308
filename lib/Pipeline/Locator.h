//===- Locator.h - Places in a PTX input ------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_LOCATOR_H
#define TILEFIT_LIB_PIPELINE_LOCATOR_H

#include "PTX/Transforms/PassResult.h"
#include "tilefit/Driver/Diagnostic.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"
#include <memory>

namespace tilefit {

/// Finds lines and columns in a PTX input, even from a rewritten text.
class Locator {
public:
  explicit Locator(llvm::MemoryBufferRef Input) : Input(Input) {}

  Location locate(size_t Offset);
  /// \p Span lies in \p M: the input, after all the edits that were added.
  Location locate(const ptx::Module &M, llvm::StringRef Span);
  Site locate(const ptx::Module &M, const ptx::Statement &S);
  Diagnostic locate(const ptx::Module &M, ptx::SiteFinding Found);

  /// Notes that \p Text, the latest so far, has been edited. It must stay.
  void addEdits(llvm::StringRef Text, ptx::TextEdits Edits) {
    History.emplace_back(Text, std::move(Edits));
  }

private:
  llvm::MemoryBufferRef Input;
  std::vector<std::pair<llvm::StringRef, ptx::TextEdits>> History;
  /// Filled on first use.
  std::vector<size_t> LineStarts;
};

/// Reads a module, or fails with "file:line:col: error: ...".
llvm::Expected<std::unique_ptr<ptx::Module>>
readPTX(llvm::MemoryBufferRef Input);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_LOCATOR_H
