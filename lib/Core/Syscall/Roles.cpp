//===- Roles.cpp - The paths of each warpgroup ----------------------------===//

#include "Roles.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallBitVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::syscall;
using Kind = FlowOp::Kind;

/// The most ops and values that callees may add to a kernel.
static constexpr size_t MaxInlined = 1U << 18;

std::optional<FlowFunction> syscall::inlineCalls(ArrayRef<FlowFunction> Flows,
                                                 unsigned Kernel) {
  FlowFunction F = Flows[Kernel];
  F.Ops[FlowFunction::Return].What = Kind::Exit;
  size_t Inlined = 0;
  for (unsigned Call = 0; Call != F.Ops.size(); ++Call) {
    if (F.Ops[Call].What != Kind::Call)
      continue;
    const FlowFunction &Callee = Flows[F.Ops[Call].Count];
    Inlined += Callee.Ops.size() + Callee.Graph.size();
    if (Inlined > MaxInlined)
      return std::nullopt;
    F.IsComplete &= Callee.IsComplete;
    unsigned FirstOp = F.Ops.size();
    ValueId FirstValue = F.Graph.size();
    for (ValueId V : seq(Callee.Graph.size())) {
      ValueNode N = Callee.Graph[V];
      for (ValueId &Input : N.Operands)
        Input += FirstValue;
      F.Graph[F.Graph.add({.Bits = 1})] = std::move(N);
    }
    for (FlowOp Op : Callee.Ops) {
      for (FlowEdge &Edge : Op.Succs) {
        Edge.To += FirstOp;
        if (Edge.If != NoValue)
          Edge.If += FirstValue;
      }
      F.add(std::move(Op));
    }
    F.Ops[FirstOp + FlowFunction::Return].Succs = F.Ops[Call].Succs;
    F.Ops[Call] = {.Succs = {{FirstOp + FlowFunction::Entry}}};
  }
  return F;
}

Role::Role(const FlowFunction &Kernel, const GroupValues &Values,
           const Case &Assumed)
    : Kernel(Kernel), Values(Values), Succs(Kernel.Ops.size()),
      Preds(Kernel.Ops.size()) {
  auto MayTake = [&](const FlowEdge &Edge) {
    if (Edge.If == NoValue)
      return true;
    if (auto It = Assumed.find(Edge.If); It != Assumed.end())
      return It->second == Edge.Is;
    return Values.getCommon(Edge.If) != uint64_t(!Edge.Is);
  };
  Reached = markReachable(Succs.size(), FlowFunction::Entry,
                          [&](unsigned Op, auto Visit) {
                            if (Kernel.Ops[Op].What == Kind::Exit)
                              return;
                            for (const FlowEdge &Edge : Kernel.Ops[Op].Succs) {
                              if (!MayTake(Edge))
                                continue;
                              Succs[Op].push_back(Edge.To);
                              Preds[Edge.To].push_back(Op);
                              Visit(Edge.To);
                            }
                          });
}

Scope Role::getScope(unsigned Branch) const {
  Scope Fewest = Scope::Block;
  for (const FlowEdge &Edge : Kernel.Ops[Branch].Succs)
    Fewest = std::max(Fewest, Edge.If == NoValue ? Scope::Thread
                                                 : Values.getScope(Edge.If));
  return Fewest;
}

SmallVector<unsigned>
Role::findChoices(function_ref<bool(const FlowOp &)> IsEvent) const {
  // The exits are one event between them.
  SmallVector<SmallVector<unsigned, 1>> Events(1);
  for (auto [Index, Op] : enumerate(Kernel.Ops)) {
    if (Op.What == Kind::Exit)
      Events.front().push_back(Index);
    else if (Reached[Index] && IsEvent(Op))
      Events.push_back({unsigned(Index)});
  }
  std::vector<SmallBitVector> Next(Succs.size(), SmallBitVector(Events.size()));
  for (auto [Event, Ops] : enumerate(Events))
    markReachable(Succs.size(), Ops, [&](unsigned Op, auto Visit) {
      Next[Op].set(Event);
      for (unsigned Pred : Preds[Op])
        if (!IsEvent(Kernel.Ops[Pred]))
          Visit(Pred);
    });

  // A path that ends in a trap leads to no event, and is no choice.
  SmallVector<unsigned> Choices;
  for (auto [Branch, Targets] : enumerate(Succs)) {
    SmallVector<SmallBitVector, 2> Sides;
    for (unsigned To : Targets)
      if (Next[To].any())
        Sides.push_back(Next[To]);
    if (!all_equal(Sides))
      Choices.push_back(Branch);
  }
  return Choices;
}

bool Role::mayDiverge() const {
  return any_of(findChoices(std::mem_fn(&FlowOp::setsRegisters)),
                [&](unsigned Op) { return getScope(Op) > Scope::Warpgroup; });
}

ValueId Role::findCommonChoice() const {
  SmallVector<unsigned> Sets;
  for (auto [Index, Op] : enumerate(Kernel.Ops))
    if (Op.setsRegisters())
      Sets.push_back(Index);
  std::vector<bool> LeadsToSet =
      markReachable(Preds.size(), Sets, [&](unsigned Op, auto Visit) {
        for_each(Preds[Op], Visit);
      });
  for (unsigned Branch : findChoices([](const FlowOp &Op) {
         return Op.setsRegisters() || Op.What == Kind::Barrier;
       }))
    if (LeadsToSet[Branch] && Kernel.Ops[Branch].Succs.size() == 2 &&
        getScope(Branch) == Scope::Block)
      return Kernel.Ops[Branch].Succs.front().If;
  return NoValue;
}
