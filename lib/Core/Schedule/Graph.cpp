//===- Graph.cpp - The nodes of a drain and its register dependences ------===//

#include "Graph.h"
#include "Arms.h"
#include "Rules.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

class GraphBuilder {
public:
  GraphBuilder(const DrainFunction &F, unsigned SliceWidth)
      : F(F), SliceWidth(SliceWidth) {}
  Graph build(const Run &R);

private:
  unsigned getValue(unsigned Var);
  void addNode(Node N, ArrayRef<unsigned> Uses, ArrayRef<unsigned> Defs);
  void addUnit(const Unit &U);
  bool addSlices(const Unit &U);

  const DrainFunction &F;
  unsigned SliceWidth;
  Graph G;
  /// The value that each variable holds at this point.
  DenseMap<unsigned, unsigned> Current;
};

} // namespace

static Node::Kind classify(Effect Effects) {
  if (hasAny(Effects, Effect::TensorRead))
    return Node::Kind::TensorLoad;
  switch (Effects) {
  case Effect::None:
    return Node::Kind::Pure;
  case Effect::Read:
    return Node::Kind::Load;
  case Effect::Abort:
    return Node::Kind::Guard;
  case Effect::TensorWait:
    return Node::Kind::Wait;
  case Effect::CTABarrier:
    return Node::Kind::Barrier;
  default:
    return (Effects & ~Effect::Read) == Effect::Write ? Node::Kind::Store
                                                      : Node::Kind::Ordered;
  }
}

unsigned GraphBuilder::getValue(unsigned Var) {
  auto [It, IsFromBefore] = Current.try_emplace(Var, G.Values.size());
  if (IsFromBefore)
    G.Values.push_back({.Bits = F.VariableBits[Var]});
  return It->second;
}

void GraphBuilder::addNode(Node N, ArrayRef<unsigned> Uses,
                           ArrayRef<unsigned> Defs) {
  unsigned Index = G.Nodes.size();
  N.IsSource = N.Origin->IsSource;
  for (unsigned Var : Uses) {
    Value &V = G.Values[N.Uses.emplace_back(getValue(Var))];
    V.Users.push_back(Index);
    if (V.Def == NoNode)
      continue;
    N.Preds.push_back(V.Def);
    if (const Node &Def = G.Nodes[V.Def]; Def.carriesTile())
      N.Source = N.carriesTile() ? std::max(N.Source, Def.Source) : Def.Source;
  }
  if (N.isSource())
    N.Source = Index;
  bool IsLoaded =
      N.isSource() ||
      (F.Ops[N.Origin->Ops.front()].IsCopy &&
       all_of(N.Uses, [&](unsigned V) { return G.Values[V].IsLoaded; }));

  unsigned Bits = 0;
  for (unsigned Var : Defs) {
    Bits += F.VariableBits[Var];
    auto [It, IsFirst] = Current.try_emplace(Var);
    if (!IsFirst && isEnforced("register-reuse")) {
      const Value &Old = G.Values[It->second];
      append_range(N.Preds, Old.Users);
      if (Old.Def != NoNode)
        N.Preds.push_back(Old.Def);
    }
    It->second = N.Defs.emplace_back(G.Values.size());
    G.Values.push_back(
        {.Bits = F.VariableBits[Var], .Def = Index, .IsLoaded = IsLoaded});
  }
  N.Width = divideCeil(Bits, RegisterBits);
  erase(N.Preds, Index);
  G.Nodes.push_back(std::move(N));
}

void GraphBuilder::addUnit(const Unit &U) {
  SmallSetVector<unsigned, 8> Uses, Defs;
  for (unsigned Arm = U.Step.Arm; Arm && isEnforced("arm-condition");
       Arm = F.Arms[Arm].Parent)
    Uses.insert(F.Arms[Arm].Condition);
  for (unsigned Op : U.Ops) {
    for (unsigned Var : F.Ops[Op].Uses)
      if (!Defs.contains(Var))
        Uses.insert(Var);
    Defs.insert_range(F.Ops[Op].Defs);
  }
  // A path through the unit, or round it, may leave an older value in place.
  if (U.Step.Join != DrainStep::NoBlock || U.Step.Arm)
    for (unsigned Var : Defs)
      if (Current.contains(Var))
        Uses.insert(Var);
  Node N{classify(U.Effects), &U};
  if (U.Step.Join == DrainStep::NoBlock)
    for (unsigned Op : U.Ops)
      N.Fusion |= F.Ops[Op].Fusion;
  addNode(std::move(N), Uses.getArrayRef(), Defs.getArrayRef());
}

/// Adds a tensor-memory load as its narrowest chunks, if it can be split.
bool GraphBuilder::addSlices(const Unit &U) {
  const DrainOp &Op = F.Ops[U.Ops.front()];
  if (U.Ops.size() != 1 || !Op.Load || Op.Defs.empty())
    return false;
  // One chunk must not overwrite the address or the result of another.
  SmallSetVector<unsigned, 2> Uses(from_range, Op.Uses);
  SmallDenseSet<unsigned, 16> Named(from_range, Uses);
  unsigned DefBits = F.VariableBits[Op.Defs.front()];
  if (!all_of(Op.Defs, [&](unsigned Var) {
        return Named.insert(Var).second && F.VariableBits[Var] == DefBits;
      }))
    return false;

  unsigned TotalBits = Op.Load->getNumRegisters() * RegisterBits;
  unsigned SliceBits = std::max(
      std::max(SliceWidth, Op.Load->getRegistersPerRepeat()) * RegisterBits,
      DefBits);
  if (TotalBits != DefBits * Op.Defs.size() || TotalBits <= SliceBits)
    return false;
  unsigned NumSlices = TotalBits / SliceBits,
           DefsPerSlice = SliceBits / DefBits;
  for (unsigned Slice = 0; Slice != NumSlices; ++Slice)
    addNode(
        {Node::Kind::TensorLoad, &U, Slice, NumSlices}, Uses.getArrayRef(),
        ArrayRef(Op.Defs).slice(size_t(Slice) * DefsPerSlice, DefsPerSlice));
  return true;
}

Graph GraphBuilder::build(const Run &R) {
  G.Nodes.reserve(2 * R.Units.size());
  G.Values.reserve(2 * R.Units.size());
  Current.reserve(R.Units.size());

  // Every load of the run gets a new wait, which leaves the old ones only the
  // loads that were in flight on entry. The first wait sees to those.
  // One with no load of the run before it may be for a caller's or a callee's.
  bool FollowsLoad = false;
  for (const Unit &U : R.Units) {
    if (hasAny(U.Effects, Effect::TensorRead | Effect::Release))
      FollowsLoad = hasAny(U.Effects, Effect::TensorRead);
    if (hasAny(U.Effects, Effect::TensorWait) && R.MayInheritLoads &&
        G.InheritedWait == NoNode)
      G.InheritedWait = G.Nodes.size();
    else if (U.Effects == Effect::TensorWait && FollowsLoad)
      continue;
    if (!addSlices(U))
      addUnit(U);
  }
  for (unsigned Var : R.LiveOut)
    G.Values[getValue(Var)].LiveOut = true;

  addEffectEdges(F, G);
  markNodesThatMayLeave(F, G);
  for (auto [Index, N] : enumerate(G.Nodes)) {
    sort(N.Preds);
    N.Preds.erase(unique(N.Preds), N.Preds.end());
    for (unsigned Pred : N.Preds)
      G.Nodes[Pred].Succs.push_back(Index);
  }
  return std::move(G);
}

Graph drain::buildGraph(const DrainFunction &F, const Run &R,
                        unsigned SliceWidth) {
  return GraphBuilder(F, SliceWidth).build(R);
}
