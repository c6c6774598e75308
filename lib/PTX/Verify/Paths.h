//===- Paths.h - The conditions under which code runs -----------*- C++ -*-===//
//
// A branch splits a path, and the parts become that path again where all of
// them meet. So code has the same condition before and after a diamond, a loop
// or an assert, and it does not matter which of them it has moved past.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_VERIFY_PATHS_H
#define TILEFIT_LIB_PTX_VERIFY_PATHS_H

#include "Terms.h"

namespace tilefit::ptx::verify {

using PathId = unsigned;

class Paths {
public:
  explicit Paths(Terms &All) : All(All) {}

  /// The body of a function or of a loop.
  PathId addRoot(TermId Condition);
  /// One part of \p Whole for each of \p Tests, of which just one holds.
  llvm::SmallVector<PathId, 2> split(PathId Whole, llvm::ArrayRef<TermId> Tests,
                                     const Statement *Source);
  PathId join(llvm::ArrayRef<PathId> Parts);
  /// No thread goes on from \p P, so later conditions need not rule it out.
  void end(PathId P);

  TermId getCondition(PathId P) const { return Known[P].Condition; }

private:
  static constexpr unsigned NoSplit = ~0U;
  struct Path {
    TermId Condition;
    unsigned From = NoSplit;
    /// For paths that have met and do not make a whole.
    llvm::SmallVector<PathId, 0> Members;
  };
  struct Split {
    PathId Whole;
    /// The parts that have not ended.
    unsigned Alive;
  };

  Terms &All;
  std::vector<Path> Known;
  std::vector<Split> Splits;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_PATHS_H
