//===- Taper.h - Windows as wide as the free registers allow ----*- C++ -*-===//
//
// A held drain ends with room for a narrow window only, but it begins with room
// for a wide one. The order stays that of the narrow window, and loses fences:
// between two of them, ptxas itself starts all the loads first. Written in that
// order, the same windows spill over 600 bytes with ptxas 13.0.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_TAPER_H
#define TILEFIT_LIB_CORE_SCHEDULE_TAPER_H

#include "Scheduler.h"

namespace tilefit::drain {

/// Merges windows of \p Order for as long as they fit in \p Limit registers.
void mergeWindows(const Graph &G, Schedule &Order, unsigned Limit);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_TAPER_H
