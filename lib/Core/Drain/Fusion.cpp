//===- Fusion.cpp - Keep ptxas's fused multiply-adds as they were ---------===//
//
// PTX lets ptxas fuse `mul.f32` and `add.f32` into one rounding, and it does so
// within what it takes for a basic block. Branches, predicated instructions and
// the scheduling fence end such a block, as do some anchors. Either result is
// allowed, but users expect the same bits as before. So a pair that was apart
// stays apart, and any other pair keeps just the anchors that it had between.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

/// What has come before a node.
struct Position {
  unsigned BlockEnds = 0, Anchors = 0;
};

} // namespace

static std::vector<Position>
getPositions(const DrainFunction &F, const Graph &G, ArrayRef<unsigned> Order) {
  std::vector<Position> Positions(Order.size());
  Position Now;
  for (unsigned Index : Order) {
    const Unit &U = *G.Nodes[Index].Origin;
    Positions[Index] = Now;
    Now.Anchors += G.Nodes[Index].isAnchor();
    Now.BlockEnds +=
        any_of(U.Ops, [&](unsigned Op) { return F.Ops[Op].Predicated; });
  }
  return Positions;
}

/// Each product with each sum that takes it, directly or through moves.
static std::vector<std::pair<unsigned, unsigned>> findPairs(const Graph &G) {
  std::vector<std::pair<unsigned, unsigned>> Pairs;
  for (auto [Product, N] : enumerate(G.Nodes)) {
    if (N.Fusion != DrainOp::FusionRole::Product)
      continue;
    SmallVector<unsigned> Carriers = {unsigned(Product)};
    for (size_t At = 0; At != Carriers.size(); ++At) {
      for (unsigned V : G.Nodes[Carriers[At]].Defs) {
        for (unsigned User : G.Values[V].Users) {
          if (G.Nodes[User].Fusion == DrainOp::FusionRole::Sum)
            Pairs.emplace_back(Product, User);
          else if (G.Nodes[User].Fusion == DrainOp::FusionRole::Move &&
                   !is_contained(Carriers, User))
            Carriers.push_back(User);
        }
      }
    }
  }
  return Pairs;
}

bool drain::keepFusion(const DrainFunction &F, const Graph &G, Schedule &Order,
                       bool MayFence) {
  auto Pairs = findPairs(G);
  if (Pairs.empty())
    return true;
  auto Old = getPositions(F, G, to_vector(seq<unsigned>(G.Nodes.size())));
  auto New = getPositions(F, G, Order.getNodeOrder());
  std::vector<unsigned> ItemOf(G.Nodes.size());
  for (auto [At, I] : enumerate(Order.Items))
    if (I.Count)
      ItemOf[I.First] = At;

  // The items that no fence may come just before, and those that need one.
  BitVector Unfenced(Order.Items.size()), Fenced(Order.Items.size());
  for (auto [Product, Sum] : Pairs) {
    bool IsApart = New[Product].BlockEnds != New[Sum].BlockEnds;
    if (Old[Product].BlockEnds != Old[Sum].BlockEnds) {
      if (!IsApart)
        Fenced.set(ItemOf[Sum]);
      continue;
    }
    auto GetAnchorsBetween = [&](ArrayRef<Position> In) {
      unsigned From = In[Product].Anchors, To = In[Sum].Anchors;
      return From == To ? std::pair(0U, 0U) : std::pair(From, To);
    };
    if (IsApart || GetAnchorsBetween(Old) != GetAnchorsBetween(New))
      return false;
    Unfenced.set(ItemOf[Product] + 1, ItemOf[Sum] + 1);
  }
  if (Fenced.anyCommon(Unfenced) || (Fenced.any() && !MayFence))
    return false;

  for (auto [At, I] : enumerate(std::exchange(Order.Items, {}))) {
    if (Fenced[At])
      Order.Items.push_back({Schedule::Item::Kind::Fence});
    if (!Unfenced[At] || I.What != Schedule::Item::Kind::Fence)
      Order.Items.push_back(I);
  }
  return true;
}
