//===- Pressure.h - The registers that an order needs -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_PRESSURE_H
#define TILEFIT_LIB_CORE_SCHEDULE_PRESSURE_H

#include "Graph.h"

namespace tilefit::drain {

/// The registers that are live at one point, by what holds them.
struct Pressure {
  unsigned Loaded = 0;  ///< Values of the tile as they were loaded.
  unsigned Results = 0; ///< Values computed from those.
  unsigned Other = 0;   ///< Addresses, biases, whatever outlives the drain.

  /// The most that Results ever is, at this point or another.
  unsigned MostResults = 0;

  unsigned total() const { return Loaded + Results + Other; }
};

/// The peak of \p Order, which lists every node, while the tile is live.
Pressure getPeakPressure(const Graph &G, llvm::ArrayRef<unsigned> Order);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_PRESSURE_H
