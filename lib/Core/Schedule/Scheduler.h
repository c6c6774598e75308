//===- Scheduler.h - Order each chunk with its consumers --------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_SCHEDULER_H
#define TILEFIT_LIB_CORE_SCHEDULE_SCHEDULER_H

#include "Graph.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace tilefit::drain {

struct Strategy {
  /// Whether loads may sink past stores and barriers. If not, the tile is
  /// converted and held, which releases its memory as early as before.
  bool Stream = false;
  /// Registers in one load, and in all the loads between two fences.
  unsigned ChunkWidth = MaxChunkWidth, Window = MaxChunkWidth;
  bool Fence = true;
};

struct Schedule {
  struct Item {
    enum class Kind : uint8_t { Nodes, Wait, Fence };
    Kind What = Kind::Nodes;
    /// More than one node are the slices of a chunk.
    unsigned First = 0, Count = 0;
    /// See assignArms.
    unsigned Arm = 0;
  };

  std::vector<Item> Items;
  unsigned NumWindows = 0;

  std::vector<unsigned> getNodeOrder() const {
    std::vector<unsigned> Order;
    Order.reserve(Items.size());
    for (const Item &I : Items)
      for (unsigned N : llvm::seq(I.First, I.First + I.Count))
        Order.push_back(N);
    return Order;
  }
};

Schedule schedule(const Graph &G, const Strategy &How);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_SCHEDULER_H
