//===- Recompute.h - Compute cheap values where they are used ---*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_RECOMPUTE_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_RECOMPUTE_H

#include "PTX/Analysis/Eviction.h"
#include "PTX/Transforms/PassResult.h"

namespace tilefit::ptx {

struct RecomputeOptions {
  PressureLimit Limit;
  /// The most instructions that freeing one register may cost, each time that
  /// the code which lacks it runs.
  unsigned MaxPrice = 16;
};

/// Edits the view of \p E, which \p Analyses are of. Empty if the edits, if
/// any, are none that ptxas would not make for itself.
std::optional<SiteFinding> recomputeValues(Editor &E,
                                           FunctionAnalyses &Analyses,
                                           const RecomputeOptions &Options);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_RECOMPUTE_H
