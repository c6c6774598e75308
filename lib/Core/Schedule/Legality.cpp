//===- Legality.cpp - What may cross what in a drain ----------------------===//
//
// Every rule about effects, each as edges from earlier nodes to later ones.
//
// Anchors (guards, barriers, fences, waits and releases) keep their order, and
// pure nodes cross them all, except that no branch rises above one that may
// abort. For the rest:
//
// A tensor-memory load never rises above an anchor, and never sinks past a
// release. It may sink past a barrier of the whole CTA only while it stays
// above a later one with no release in between. Between two such barriers
// every thread is in this code (see Barriers.cpp), and none can get to a write
// of tensor memory:
//
//     tcgen05.ld        <- may sink as far as the mark
//     bar.sync 0
//     st.shared
//                       <- here
//     bar.sync 0
//     tcgen05.dealloc
//
// An ordinary load crosses no anchor, except that it may sink past a guard.
//
// A store crosses no anchor, except that it may rise above barriers of the
// whole CTA. It stops at the first barrier after anything that it must follow:
// an access that may overlap it, another kind of anchor, or the unseen code
// before the run. That barrier is what orders it after the same thing in other
// threads.
//
// A store and another access keep their order unless they are disjoint.
//
//===----------------------------------------------------------------------===//

#include "Graph.h"
#include "Rules.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

class EffectOrder {
public:
  EffectOrder(const DrainFunction &F, Graph &G) : F(F), G(G) {}
  void run();

private:
  /// An ordinary access, and the number of barriers between Floor and it.
  struct Access {
    unsigned Index;
    size_t Round;
  };

  void addEdge(unsigned From, unsigned To, StringLiteral Rule);
  bool mayOverlap(unsigned A, unsigned B) const;
  void addTensorLoad(unsigned Index);
  void addLoad(unsigned Index);
  void addStore(unsigned Index);
  void addAnchor(unsigned Index);
  void stopTensorLoads(unsigned Release);
  void stopAccesses(unsigned Index, bool LoadsToo);
  void raiseFloor(unsigned Index);

  const DrainFunction &F;
  Graph &G;
  unsigned LastAnchor = NoNode, LastBarrier = NoNode;
  /// The last node that no store may rise above, and the barriers since.
  unsigned Floor = NoNode;
  std::vector<unsigned> Barriers;
  /// The accesses that a later one has yet to be compared with.
  std::vector<Access> Loads, Stores;
  /// The accesses that no anchor has stopped yet.
  std::vector<unsigned> OpenLoads, OpenStores;
  /// Tensor-memory loads since the last release: above LastBarrier, and below.
  std::vector<unsigned> TensorLoadsAbove, TensorLoadsBelow;
};

} // namespace

void EffectOrder::addEdge(unsigned From, unsigned To, StringLiteral Rule) {
  if (From != NoNode && isEnforced(Rule))
    G.Nodes[To].Preds.push_back(From);
}

bool EffectOrder::mayOverlap(unsigned A, unsigned B) const {
  auto Accesses = [&](unsigned Index) {
    return make_filter_range(G.Nodes[Index].Origin->Ops, [&](unsigned Op) {
      return hasAny(F.Ops[Op].Effects, Effect::Read | Effect::Write);
    });
  };
  for (unsigned X : Accesses(A))
    for (unsigned Y : Accesses(B))
      if (hasAny(F.Ops[X].Effects | F.Ops[Y].Effects, Effect::Write) &&
          tilefit::mayOverlap(F.Ops[X].Space, F.Ops[Y].Space) &&
          !(F.AreDisjoint && F.AreDisjoint(X, Y)))
        return true;
  return false;
}

void EffectOrder::addTensorLoad(unsigned Index) {
  addEdge(LastAnchor, Index, "tensor-load-below-anchor");
  TensorLoadsBelow.push_back(Index);
}

void EffectOrder::addLoad(unsigned Index) {
  addEdge(LastAnchor, Index, "load-below-anchor");
  addEdge(Floor, Index, "load-below-anchor");
  for (const Access &Store : reverse(Stores)) {
    if (Store.Round != Barriers.size())
      break;
    if (mayOverlap(Store.Index, Index))
      addEdge(Store.Index, Index, "overlap");
  }
  Loads.push_back({Index, Barriers.size()});
  OpenLoads.push_back(Index);
}

void EffectOrder::addStore(unsigned Index) {
  // Comparing every pair is quadratic, so now and then a store follows all.
  constexpr size_t MaxStoresCompared = 256;
  // One that also reads is no store that may rise.
  if (Stores.size() >= MaxStoresCompared ||
      hasAny(G.Nodes[Index].Origin->Effects, Effect::Read)) {
    addEdge(LastAnchor, Index, "store-below-anchor");
    addEdge(Floor, Index, "store-below-anchor");
    stopAccesses(Index, /*LoadsToo=*/true);
    raiseFloor(Index);
    OpenStores.push_back(Index);
    return;
  }

  addEdge(Floor, Index, "store-below-anchor");
  size_t Round = 0;
  for (const Access &Earlier : concat<const Access>(Loads, Stores)) {
    if (Earlier.Round == Barriers.size()) {
      if (mayOverlap(Earlier.Index, Index))
        addEdge(Earlier.Index, Index, "overlap");
    } else if (Earlier.Round > Round && mayOverlap(Earlier.Index, Index)) {
      Round = Earlier.Round;
    }
  }
  if (!Barriers.empty())
    addEdge(Barriers[Round], Index, "store-below-barrier");
  Stores.push_back({Index, Barriers.size()});
  OpenStores.push_back(Index);
}

/// \p Release is NoNode for the unseen code after the run.
void EffectOrder::stopTensorLoads(unsigned Release) {
  for (unsigned Load : std::exchange(TensorLoadsAbove, {})) {
    addEdge(Load, LastBarrier, "tensor-load-above-barrier");
    TensorLoadsBelow.push_back(Load);
  }
  for (unsigned Load : std::exchange(TensorLoadsBelow, {}))
    if (Release != NoNode)
      addEdge(Load, Release, "tensor-load-above-release");
}

void EffectOrder::stopAccesses(unsigned Index, bool LoadsToo) {
  for (unsigned Store : std::exchange(OpenStores, {}))
    addEdge(Store, Index, "store-above-anchor");
  if (!LoadsToo)
    return;
  for (unsigned Load : std::exchange(OpenLoads, {}))
    addEdge(Load, Index, "load-above-anchor");
}

void EffectOrder::raiseFloor(unsigned Index) {
  Floor = Index;
  Barriers.clear();
  Stores.clear();
  // Those that may still sink have to stay above the stores that overlap them.
  size_t Open = std::min(OpenLoads.size(), Loads.size());
  Loads.erase(Loads.begin(), Loads.end() - Open);
  for (Access &Load : Loads)
    Load.Round = 0;
}

void EffectOrder::addAnchor(unsigned Index) {
  const Node &N = G.Nodes[Index];
  addEdge(std::exchange(LastAnchor, Index), Index, "anchor-order");
  stopAccesses(Index, /*LoadsToo=*/!N.is(Node::Kind::Guard));
  if (hasAny(N.Origin->Effects, Effect::Release))
    stopTensorLoads(Index);
  if (!N.is(Node::Kind::Barrier))
    return raiseFloor(Index);
  LastBarrier = Index;
  Barriers.push_back(Index);
  append_range(TensorLoadsAbove, std::exchange(TensorLoadsBelow, {}));
}

void EffectOrder::run() {
  unsigned LastGuard = NoNode;
  for (auto [Index, N] : enumerate(G.Nodes)) {
    // No operand ties a load's consumers to its wait. If a load brings that
    // wait, its own slices precede it, and one chunk may hold several.
    if (Index > G.InheritedWait && N.Origin != G.Nodes[G.InheritedWait].Origin)
      addEdge(G.InheritedWait, Index, "below-inherited-wait");

    // A branch on poison is undefined, and an abort or an endless loop may be
    // what rules that out. Text has no poison.
    bool Branches = N.Origin->Step.Join != DrainStep::NoBlock;
    if (Branches && LastGuard != NoNode)
      N.Preds.push_back(LastGuard);
    if ((hasAny(N.Origin->Effects, Effect::Abort) && !N.Origin->Step.Fixed) ||
        (hasAny(N.Origin->Effects, Effect::Order) && !F.KeepLayout &&
         (Branches || F.Ops[N.Origin->Ops.front()].Predicated)))
      LastGuard = Index;

    if (N.isAnchor())
      addAnchor(Index);
    else if (N.is(Node::Kind::TensorLoad))
      addTensorLoad(Index);
    else if (N.is(Node::Kind::Load))
      addLoad(Index);
    else if (N.is(Node::Kind::Store))
      addStore(Index);
  }
  stopTensorLoads(NoNode);
}

void drain::addEffectEdges(const DrainFunction &F, Graph &G) {
  EffectOrder(F, G).run();
}
