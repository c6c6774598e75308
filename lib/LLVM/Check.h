//===- Check.h - What a kernel in LLVM IR will lose -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_CHECK_H
#define TILEFIT_LIB_LLVM_CHECK_H

#include "Core/Target/Check.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace tilefit {

/// `tilefit-check`: a remark for each finding that needs no ptxas. It changes
/// nothing, and does no work unless remarks are wanted.
class CheckPass : public llvm::PassInfoMixin<CheckPass> {
public:
  /// Without an architecture in \p Options, each kernel's "target-cpu" is used.
  explicit CheckPass(CheckOptions Options = {}) : Options(std::move(Options)) {}

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

private:
  CheckOptions Options;
};

/// Applies `arch=A`, `threads=N` or `dynamic-smem=N`. False if \p Parameter is
/// none of them.
llvm::Expected<bool> parseCheckOption(llvm::StringRef Parameter,
                                      CheckOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_CHECK_H
