//===- Conditions.cpp - When a statement runs, as graph nodes -------------===//

#include "FunctionAnalyses.h"
#include "ValueBuilder.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

ValueBuilder::Conditions::Step ValueBuilder::getEdge(unsigned From,
                                                     unsigned To) {
  const BasicBlock &Block = getControlFlow().Blocks[From];
  if (Block.Begin == Block.End)
    return {From};
  const Statement &Last = F.Body[Block.End - 1];
  // Unless there are two ways on, both outcomes may lead to the next block.
  if (!isTerminator(Last) || !Last.Guard || Last.is("brx") ||
      (Block.Succs.size() != 2 && !Last.is("trap")))
    return {From};
  return {From, getOperand(Last, *Last.Guard, 1), To != From + 1};
}

ValueBuilder::Conditions &ValueBuilder::getConditions() {
  if (!Paths)
    Paths.emplace(Graph, [this](unsigned Block) -> Conditions::Step {
      const DominatorTree &Tree = Analyses.getDominators();
      if (!Block || !Tree.isReachable(Block))
        return {};
      ArrayRef<unsigned> Preds = getControlFlow().Blocks[Block].Preds;
      if (Preds.size() == 1)
        return getEdge(Preds[0], Block);
      // A loop is entered by one edge, whose condition outlasts its trips.
      unsigned Idom = Tree.getIdom(Block);
      if (all_of(Preds, [&](unsigned Pred) {
            return Pred == Idom || !Tree.isReachable(Pred) ||
                   Tree.dominates(Block, Pred);
          }))
        return getEdge(Idom, Block);
      return {Idom};
    });
  return *Paths;
}

ValueId ValueBuilder::getCondition(const Statement &S) {
  return getConditions().get({getControlFlow().getBlockOf(getIndex(S)),
                              S.Guard ? getOperand(S, *S.Guard, 1) : NoValue});
}

void ValueBuilder::describeEdges() {
  const DominatorTree &Tree = Analyses.getDominators();
  DenseMap<std::pair<unsigned, unsigned>, ValueId> Whens;
  // A condition may bring more phis with it.
  for (size_t I = 0; I != AllPhis.size(); ++I) {
    auto [Node, Reg, To] = AllPhis[I];
    const BasicBlock &Block = getControlFlow().Blocks[To];
    PhiEdges Ways{&Block};
    for (unsigned From : Block.Preds) {
      if (!Tree.isReachable(From))
        continue;
      auto [When, IsNew] = Whens.try_emplace({From, To});
      if (IsNew)
        When->second = getConditions().get(getEdge(From, To));
      Ways.Edges.push_back(
          {readRegister(*Reg, From, getControlFlow().Blocks[From].End),
           When->second, Tree.dominates(To, From)});
    }
    Graph.setEdges(Node, std::move(Ways));
  }
}
