//===- Arms.h - A branch around each piece of an arm ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_ARMS_H
#define TILEFIT_LIB_LLVM_DRAIN_ARMS_H

#include "Core/Schedule/Branches.h"
#include "Drain/Splitter.h"

namespace tilefit {

class ArmWriter {
public:
  ArmWriter(const FunctionModel &Model, const BranchPlans &All)
      : Model(Model), All(All) {}

  /// Makes the branches of the arms of \p Plan jumps, so that it can be put in
  /// order as straight code.
  void open(const DrainPlan &Plan, StepCode &Code);
  /// Puts a branch around each piece. \p Starts is as reorder() gives it.
  void close(const DrainPlan &Plan,
             llvm::MutableArrayRef<llvm::Instruction *> Starts);
  /// Hands on what one piece computes for another. Until then the function is
  /// not valid, but instructions can still move from piece to piece.
  void addPhis();

private:
  const FunctionModel &Model;
  const BranchPlans &All;
  /// By arm: its old branch, in no block, and the successor that skips the arm.
  struct Original {
    llvm::unique_value Branch;
    unsigned Skip = 0;
  };
  llvm::DenseMap<unsigned, Original> Originals;
  /// Each new branch, and its join.
  llvm::SmallVector<std::pair<llvm::Instruction *, llvm::BasicBlock *>> Written;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_ARMS_H
