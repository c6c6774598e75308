//===- Fusion.h - Keep ptxas's fused multiply-adds as they were -*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_DRAIN_FUSION_H
#define TILEFIT_LIB_CORE_DRAIN_FUSION_H

#include "Scheduler.h"

namespace tilefit::drain {

/// Removes the fences that would make \p Order round unlike the original order.
/// Returns false if it may still do so.
bool keepFusion(const DrainFunction &F, const Graph &G, Schedule &Order);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_DRAIN_FUSION_H
