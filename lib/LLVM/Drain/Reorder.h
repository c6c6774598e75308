//===- Reorder.h - Put a drain into its planned order -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_REORDER_H
#define TILEFIT_LIB_LLVM_DRAIN_REORDER_H

#include "Drain/Splitter.h"

namespace tilefit {

/// An instruction of a reordered run, and the effects of its step.
struct Placed {
  llvm::Instruction *Inst;
  Effect Effects;
  /// How many fences and tensor-memory loads have come so far.
  unsigned Round;
};

/// Turns the run that \p Plan speaks of from its Before into its After, and
/// returns the new order. Blocks are relinked, but none is made or erased.
/// \p Starts gets the first instruction from each step on, and from the end.
std::vector<Placed> reorder(const FunctionModel &Model, const StepCode &Code,
                            const DrainPlan &Plan,
                            llvm::SmallVectorImpl<llvm::Instruction *> &Starts);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_REORDER_H
