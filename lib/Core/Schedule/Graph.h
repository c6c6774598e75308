//===- Graph.h - What must precede what in a drain --------------*- C++ -*-===//
//
// Any order of the nodes that respects the edges is a legal program, provided
// that each tensor-memory load is waited for at once. Legality ends here: the
// scheduler only chooses among those orders.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_GRAPH_H
#define TILEFIT_LIB_CORE_SCHEDULE_GRAPH_H

#include "Runs.h"

namespace tilefit::drain {

inline constexpr unsigned NoNode = ~0U;
/// Narrower loads take many instructions to save few registers.
inline constexpr unsigned MinChunkWidth = 8;
/// The last resort, for stores that each take a pair out of every few columns.
inline constexpr unsigned PairWidth = 2;
inline constexpr unsigned MaxChunkWidth = 128;

/// A unit, or a slice of a tensor-memory load.
struct Node {
  enum class Kind : uint8_t {
    Pure,
    Load,
    Store,
    TensorLoad,
    // The anchors, which keep their order.
    Guard,   ///< Does nothing but, perhaps, abort.
    Wait,    ///< A tcgen05.wait::ld that may be for a load from elsewhere.
    Barrier, ///< An aligned barrier of the whole CTA.
    Ordered, ///< Anything else.
  };

  Kind What = Kind::Pure;
  const Unit *Origin = nullptr;
  /// The slices of one load are adjacent nodes, and this is one of NumSlices.
  unsigned Slice = 0, NumSlices = 1;
  /// The source that this node is, or the last one that its values come from.
  unsigned Source = NoNode;
  FusionRole Fusion = FusionRole::None;
  /// The registers that it defines.
  unsigned Width = 0;
  /// Whether it may also run where its arm is skipped, and nothing can tell.
  bool MayLeaveArm = false;
  /// Origin->IsSource, nearer to hand.
  bool IsSource = false;
  /// Sorted. A node's index is its place in the original order.
  llvm::SmallVector<unsigned, 4> Preds, Succs;
  /// Indices into Graph::Values, without repeats.
  llvm::SmallVector<unsigned, 4> Uses, Defs;

  bool is(Kind K) const { return What == K; }
  bool isAnchor() const { return What >= Kind::Guard; }
  bool isSource() const { return IsSource; }
  unsigned getArm() const { return Origin->Step.Arm; }
  bool carriesTile() const { return Source != NoNode; }
};

/// One assignment to a variable.
struct Value {
  unsigned Bits = 0;
  /// NoNode for a value from before the run.
  unsigned Def = NoNode;
  bool LiveOut = false;
  /// What a source defines, or a copy of that.
  bool IsLoaded = false;
  llvm::SmallVector<unsigned, 2> Users;
};

struct Graph {
  std::vector<Node> Nodes;
  std::vector<Value> Values;
  /// The node that waits for the loads that were in flight on entry.
  unsigned InheritedWait = NoNode;
};

/// Tensor-memory loads are cut into slices of \p SliceWidth registers, or as
/// near to that as their shape allows.
Graph buildGraph(const DrainFunction &F, const Run &R, unsigned SliceWidth);

/// Adds the edges that effects demand, to Preds only.
void addEffectEdges(const DrainFunction &F, Graph &G);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_GRAPH_H
