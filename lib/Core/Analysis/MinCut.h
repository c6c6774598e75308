//===- MinCut.h - The cheapest cut of a network -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_MINCUT_H
#define TILEFIT_LIB_CORE_ANALYSIS_MINCUT_H

#include "llvm/ADT/BitVector.h"
#include <vector>

namespace tilefit {

/// Dinic's algorithm. It recurses once for each node on a path.
class MinCut {
public:
  static constexpr unsigned Source = 0, Sink = 1;
  static constexpr uint64_t Infinite = uint64_t(1) << 62;

  /// \p NumNodes counts Source and Sink too.
  explicit MinCut(unsigned NumNodes) : First(NumNodes, None) {}

  /// A cut pays \p Capacity if it has \p To on the sink's side, but not \p
  /// From.
  void addEdge(unsigned From, unsigned To, uint64_t Capacity);

  /// The sink's side of a cheapest cut, and the smallest such side. Some cut
  /// must be finite.
  llvm::BitVector solve();

private:
  static constexpr unsigned None = ~0U;

  /// Edge I ^ 1 is the reverse of edge I.
  struct Edge {
    unsigned To, Next;
    uint64_t Spare;
  };
  void findDistances();
  uint64_t push(unsigned Node, uint64_t Most);

  std::vector<Edge> Edges;
  /// By node: its first edge, the first that may still take flow, and how far
  /// it is from the sink.
  std::vector<unsigned> First, Untried, Distance;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_MINCUT_H
