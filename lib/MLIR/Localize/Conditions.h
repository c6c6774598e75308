//===- Conditions.h - When a block runs, as graph nodes ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LOCALIZE_CONDITIONS_H
#define TILEFIT_LIB_MLIR_LOCALIZE_CONDITIONS_H

#include "Core/Analysis/PathConditions.h"
#include "Localize/ValueBuilder.h"
#include "mlir/IR/Dominance.h"

namespace tilefit::dialects {

/// Knows the conditions of `cf`, `llvm` and `scf`, and the bounds of
/// `affine.for`. Other control flow has none.
class Conditions {
public:
  Conditions(Operation *Function, ValueBuilder &Builder, ValueGraph &Graph);

  /// A node that is true whenever \p Op runs, or NoValue.
  ValueId get(Operation *Op) { return Paths.get(Op->getBlock()); }
  /// Records the ways into the phis that \p Op or the blocks in it make.
  void describeEdges(Operation *Op);

private:
  using Step = PathConditions<mlir::Block *>::Step;
  /// Where control comes from, and the values that it brings.
  struct Way {
    Step Last;
    mlir::ValueRange Values;
    bool IsBackEdge = false;
  };

  ValueId getNode(Value V) { return Builder.getAll(V).front(); }
  Step getEdge(mlir::Block *From, mlir::Block *To);
  Step getLastStep(mlir::Block *To);
  ValueId getLoopTest(Operation *Loop, ValueId Counter);
  void describePhis(mlir::ValueRange Phis, ArrayRef<Way> Ways, const void *Key);
  void describeBranches(mlir::Block &To);
  void describeLoop(Operation *Loop);

  Operation *Function;
  ValueBuilder &Builder;
  ValueGraph &Graph;
  mlir::DominanceInfo Dominance;
  PathConditions<mlir::Block *> Paths;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LOCALIZE_CONDITIONS_H
