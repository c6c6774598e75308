//===- PressureProfile.h - Live registers along a function ------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_PRESSUREPROFILE_H
#define TILEFIT_LIB_CORE_SCHEDULE_PRESSUREPROFILE_H

#include "DrainModel.h"

namespace tilefit {

struct OpPressure {
  /// The registers that are live after the op, in the order as written. ptxas
  /// schedules for itself, so it may need more or fewer.
  unsigned Live = 0;
  /// The registers that a thread may use there.
  unsigned Budget = 0;
};

/// One entry for each op of \p F.
std::vector<OpPressure> getPressureProfile(const DrainFunction &F);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SCHEDULE_PRESSUREPROFILE_H
