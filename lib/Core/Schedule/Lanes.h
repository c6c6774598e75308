//===- Lanes.h - Registers that a vector load strands -----------*- C++ -*-===//
//
// ptxas leaves each result of a vector load where it landed. If they die one at
// a time, the free registers lie apart, and no other vector fits in them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_LANES_H
#define TILEFIT_LIB_CORE_SCHEDULE_LANES_H

#include "Graph.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::drain {

/// The loads whose results die with barriers between them in \p Order. None,
/// unless they strand more than \p Spare registers.
llvm::BitVector findStrandingLoads(const Graph &G,
                                   llvm::ArrayRef<unsigned> Order,
                                   unsigned Spare);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_LANES_H
