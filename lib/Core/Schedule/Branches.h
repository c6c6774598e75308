//===- Branches.h - Arms in a function that is in SSA form ------*- C++ -*-===//
//
// An adapter above PTX describes its function with every branch in place. This
// opens the branches that a tile is live up to: it drops the edge that skips
// the arm, and so makes the arm a part of the run; see Arms.h. The adapter does
// the same to its IR, orders the steps, and puts a branch around each piece.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_BRANCHES_H
#define TILEFIT_LIB_CORE_SCHEDULE_BRANCHES_H

#include "DrainPlanner.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit {

/// A branch that ends the block Head, and either goes to Join at once or by way
/// of the blocks up to Last.
struct OpenBranch {
  unsigned Head = 0, Last = 0, Join = 0;
};

/// What the description of a function does not show.
struct BranchQueries {
  /// Whether the adapter can write this branch again, and Join gets the same
  /// values on both ways.
  std::function<bool(const OpenBranch &)> CanRepeat;
  /// Whether llc may fuse a product into this op.
  std::function<bool(unsigned)> TakesProduct;
  /// Whether this op stands for the same instruction as the one before it.
  std::function<bool(unsigned)> IsLaterSlice;
  /// Whether a branch can have this variable as a result. May be empty.
  std::function<bool(unsigned)> CanCarry;
};

/// DrainPlan::After[Begin, End), which gets a copy of the branch of Arm.
struct ArmPiece {
  unsigned Arm = 0, Begin = 0, End = 0;
};

struct BranchPlans {
  std::vector<DrainPlan> Plans;
  /// As in DrainFunction.
  std::vector<DrainArm> Arms = {DrainArm()};
  /// The branch of each of Arms but the first. It stays a step of its plan, as
  /// a jump to its arm.
  std::vector<OpenBranch> Branches;

  /// The pieces of \p Plan, each before those that it lies in.
  std::vector<ArmPiece> findPieces(const DrainPlan &Plan) const;
};

/// As planDrains, for \p F with its blocks in reverse post-order and no arms.
BranchPlans planAcrossBranches(const DrainFunction &F,
                               const DrainOptions &Options,
                               const BranchQueries &Ask);

/// The arms that lie in one of \p Plans with all that they nest with, and have
/// no step that crosses their ends. A plan with any other arm is not valid.
llvm::BitVector findWholeArms(const DrainFunction &F,
                              llvm::ArrayRef<DrainPlan> Plans);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SCHEDULE_BRANCHES_H
