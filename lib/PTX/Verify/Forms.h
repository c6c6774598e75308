//===- Forms.h - Changes that rest on the whole module ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_FORMS_H
#define TILEFIT_LIB_PTX_VERIFY_FORMS_H

#include "Comparison.h"
#include "Core/Locality/Locality.h"

namespace tilefit::ptx::verify {

/// A function, and the body that stands for it: its new self, or a clone.
struct FunctionPair {
  const Function *Old, *New;
  Obligations Left;
  /// For each of Left.Calls, the index of the callees' pair.
  llvm::SmallVector<unsigned> Callees;
};

/// Reports each of \p Pairs with a CTA form, a shared form or a clone that the
/// analysis of \p Before does not bear out, or a setmaxnreg that may now hang.
void checkForms(
    const Module &Before, llvm::ArrayRef<FunctionPair> Pairs,
    const LocalizeOptions &Options, unsigned Threads,
    llvm::function_ref<void(const FunctionPair &, const Failure &)> Report);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_FORMS_H
