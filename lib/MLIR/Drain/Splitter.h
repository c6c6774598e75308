//===- Splitter.h - Cut a drain into pieces, and order them -----*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H
#define TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H

#include "Drain/Backend.h"

namespace tilefit::dialects {

/// Carries out \p Plans. \p Model no longer describes the function afterwards.
void applyPlans(const FunctionModel &Model, const BackendModel &Backend,
                ArrayRef<DrainPlan> Plans);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H
