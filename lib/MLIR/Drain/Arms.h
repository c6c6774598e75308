//===- Arms.h - A branch around each piece of an arm ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_ARMS_H
#define TILEFIT_LIB_MLIR_DRAIN_ARMS_H

#include "Core/Schedule/Branches.h"
#include "Drain/FunctionModel.h"

namespace tilefit::dialects {

/// Answers BranchQueries::CanRepeat.
bool canRepeat(const FunctionModel &Model, const OpenBranch &B);

/// For the arms of one plan. Each piece gets a branch of the kind that its arm
/// had: an `scf.if`, or that of `cf` or `llvm`.
class ArmWriter {
public:
  ArmWriter(const FunctionModel &Model, const BranchPlans &All)
      : Model(Model), All(All) {}

  /// Takes the branches out of the function and of \p Code, which is by op, so
  /// that \p Plan can be put in order as straight code.
  void open(const DrainPlan &Plan,
            llvm::MutableArrayRef<SmallVector<Operation *, 1>> Code);
  /// Puts a branch around each piece. \p Starts has the first op from each step
  /// on, and from the end.
  void close(const DrainPlan &Plan, llvm::MutableArrayRef<Operation *> Starts);

private:
  const FunctionModel &Model;
  const BranchPlans &All;
  /// By arm.
  struct Original {
    mlir::OperationName Name;
    mlir::Location Loc;
    Value Condition;
    /// Whether the arm runs if the condition is true.
    bool IsThen = true;
  };
  DenseMap<unsigned, Original> Originals;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_ARMS_H
