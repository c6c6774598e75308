//===- Cuts.h - How much of the ready work to do now ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_CUTS_H
#define TILEFIT_LIB_CORE_SCHEDULE_CUTS_H

#include "Graph.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::drain {

class CutFinder {
public:
  explicit CutFinder(const Graph &G) : G(G), Touches(G.Values.size()) {}

  /// Splits \p Nodes, which are sorted, into groups that share values, and
  /// picks of each group the shortest prefix that leaves the fewest registers
  /// live. With \p OfTile, only the tile's own values count.
  llvm::BitVector find(llvm::ArrayRef<unsigned> Nodes,
                       llvm::ArrayRef<unsigned> UsesLeft, bool OfTile);

private:
  /// The first node that touches a value in some search, and the uses left.
  struct Touch {
    unsigned Search = 0, First = 0, Left = 0;
  };

  const Graph &G;
  /// By value. Entries of earlier searches are stale, so none is ever cleared.
  std::vector<Touch> Touches;
  unsigned Search = 0;
};

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_CUTS_H
