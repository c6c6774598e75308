//===- Drain.h - The pass tilefit-drain -------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_DRAIN_H
#define TILEFIT_LIB_LLVM_DRAIN_DRAIN_H

#include "Pipeline/Variants.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/Error.h"

namespace tilefit {

/// Interleaves the loads of an accumulator with their conversion, wherever
/// loading all of it first would spill. Each decision becomes a remark.
class DrainPass : public llvm::PassInfoMixin<DrainPass> {
public:
  explicit DrainPass(DrainOptions Options = {}) : Options(Options) {}

  llvm::PreservedAnalyses run(llvm::Function &F,
                              llvm::FunctionAnalysisManager &);
  static bool isRequired() { return true; }

private:
  DrainOptions Options;
};

/// What that pass does, or as much as \p Chosen allows. Says whether \p F
/// changed.
bool lowerDrains(llvm::Function &F, const DrainOptions &Options,
                 const Variant *Chosen = nullptr);

/// Reads one pass parameter into \p Options: `budget=N`, `chunk=N` or
/// `no-fence`. Returns false for any other, and an error for a bad value.
llvm::Expected<bool> parseDrainOption(llvm::StringRef Parameter,
                                      DrainOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_DRAIN_H
