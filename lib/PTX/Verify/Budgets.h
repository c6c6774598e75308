//===- Budgets.h - Changes to a kernel's registers --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_BUDGETS_H
#define TILEFIT_LIB_PTX_VERIFY_BUDGETS_H

#include "Forms.h"

namespace tilefit::ptx::verify {

/// Why a launch may fail under the new `.minnctapersm` or setmaxnreg counts of
/// Pairs[\p Index]. \p After holds the new functions.
std::optional<Failure> checkBudget(const Module &After,
                                   llvm::ArrayRef<FunctionPair> Pairs,
                                   unsigned Index);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_BUDGETS_H
