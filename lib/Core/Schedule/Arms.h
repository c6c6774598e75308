//===- Arms.h - Code that a branch skips, in pieces -------------*- C++ -*-===//
//
// The nodes of an arm are scheduled like any others, and each stretch of them
// gets a branch of its own:
//
//     ld a[0..127]                  ld a[0..63]
//     if (p) {                      if (p) { h = cvt a[0..63];   st h }
//       h = cvt a           =>      ld a[64..127]
//       st h                        if (p) { h = cvt a[64..127]; st h }
//     }
//
// ptxas does not see that two pieces run together, so a value that one makes
// for another seems to be live all the way round an enclosing loop. Such a
// value is computed outside the branch if it can be.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_ARMS_H
#define TILEFIT_LIB_CORE_SCHEDULE_ARMS_H

#include "Scheduler.h"

namespace tilefit::drain {

/// Sets Node::MayLeaveArm. In SSA form, where each element of a load is taken
/// out by an op, arithmetic of no arm has it too: it then ends no piece.
void markNodesThatMayLeave(const DrainFunction &F, Graph &G);

/// Gives each item of \p Order its arm. Those that leave theirs go first in
/// their piece.
void assignArms(const Graph &G, Schedule &Order);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_ARMS_H
