//===- Dominators.cpp - Dominators and natural loops ----------------------===//

#include "Dominators.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;
using namespace tilefit;

/// Cooper, Harvey and Kennedy's algorithm.
DominatorTree::DominatorTree(ArrayRef<CFGBlock> Blocks, unsigned Root)
    : Nodes(Blocks.size()), Order(tilefit::getPostOrder(Blocks, Root)) {
  std::vector<unsigned> Rank(Blocks.size());
  for (auto [I, Block] : enumerate(Order))
    Rank[Block] = I;
  auto Inner = ArrayRef(Order).drop_back();

  Nodes[Root].Idom = Root;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Block : reverse(Inner)) {
      unsigned Idom = None;
      // Backwards, so that a chain of branches to one exit is climbed once.
      for (unsigned Pred : reverse(Blocks[Block].Preds)) {
        if (!isReachable(Pred))
          continue;
        Idom = Idom == None ? Pred : Idom;
        while (Idom != Pred) {
          unsigned &Lower = Rank[Idom] < Rank[Pred] ? Idom : Pred;
          Lower = getIdom(Lower);
        }
      }
      Changed |= std::exchange(Nodes[Block].Idom, Idom) != Idom;
    }

  std::vector<unsigned> Size(Blocks.size(), 1);
  for (unsigned Block : Inner)
    Size[getIdom(Block)] += Size[Block];
  for (unsigned Block : reverse(Inner)) {
    Node &Parent = Nodes[getIdom(Block)];
    Nodes[Block].First = Nodes[Block].Last = Parent.Last + 1;
    Parent.Last += Size[Block];
  }
}

std::vector<SmallVector<unsigned, 2>>
DominatorTree::findFrontiers(ArrayRef<CFGBlock> Blocks) const {
  std::vector<SmallVector<unsigned, 2>> Frontiers(Blocks.size());
  for (unsigned Block : drop_end(Order))
    for (unsigned Up : Blocks[Block].Preds)
      for (; isReachable(Up) && Up != getIdom(Block); Up = getIdom(Up)) {
        if (!Frontiers[Up].empty() && Frontiers[Up].back() == Block)
          break;
        Frontiers[Up].push_back(Block);
      }
  return Frontiers;
}

/// Walks back from the latches of each header, inner loops first, and steps
/// over a loop that has been found as if it were its header.
LoopNest::LoopNest(ArrayRef<CFGBlock> Blocks, const DominatorTree &Dominators)
    : Nodes(Blocks.size()) {
  std::vector<unsigned> Leader(Blocks.size());
  std::iota(Leader.begin(), Leader.end(), 0);
  auto FindLeader = [&](unsigned Block) {
    for (; Leader[Block] != Block; Block = Leader[Block])
      Leader[Block] = Leader[Leader[Block]];
    return Block;
  };

  for (unsigned Header : Dominators.getPostOrder()) {
    SmallVector<unsigned> Work;
    auto AddPreds = [&](unsigned Block) {
      for (unsigned Pred : Blocks[Block].Preds)
        if (Dominators.isReachable(Pred) && Dominators.dominates(Header, Pred))
          Work.push_back(Pred);
    };
    AddPreds(Header);
    if (!Work.empty())
      Nodes[Header].Loop = Header;
    while (!Work.empty()) {
      unsigned Block = FindLeader(Work.pop_back_val());
      if (Block == Header)
        continue;
      Node &N = Nodes[Block];
      (N.Loop == Block ? N.Parent : N.Loop) = Leader[Block] = Header;
      AddPreds(Block);
    }
  }

  for (unsigned Block : reverse(Dominators.getPostOrder())) {
    Node &N = Nodes[Block];
    unsigned Around = N.Loop == Block ? N.Parent : N.Loop;
    N.Depth = (Around == None ? 0 : getDepth(Around)) + (N.Loop == Block);
  }
}

bool LoopNest::contains(unsigned Loop, unsigned Block) const {
  unsigned Inner = getLoop(Block);
  while (Inner != None && Inner != Loop)
    Inner = getParent(Inner);
  return Inner != None;
}
