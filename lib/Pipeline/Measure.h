//===- Measure.h - Let ptxas judge the schedules ----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_MEASURE_H
#define TILEFIT_LIB_PIPELINE_MEASURE_H

#include "Optimize.h"

namespace tilefit {

/// \p Results holds the model's answer for each function of \p M, and is left
/// holding what ptxas prefers. It is unchanged if this fails, as it does when
/// ptxas cannot assemble the input for a reason that no schedule mends.
llvm::Error measureDrains(const ptx::Module &M, const DrainOptions &Options,
                          const MeasureFn &Measure,
                          llvm::MutableArrayRef<ptx::PassResult> Results);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_MEASURE_H
