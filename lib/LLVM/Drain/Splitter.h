//===- Splitter.h - Cut loads and their consumers into pieces ---*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_SPLITTER_H
#define TILEFIT_LIB_LLVM_DRAIN_SPLITTER_H

#include "Drain/FunctionModel.h"

namespace tilefit {

using InstructionList = llvm::SmallVector<llvm::Instruction *, 1>;

/// The instructions that the steps of a plan stand for.
struct StepCode {
  /// By op. A load that became chunks has none, nor has wiring.
  std::vector<InstructionList> Ops;
  /// By the load's op and the chunk's first register.
  llvm::DenseMap<std::pair<unsigned, unsigned>, InstructionList> Chunks;
};

/// Makes the slices and chunks that \p Plans speak of, each where its whole
/// stood, and erases those wholes. The function keeps its meaning and order.
StepCode splitForPlans(const FunctionModel &Model,
                       llvm::ArrayRef<DrainPlan> Plans, EffectReader &Effects);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_SPLITTER_H
