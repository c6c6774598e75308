//===- Pins.h - Keep conversions where the plan put them --------*- C++ -*-===//
//
// The backend sinks a pure instruction towards the block that uses it. A chunk
// that is converted at once but stored after a later branch would then be held
// in its wide form after all. An empty inline asm that reads the converted
// value prevents that, and leaves nothing in the PTX.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_PINS_H
#define TILEFIT_LIB_LLVM_DRAIN_PINS_H

#include "Drain/Contractions.h"
#include "Drain/Reorder.h"

namespace tilefit {

/// Pins what \p Order computes from its loads and holds for a later round.
void pinHeldValues(llvm::ArrayRef<Placed> Order, const Contractions &Fused);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_PINS_H
