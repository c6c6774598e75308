//===- Regions.h - Wide element-wise code that is no drain ------*- C++ -*-===//
//
// A compiler that thinks in tiles takes every element through one operation
// before it begins the next. ptxas undoes that only within a block, and moves
// no load past a store. A region is a run in which either stands in its way.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_REGIONS_H
#define TILEFIT_LIB_CORE_SCHEDULE_REGIONS_H

#include "Runs.h"

namespace tilefit::drain {

/// Whether \p Units branch so often that it must be for each element.
bool hasManyBranches(const DrainFunction &F, llvm::ArrayRef<Unit> Units);

/// Whether \p Units compute on a tile and store it, or branch for each element.
bool mayBeRegion(const DrainFunction &F, llvm::ArrayRef<Unit> Units);

/// Makes \p R a region if its drain is too small a part of its budget to be the
/// cause of a spill. The sources of a region are all the loads that it stores
/// something of. Call this only once the flags are known: `++flag` is such a
/// load and store.
void markRegion(const DrainFunction &F, Run &R, unsigned Budget);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_REGIONS_H
