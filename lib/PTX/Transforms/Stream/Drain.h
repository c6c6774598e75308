//===- Drain.h - Reschedule the drains of a PTX function --------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DRAIN_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DRAIN_H

#include "Core/Schedule/DrainPlanner.h"
#include "PTX/Transforms/PassResult.h"

namespace tilefit::ptx {

/// Gives a finding for each drain of \p F, and edits that lie within its body.
PassResult scheduleDrains(const Module &M, const Function &F,
                          const DrainOptions &Options);

LaunchBounds getLaunchBounds(const Function &F);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DRAIN_H
