//===- Drain.h - Reschedule the drains of a PTX function --------*- C++ -*-===//

#ifndef TILEFIT_PTX_DRAIN_H
#define TILEFIT_PTX_DRAIN_H

#include "tilefit/Core/DrainPlanner.h"
#include "tilefit/PTX/PassResult.h"

namespace tilefit::ptx {

/// Gives a finding for each drain of \p F, and edits that lie within its body.
PassResult scheduleDrains(const Module &M, const Function &F,
                          const DrainOptions &Options);

LaunchBounds getLaunchBounds(const Function &F);

} // namespace tilefit::ptx

#endif // TILEFIT_PTX_DRAIN_H
