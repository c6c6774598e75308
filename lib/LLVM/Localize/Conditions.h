//===- Conditions.h - When a block runs, as graph nodes ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_CONDITIONS_H
#define TILEFIT_LIB_LLVM_LOCALIZE_CONDITIONS_H

#include "Core/Analysis/PathConditions.h"
#include "IRValueBuilder.h"
#include "llvm/IR/Dominators.h"

namespace tilefit {

class IRConditions {
public:
  IRConditions(llvm::Function &F, IRValueBuilder &Builder, ValueGraph &Graph);

  /// A node that is true whenever \p Block runs, or NoValue.
  ValueId get(const llvm::BasicBlock &Block) { return Paths.get(&Block); }
  /// Records the ways into the phis of \p Block.
  void describeEdges(const llvm::BasicBlock &Block);

private:
  using Step = PathConditions<const llvm::BasicBlock *>::Step;
  Step getEdge(const llvm::BasicBlock *From, const llvm::BasicBlock *To);
  Step getLastStep(const llvm::BasicBlock *To);

  IRValueBuilder &Builder;
  ValueGraph &Graph;
  llvm::DominatorTree Tree;
  PathConditions<const llvm::BasicBlock *> Paths;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_CONDITIONS_H
