//===- Locator.h - Places in a PTX input ------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_LOCATOR_H
#define TILEFIT_LIB_PIPELINE_LOCATOR_H

#include "PTX/Transforms/PassResult.h"
#include "tilefit/Driver/Diagnostic.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"
#include <memory>

namespace tilefit {

/// Finds lines and columns in a PTX input.
class Locator {
public:
  explicit Locator(llvm::MemoryBufferRef Input) : Input(Input) {}

  Location locate(size_t Offset);
  /// \p M is the input as it was read, or after the edits \p Earlier.
  Site locate(const ptx::Module &M, const ptx::Statement &S,
              const ptx::TextEdits *Earlier = nullptr);
  Diagnostic locate(const ptx::Module &M, ptx::SiteFinding Found,
                    const ptx::TextEdits *Earlier = nullptr);

private:
  llvm::MemoryBufferRef Input;
  /// Filled on first use.
  std::vector<size_t> LineStarts;
};

/// Reads a module, or fails with "file:line:col: error: ...".
llvm::Expected<std::unique_ptr<ptx::Module>>
readPTX(llvm::MemoryBufferRef Input);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_LOCATOR_H
