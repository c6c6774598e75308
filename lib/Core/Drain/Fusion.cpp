//===- Fusion.cpp - Keep ptxas's fused multiply-adds as they were ---------===//
//
// PTX lets ptxas fuse `mul.f32` and `add.f32` into one rounding. It does so
// within what it takes for a basic block, and across blocks only by a
// heuristic. Branches, predicated instructions, those that ptxas expands into
// branches, and the scheduling fence end such a block, as do some anchors.
// Users expect the same bits as before, so each pair keeps exactly the dividers
// that it had between.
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

/// Tells which dividers lie between two nodes of an order.
class Dividers {
public:
  Dividers(const DrainFunction &F, const Graph &G, ArrayRef<unsigned> Order)
      : Before(Order.size()) {
    for (unsigned Index : Order) {
      Before[Index] = All.size();
      const Node &N = G.Nodes[Index];
      if (N.isAnchor() || any_of(N.Origin->Ops, [&](unsigned Op) {
            return F.Ops[Op].Predicated;
          }))
        All.push_back(Index);
    }
  }

  ArrayRef<unsigned> between(unsigned From, unsigned To) const {
    return ArrayRef(All).slice(Before[From], Before[To] - Before[From]);
  }

private:
  std::vector<unsigned> All, Before;
};

} // namespace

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

bool drain::keepFusion(const DrainFunction &F, const Graph &G,
                       Schedule &Order) {
  auto Pairs = findPairs(G);
  if (Pairs.empty())
    return true;
  Dividers Old(F, G, to_vector(seq<unsigned>(G.Nodes.size())));
  Dividers New(F, G, Order.getNodeOrder());
  std::vector<unsigned> ItemOf(G.Nodes.size());
  for (auto [At, I] : enumerate(Order.Items))
    if (I.Count)
      ItemOf[I.First] = At;

  BitVector Unfenced(Order.Items.size());
  for (auto [Product, Sum] : Pairs) {
    if (Old.between(Product, Sum) != New.between(Product, Sum))
      return false;
    Unfenced.set(ItemOf[Product], ItemOf[Sum]);
  }
  for (auto [At, I] : enumerate(std::exchange(Order.Items, {})))
    if (!Unfenced[At] || I.What != Schedule::Item::Kind::Fence)
      Order.Items.push_back(I);
  return true;
}
