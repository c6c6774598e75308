//===- Conditions.cpp - When a block runs, as graph nodes -----------------===//

#include "Localize/Conditions.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

Conditions::Conditions(Operation *Function, ValueBuilder &Builder,
                       ValueGraph &Graph)
    : Function(Function), Builder(Builder), Graph(Graph),
      Paths(Graph, [this](Block *To) { return getLastStep(To); }) {}

static bool isCountedLoop(Operation *Op) {
  return isOneOf(Op, {"scf.for", "affine.for"});
}

/// Whether the body of \p Loop runs for this \p Counter, or NoValue.
ValueId Conditions::getLoopTest(Operation *Loop, ValueId Counter) {
  std::optional<OpFoldResult> Bound =
      cast<LoopLikeOpInterface>(Loop).getSingleUpperBound();
  if (!Bound)
    return NoValue;
  auto Dynamic = dyn_cast<Value>(*Bound);
  ValueId End = Dynamic
                    ? getNode(Dynamic)
                    : Graph.addConstant(
                          Graph[Counter].Bits,
                          cast<IntegerAttr>(cast<Attribute>(*Bound)).getInt());
  return Graph.add(Loop->hasAttr("unsignedCmp") ? ValueOp::ULt : ValueOp::SLt,
                   1, {Counter, End});
}

Conditions::Step Conditions::getEdge(Block *From, Block *To) {
  Operation *Branch = &From->back();
  if (!isOneOf(Branch, {"cf.cond_br", "llvm.cond_br"}) ||
      llvm::all_equal(Branch->getSuccessors()))
    return {From};
  return {From, getNode(Branch->getOperand(0)), To == Branch->getSuccessor(0)};
}

Conditions::Step Conditions::getLastStep(Block *To) {
  Operation *Parent = To->getParentOp();
  if (To->isEntryBlock()) {
    bool IsFirst = To->getParent()->getRegionNumber() == 0;
    if (Parent == Function)
      return {};
    if (isOneOf(Parent, {"scf.if"}))
      return {Parent->getBlock(), getNode(Parent->getOperand(0)), IsFirst};
    if (isOneOf(Parent, {"scf.while"}) && !IsFirst) {
      Block *Before = &Parent->getRegion(0).front();
      return {Before, getNode(Before->back().getOperand(0))};
    }
    return {Parent->getBlock()};
  }
  if (!Dominance.hasSSADominance(To) || !Dominance.isReachableFromEntry(To))
    return {};
  Block *From = Dominance.getNode(To)->getIDom()->getBlock();
  bool ByOneEdge = llvm::all_of(To->getPredecessors(), [&](Block *Pred) {
    return Pred == From || Dominance.dominates(To, Pred);
  });
  return ByOneEdge ? getEdge(From, To) : Step{From};
}

void Conditions::describePhis(ValueRange Phis, ArrayRef<Way> Ways,
                              const void *Key) {
  SmallVector<ValueId, 2> Whens;
  for (const Way &W : Ways)
    Whens.push_back(Paths.get(W.Last));
  for (auto [Index, Phi] : llvm::enumerate(Phis)) {
    common::Nodes Parts = Builder.getAll(Phi);
    if (Parts.size() != 1 || Graph[Parts[0]].Op != ValueOp::Phi)
      continue;
    PhiEdges Edges{Key};
    for (auto [W, When] : llvm::zip(Ways, Whens))
      Edges.Edges.push_back({getNode(W.Values[Index]), When, W.IsBackEdge});
    Graph.setEdges(Parts[0], std::move(Edges));
  }
}

void Conditions::describeBranches(Block &To) {
  SmallVector<Way> Ways;
  for (BlockOperand &Use : To.getUses()) {
    auto Branch = dyn_cast<BranchOpInterface>(Use.getOwner());
    if (!Branch || !Dominance.hasSSADominance(&To))
      return;
    SuccessorOperands Passed =
        Branch.getSuccessorOperands(Use.getOperandNumber());
    if (Passed.getProducedOperandCount())
      return;
    if (Block *From = Branch->getBlock(); Dominance.isReachableFromEntry(From))
      Ways.push_back({getEdge(From, &To), Passed.getForwardedOperands(),
                      Dominance.dominates(&To, From)});
  }
  describePhis(To.getArguments(), Ways, &To);
}

/// The counter's phi is that of the body, which sees no value past the bound.
void Conditions::describeLoop(Operation *Op) {
  auto Loop = cast<LoopLikeOpInterface>(Op);
  Block *Body = &Op->getRegion(0).front();
  ValueId Counter = getNode(*Loop.getSingleInductionVar());
  if (Graph[Counter].Op != ValueOp::Phi)
    return;
  ValueId First = Graph[Counter].Operands[0], Next = Graph[Counter].Operands[1];
  if (llvm::is_contained(Graph[First].Operands, Counter))
    std::swap(First, Next);
  Way Entry{{Op->getBlock(), getLoopTest(Op, First)}, Loop.getInits()};
  Way Back{{Body, getLoopTest(Op, Next)}, Loop.getYieldedValues(), true};
  Graph.setEdges(Counter, {Body,
                           {{First, Paths.get(Entry.Last), false},
                            {Next, Paths.get(Back.Last), true}}});
  SmallVector<Value> Carried =
      llvm::to_vector_of<Value>(Loop.getRegionIterArgs());
  describePhis(Carried, {Entry, Back}, Body);
}

void Conditions::describeEdges(Operation *Op) {
  for (Region &Inner : Op->getRegions())
    for (Block &B : Inner)
      if (!B.isEntryBlock() && B.getNumArguments())
        describeBranches(B);
  auto GetBlock = [&](unsigned I) { return &Op->getRegion(I).front(); };
  auto Leave = [&](unsigned I, bool IsBackEdge = false) {
    return Way{{GetBlock(I)}, GetBlock(I)->back().getOperands(), IsBackEdge};
  };
  if (isCountedLoop(Op)) {
    describeLoop(Op);
  } else if (isOneOf(Op, {"scf.if"}) && Op->getNumResults()) {
    describePhis(Op->getResults(), {Leave(0), Leave(1)}, Op);
  } else if (isOneOf(Op, {"scf.while"})) {
    describePhis(GetBlock(0)->getArguments(),
                 {{{Op->getBlock()}, Op->getOperands()}, Leave(1, true)},
                 GetBlock(0));
    describePhis(GetBlock(1)->getArguments(),
                 {{getLastStep(GetBlock(1)), Leave(0).Values.drop_front()}},
                 GetBlock(1));
  }
}
