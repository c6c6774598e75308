//===- Localize.h - CTA forms for LLVM IR -----------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_LOCALIZE_H
#define TILEFIT_LIB_LLVM_LOCALIZE_LOCALIZE_H

#include "Core/Locality/Locality.h"
#include "Pipeline/Variants.h"
#include "llvm/IR/PassManager.h"

namespace tilefit {

/// `tilefit-localize`: gives the CTA form to each global-to-shared bulk copy
/// that is proved to stay in its CTA, and the shared form to each generic
/// access that is. Clones a function if only some of its callers show that, and
/// folds casts from shared to generic and back.
class LocalizePass : public llvm::PassInfoMixin<LocalizePass> {
public:
  explicit LocalizePass(LocalizeOptions Options = {}) : Options(Options) {}

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

private:
  LocalizeOptions Options;
};

/// What that pass does, or as much as \p Chosen allows, which must give a
/// function the variant of its callers. Says whether \p M changed.
bool localize(llvm::Module &M, const LocalizeOptions &Options,
              const Variants *Chosen = nullptr);

/// `print<tilefit-locality>`: the answer for each pointer that may be to shared
/// memory, and for the operands of each copy.
class LocalityPrinterPass : public llvm::PassInfoMixin<LocalityPrinterPass> {
public:
  explicit LocalityPrinterPass(llvm::raw_ostream &OS,
                               LocalizeOptions Options = {})
      : OS(OS), Options(Options) {}

  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }

private:
  llvm::raw_ostream &OS;
  LocalizeOptions Options;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_LOCALIZE_H
