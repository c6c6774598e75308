//===- Peak.h - Free registers at one point ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PEAK_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PEAK_H

#include "Snapshot.h"

namespace tilefit::ptx::recompute {

/// Makes values that are live after \p Place, and that weigh up to \p Excess,
/// no longer so. Returns how many there were. \p Now is stale unless that is 0.
unsigned relievePeak(Program &P, Snapshot &Now, unsigned Place, unsigned Excess,
                     unsigned MaxPrice);

} // namespace tilefit::ptx::recompute

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_PEAK_H
