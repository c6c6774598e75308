//===- Fusion.cpp - Keep ptxas's fused multiply-adds as they were ---------===//
//
// PTX lets ptxas fuse `mul.f32` and `add.f32` into one rounding. It does so
// within what it takes for a basic block, and across blocks only by a
// heuristic. Branches, predicated instructions, those that ptxas expands into
// branches, and the scheduling fence end such a block, as do some anchors.
// Users expect the same bits as before, so each link from a product to a sum
// keeps exactly the dividers that it had, wherever its ends lie.
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

/// Tells which dividers lie between two nodes of an order. A way into or out of
/// an arm is one too.
class Dividers {
public:
  Dividers(const BitVector &Divides, ArrayRef<unsigned> Order,
           ArrayRef<unsigned> Arms)
      : Before(Order.size()) {
    unsigned Current = 0;
    auto Enter = [&](unsigned Arm) {
      if (std::exchange(Current, Arm) != Arm)
        All.push_back(Order.size() + Arm);
    };
    for (unsigned Index : Order) {
      Enter(Arms[Index]);
      Before[Index] = All.size();
      if (Divides[Index])
        All.push_back(Index);
    }
    Enter(0);
  }

  ArrayRef<unsigned> between(unsigned From, unsigned To) const {
    size_t Begin = From == NoNode ? 0 : Before[From];
    size_t End = To == NoNode ? All.size() : Before[To];
    // No edge keeps two equal products in their order.
    return ArrayRef(All).slice(std::min(Begin, End),
                               AbsoluteDifference(Begin, End));
  }

private:
  std::vector<unsigned> All, Before;
};

} // namespace

FusionKeeper::FusionKeeper(const DrainFunction &F, const Run &R, const Graph &G,
                           ArrayRef<FusionLink> Links)
    : Divides(G.Nodes.size()) {
  // From an op to its node, and its place in the order of execution.
  DenseMap<unsigned, std::pair<unsigned, unsigned>> Places;
  DenseSet<unsigned> LiveThrough(from_range, R.LiveOut);
  for (auto [Index, N] : enumerate(G.Nodes)) {
    Divides[Index] = N.isAnchor() || any_of(N.Origin->Ops, [&](unsigned Op) {
                       return F.Ops[Op].Predicated;
                     });
    OldArms.push_back(N.getArm());
    for (unsigned Op : N.Origin->Ops) {
      Places.try_emplace(Op, Index, Places.size());
      if (N.Origin->Step.Join == DrainStep::NoBlock && !N.getArm())
        for (unsigned Var : F.Ops[Op].Defs)
          LiveThrough.erase(Var);
    }
  }

  const std::pair Outside(NoNode, 0U);
  for (const FusionLink &L : Links) {
    auto [From, FromPlace] = L.From == FusionLink::Caller
                                 ? Outside
                                 : Places.lookup_or(L.From, Outside);
    auto [To, ToPlace] = Places.lookup_or(L.To, Outside);
    if (From == NoNode && To == NoNode) {
      if (L.Variable == FusionLink::NoVariable
              ? L.From < R.EndOp && R.EndOp <= L.To
              : LiveThrough.contains(L.Variable))
        Spans.emplace_back(NoNode, NoNode);
    } else if (From == NoNode || To == NoNode ||
               (From != To && FromPlace < ToPlace)) {
      Spans.emplace_back(From, To);
    } else if (From != To ||
               (ToPlace <= FromPlace && is_contained(R.LiveOut, L.Variable))) {
      // It goes round a loop.
      Spans.emplace_back(From, NoNode);
      Spans.emplace_back(NoNode, To);
    }
  }
  sort(Spans);
  Spans.erase(unique(Spans), Spans.end());
}

bool FusionKeeper::keepFusion(Schedule &Order) const {
  if (Spans.empty())
    return true;
  std::vector<unsigned> ItemOf(Divides.size()), NewArms(ItemOf);
  for (auto [At, I] : enumerate(Order.Items)) {
    std::fill_n(ItemOf.begin() + I.First, I.Count, At);
    std::fill_n(NewArms.begin() + I.First, I.Count, I.Arm);
  }
  Dividers Old(Divides, to_vector(seq(Divides.size())), OldArms);
  Dividers New(Divides, Order.getNodeOrder(), NewArms);

  BitVector Unfenced(Order.Items.size());
  for (auto [From, To] : Spans) {
    if (Old.between(From, To) != New.between(From, To))
      return false;
    unsigned Begin = From == NoNode ? 0 : ItemOf[From];
    unsigned End = To == NoNode ? Unfenced.size() : ItemOf[To];
    Unfenced.set(std::min(Begin, End), std::max(Begin, End));
  }
  for (auto [At, I] : enumerate(std::exchange(Order.Items, {})))
    if (!Unfenced[At] || I.What != Schedule::Item::Kind::Fence)
      Order.Items.push_back(I);
  return true;
}

bool FusionKeeper::handsOn(unsigned Node) const {
  return is_contained(make_first_range(Spans), Node);
}

bool drain::feedsRelaxedOp(const DrainFunction &F, const Run &R) {
  BitVector Defined(F.VariableBits.size());
  for (const Unit &U : R.Units)
    for (unsigned Op : U.Ops) {
      if (hasAny(F.Ops[Op].Fusion, FusionRole::Relaxed))
        return true;
      for (unsigned Var : F.Ops[Op].Defs)
        Defined.set(Var);
    }
  return any_of(F.Ops, [&](const DrainOp &Op) {
    return hasAny(Op.Fusion, FusionRole::Relaxed) &&
           any_of(Op.Uses, [&](unsigned Var) { return Defined[Var]; });
  });
}
