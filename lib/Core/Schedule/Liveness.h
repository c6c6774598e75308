//===- Liveness.h - Live variables and budgets by block ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_LIVENESS_H
#define TILEFIT_LIB_CORE_SCHEDULE_LIVENESS_H

#include "DrainModel.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilefit::drain {

/// Visits each \p Tracked variable that takes registers, in turn, with every
/// block that it is live out of.
void forEachLiveOut(
    const DrainFunction &F, const llvm::BitVector &Tracked,
    llvm::function_ref<void(unsigned Var, unsigned Block)> Visit);

/// The least budget with which each block may be entered; ~0U if it cannot be.
std::vector<unsigned> findEntryBudgets(const DrainFunction &F);

/// The budget after Ops[\p Begin, \p End), if it is \p Budget before them.
unsigned applyBudgets(const DrainFunction &F, unsigned Begin, unsigned End,
                      unsigned Budget);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_LIVENESS_H
