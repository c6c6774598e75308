//===- Arms.cpp - Code that a branch skips, in pieces ---------------------===//

#include "Arms.h"
#include "Rules.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

static bool hasArms(const Graph &G) {
  return any_of(G.Nodes, [](const Node &N) { return N.getArm(); });
}

static bool isWithin(const DrainFunction &F, unsigned Arm, unsigned Outer) {
  while (Arm && Arm != Outer)
    Arm = F.Arms[Arm].Parent;
  return Arm == Outer;
}

/// The variables that have one write, and are read only after it in its arm.
static BitVector findPrivateVariables(const DrainFunction &F) {
  BitVector Private(F.VariableBits.size(), true);
  std::vector<const DrainOp *> Writers(Private.size());
  for (const DrainOp &Op : F.Ops) {
    for (unsigned Var : Op.Uses)
      if (!Writers[Var] || !isWithin(F, Op.Arm, Writers[Var]->Arm))
        Private.reset(Var);
    for (unsigned Var : Op.Defs)
      if (std::exchange(Writers[Var], &Op))
        Private.reset(Var);
  }
  // No op reads the condition of an arm.
  for (const DrainArm &Arm : drop_begin(F.Arms))
    Private.reset(Arm.Condition);
  return Private;
}

void drain::markNodesThatMayLeave(const DrainFunction &F, Graph &G) {
  if (!hasArms(G))
    return;
  BitVector Private = findPrivateVariables(F);
  auto IsPrivate = [&](unsigned Var) {
    return Private[Var] || !isEnforced("arm-private");
  };
  for (Node &N : G.Nodes) {
    const DrainOp &Op = F.Ops[N.Origin->Ops.front()];
    N.MayLeaveArm = N.is(Node::Kind::Pure) && N.Origin->Ops.size() == 1 &&
                    !Op.Predicated &&
                    (N.getArm() ? all_of(Op.Defs, IsPrivate) : !F.KeepLayout) &&
                    all_of(N.Preds, [&](unsigned Pred) {
                      return !G.Nodes[Pred].getArm() ||
                             (N.getArm() && G.Nodes[Pred].MayLeaveArm);
                    });
  }
}

void drain::assignArms(const Graph &G, Schedule &Order) {
  if (!hasArms(G))
    return;
  auto IsInPiece = [&](const Schedule::Item &I) {
    return I.Arm || (I.Count && G.Nodes[I.First].MayLeaveArm);
  };
  // A piece is known by the place of its first item.
  std::vector<unsigned> PieceOf(G.Nodes.size());
  unsigned Piece = 0;
  for (auto [At, I] : enumerate(Order.Items)) {
    I.Arm = I.Count ? G.Nodes[I.First].getArm() : 0;
    if (!IsInPiece(I))
      Piece = At + 1;
    else
      PieceOf[I.First] = Piece;
  }

  BitVector Leaves(G.Nodes.size());
  for (unsigned N : reverse(seq<unsigned>(G.Nodes.size())))
    Leaves[N] =
        G.Nodes[N].MayLeaveArm && any_of(G.Nodes[N].Succs, [&](unsigned Succ) {
          return Leaves[Succ] ||
                 (G.Nodes[Succ].getArm() && PieceOf[Succ] != PieceOf[N]);
        });

  for (auto Begin = Order.Items.begin(), Last = Order.Items.end();
       (Begin = std::find_if(Begin, Last, IsInPiece)) != Last;) {
    auto End = std::find_if_not(Begin, Last, IsInPiece);
    SmallVector<Schedule::Item> Staying;
    for (Schedule::Item I : make_range(Begin, End)) {
      I.Arm = Leaves[I.First] ? 0 : I.Arm;
      (I.Arm ? Staying.emplace_back() : *Begin++) = I;
    }
    Begin = copy(Staying, Begin);
  }
}
