//===- OpEffects.h - What an op does ----------------------------*- C++ -*-===//
//
// NVIDIA's ops and inline asm are looked up in the table of PTX instructions.
// MLIR's memory effects cannot say that an op signals another warp, so they are
// believed only where they say that it has none.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_OPEFFECTS_H
#define TILEFIT_LIB_MLIR_DRAIN_OPEFFECTS_H

#include "Core/Schedule/DrainModel.h"
#include "Operations.h"

namespace tilefit::dialects {

/// The description of \p Op without its uses and definitions, or its regions.
DrainOp describeEffects(Operation *Op);

/// Whether \p Op only renames or repacks its operands.
bool isCopy(Operation *Op);

/// Whether \p Op has \p Flag, such as "contract", or has them all.
bool hasFastMathFlag(Operation *Op, StringRef Flag);

/// The value that the pointer or memref \p V is a view of.
Value getUnderlyingObject(Value V);
/// Whether \p V is a parameter of a kernel, as a launch's captures are.
bool isKernelParameter(Value V, Operation *Function);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_OPEFFECTS_H
