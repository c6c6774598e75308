//===- FusionLinks.h - The ways from products to sums -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_FUSIONLINKS_H
#define TILEFIT_LIB_CORE_SCHEDULE_FUSIONLINKS_H

#include "DrainModel.h"

namespace tilefit::drain {

/// Two ops whose distance may decide whether a multiply-add is fused.
struct FusionLink {
  static constexpr unsigned NoVariable = ~0U, Caller = ~0U;

  unsigned From = 0, To = 0;
  /// What carries the product from one to the other.
  unsigned Variable = NoVariable;
};

std::vector<FusionLink> findFusionLinks(const DrainFunction &F);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_FUSIONLINKS_H
