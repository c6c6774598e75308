//===- Localize.h - CTA forms for PTX ---------------------------*- C++ -*-===//

#ifndef TILEFIT_PTX_LOCALIZE_H
#define TILEFIT_PTX_LOCALIZE_H

#include "tilefit/Core/Locality.h"
#include "tilefit/PTX/PassResult.h"

namespace tilefit::ptx {

/// Gives the CTA form to each global-to-shared bulk copy that is proved to stay
/// in its CTA, and the shared form to each generic access that is. Clones a
/// function if only some of its callers show that, and folds cvta round trips.
/// There is a finding for each site, in each body that it ends up in.
PassResult localize(const Module &M, const LocalizeOptions &Options = {});
/// The same result, with up to \p Threads functions described at once.
PassResult localize(const Module &M, const LocalizeOptions &Options,
                    unsigned Threads);

} // namespace tilefit::ptx

#endif // TILEFIT_PTX_LOCALIZE_H
