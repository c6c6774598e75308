//===- Localize.h - CTA forms for PTX ---------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_LOCALIZE_H
#define TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_LOCALIZE_H

#include "Core/Locality/Locality.h"
#include "PTX/Transforms/PassResult.h"

namespace tilefit::ptx {

/// What to go without, where all of Localize would cost registers.
struct LocalizeLimits {
  /// Generic accesses and round trips stay as they are, and have no findings.
  bool CopiesOnly = false;
  /// A setmaxnreg that ptxas ignored beside a syscall is removed.
  bool DropSetmaxnreg = false;
  /// If not, a kernel that also lacks an entry bound may get one.
  bool MayAddBound = false;
};

/// Gives the CTA form to each global-to-shared bulk copy that is proved to stay
/// in its CTA, and the shared form to each generic access that is. Clones a
/// function if only some of its callers show that, and folds cvta round trips.
/// There is a finding for each site, in each body that it ends up in.
/// Describes up to \p Threads functions at once.
PassResult localize(const Module &M, const LocalizeOptions &Options,
                    unsigned Threads, LocalizeLimits Limits = {});

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_LOCALIZE_H
