//===- Splitter.h - Cut a drain into pieces, and order them -----*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H
#define TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H

#include "Core/Schedule/Branches.h"
#include "Drain/Backend.h"

namespace tilefit::dialects {

/// Carries out \p All. \p Model no longer describes the function afterwards.
void applyPlans(const FunctionModel &Model, const BackendModel &Backend,
                const BranchPlans &All);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_SPLITTER_H
