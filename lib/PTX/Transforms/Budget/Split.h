//===- Split.h - Choose a kernel's setmaxnreg counts ------------*- C++ -*-===//
//
// Moves registers from a role that has some to spare to one that lacks them:
//
//   setmaxnreg.dec 40, setmaxnreg.inc 232  ->  dec 24, inc 240
//
// And adds `.minnctapersm 1` where ptxas ignores the split for want of a count
// at entry (C7508). docs/budget.md has the rules.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_SPLIT_H
#define TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_SPLIT_H

#include "PTX/Transforms/PassResult.h"

namespace tilefit::ptx {

inline constexpr unsigned MaxSplits = 2;

struct SplitOptions {
  /// The registers that ptxas gave the kernel as it stands. With 0, there is no
  /// judge either, and a split needs a clear margin.
  unsigned Registers = 0;
  /// Whether ptxas is known to honour each setmaxnreg that has its bounds.
  bool IsHonoured = false;
  /// Whether it may ignore one that has none. It does not if shared memory or a
  /// wide wgmma leaves room for one block alone.
  bool MayNeedBound = true;
  /// False if ptxas's flags state a bound, which a directive would override.
  bool MayAddBound = true;
};

struct SplitOffer {
  /// Up to MaxSplits, from the most promising. Each has one finding.
  llvm::SmallVector<PassResult, 0> Candidates;
  /// Why there is none, if one might have helped.
  std::optional<SiteFinding> Refusal;
};

/// The first setmaxnreg in the body of \p F, or null.
const Statement *findSetmaxnreg(const Function &F);

/// The kernel \p F has a setmaxnreg.
SplitOffer offerSplits(const Module &M, const Function &F,
                       const SplitOptions &Options);

/// Whether \p F lacks an entry bound, and is safe with one under the counts
/// that it has, whatever ptxas made of it before.
bool canAddEntryBound(const Module &M, const Function &F);

Finding describeEntryBound();

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_SPLIT_H
