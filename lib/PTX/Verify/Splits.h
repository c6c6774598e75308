//===- Splits.h - Whether each setmaxnreg.inc is served ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_SPLITS_H
#define TILEFIT_LIB_PTX_VERIFY_SPLITS_H

#include "Comparison.h"

namespace tilefit::ptx::verify {

/// Whether \p S is a setmaxnreg whose count checkBudget sees to.
inline bool statesCount(const Statement &S) {
  return S.is("setmaxnreg") && S.Operands.size() == 1 &&
         S.Operands[0].is(Operand::Kind::Integer);
}

/// Why a block of \p Kernel that starts with \p Entry registers a thread may
/// hang at a setmaxnreg, or run one in a way that is undefined. \p TookBefore
/// says which of them took registers from the pool in the old text too.
std::optional<Failure>
checkPool(const Module &M, const Function &Kernel, unsigned Entry,
          llvm::function_ref<bool(const Statement &)> TookBefore);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_SPLITS_H
