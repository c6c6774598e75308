//===- Measure.h - The pipeline tilefit, judged by ptxas --------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_MEASURE_H
#define TILEFIT_LIB_MLIR_MEASURE_H

#include "tilefit/MLIR/Passes.h"

namespace tilefit::dialects {

/// Adds Localize, Drain and Check. If they are given a ptxas, they are judged
/// on copies that are lowered by MLIR's own pipeline, under \p Lowering.
void addEarlyPasses(mlir::OpPassManager &PM, const MLIRPipelineOptions &Options,
                    const LowerToNVVMOptions &Lowering);

/// Adds MLIR's own pipeline, up to its serializer. A gpu.module that names its
/// target gets no default one.
void addStockPasses(mlir::OpPassManager &PM, const LowerToNVVMOptions &Options);

/// Whether \p Options name a chip of their own.
bool hasChip(const LowerToNVVMOptions &Options);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_MEASURE_H
