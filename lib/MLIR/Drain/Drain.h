//===- Drain.h - What the pass tilefit-drain does ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_DRAIN_H
#define TILEFIT_LIB_MLIR_DRAIN_DRAIN_H

#include "Operations.h"
#include "Pipeline/Variants.h"

namespace tilefit::dialects {

/// Lowers the drains within \p Root, or as many as \p Chosen allows.
void lowerDrains(Operation *Root, const DrainOptions &Options,
                 const Variants *Chosen = nullptr);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_DRAIN_H
