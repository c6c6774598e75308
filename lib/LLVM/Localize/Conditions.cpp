//===- Conditions.cpp - When a block runs, as graph nodes -----------------===//

#include "Conditions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace tilefit;

IRConditions::IRConditions(Function &F, IRValueBuilder &Builder,
                           ValueGraph &Graph)
    : Builder(Builder), Graph(Graph), Tree(F),
      Paths(Graph, [this](const BasicBlock *To) { return getLastStep(To); }) {}

IRConditions::Step IRConditions::getEdge(const BasicBlock *From,
                                         const BasicBlock *To) {
  const auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
  if (!Branch || !Branch->isConditional() || From->getUniqueSuccessor())
    return {From};
  return {From, Builder.get(Branch->getCondition()),
          To == Branch->getSuccessor(0)};
}

IRConditions::Step IRConditions::getLastStep(const BasicBlock *To) {
  const DomTreeNode *Node = Tree.getNode(To);
  if (!Node || !Node->getIDom())
    return {};
  const BasicBlock *From = Node->getIDom()->getBlock();
  bool ByOneEdge = all_of(predecessors(To), [&](const BasicBlock *Pred) {
    return Pred == From || Tree.dominates(To, Pred);
  });
  return ByOneEdge ? getEdge(From, To) : Step{From};
}

void IRConditions::describeEdges(const BasicBlock &Block) {
  SmallDenseMap<const BasicBlock *, ValueId> Whens;
  for (const PHINode &Phi : Block.phis()) {
    if (!Phi.getType()->isIntOrPtrTy())
      continue;
    PhiEdges Ways{&Block};
    for (auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks())) {
      if (!Tree.isReachableFromEntry(From))
        continue;
      auto [When, IsNew] = Whens.try_emplace(From);
      if (IsNew)
        When->second = Paths.get(getEdge(From, &Block));
      Ways.Edges.push_back(
          {Builder.get(Incoming), When->second, Tree.dominates(&Block, From)});
    }
    Graph.setEdges(Builder.get(&Phi), std::move(Ways));
  }
}
