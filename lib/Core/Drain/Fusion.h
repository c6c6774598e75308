//===- Fusion.h - Keep ptxas's fused multiply-adds as they were -*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_DRAIN_FUSION_H
#define TILEFIT_LIB_CORE_DRAIN_FUSION_H

#include "Scheduler.h"

namespace tilefit::drain {

/// Adds and removes fences so that \p Order rounds as the original order does.
/// Returns false if that cannot be done.
bool keepFusion(const DrainFunction &F, const Graph &G, Schedule &Order,
                bool MayFence);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_DRAIN_FUSION_H
