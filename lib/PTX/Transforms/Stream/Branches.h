//===- Branches.h - Branches that a tile is live up to ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_BRANCHES_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_BRANCHES_H

#include "PTX/Analysis/FunctionAnalyses.h"

namespace tilefit::ptx {

/// A branch with no `else`, and the arm that it skips. It has one of two forms:
///
///     @p bra join;            @!p bra arm;  bra join;  arm:
///     ...                     ...
///   join:                   join:
///
/// The arm may also end in a jump to a `join` that lies elsewhere. It has no
/// other way in or out, no loop, and no effect but plain loads and stores.
struct SplitBranch {
  /// The branch is Body[First, Begin), and the arm Body[Begin, End).
  unsigned First = 0, Begin = 0, End = 0;
  /// Whether the arm runs where the guard of Body[First] holds.
  bool RunsIfGuarded = false;
};

/// The branches whose arms take in many loaded values, and those within such an
/// arm that share its end. They are in the order of the text.
std::vector<SplitBranch> findSplitBranches(FunctionAnalyses &Analyses);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_BRANCHES_H
