//===- Flow.h - The paths through MLIR --------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LOCALIZE_FLOW_H
#define TILEFIT_LIB_MLIR_LOCALIZE_FLOW_H

#include "Core/Analysis/Flow.h"
#include "Operations.h"

namespace tilefit::dialects {

/// One entry for each of \p Functions, which are those of \p Module. The Origin
/// of an op is its Operation. \p Chip is as for getTarget.
std::vector<FlowFunction> describeFlows(Operation *Module,
                                        ArrayRef<Operation *> Functions,
                                        StringRef Chip);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LOCALIZE_FLOW_H
