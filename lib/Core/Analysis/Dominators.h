//===- Dominators.h - Dominators and natural loops --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_DOMINATORS_H
#define TILEFIT_LIB_CORE_ANALYSIS_DOMINATORS_H

#include "CFG.h"

namespace tilefit {

/// On the reversed graph, these are post-dominators. LLVM's own tree needs
/// blocks that are objects with a parent.
class DominatorTree {
public:
  static constexpr unsigned None = ~0U;

  explicit DominatorTree(llvm::ArrayRef<CFGBlock> Blocks, unsigned Root = 0);

  bool isReachable(unsigned Block) const { return getIdom(Block) != None; }
  /// The root for the root, and None for a block that is not reachable.
  unsigned getIdom(unsigned Block) const { return Nodes[Block].Idom; }

  // These are for blocks that are reachable.
  bool dominates(unsigned A, unsigned B) const {
    return Nodes[A].First <= Nodes[B].First && Nodes[B].First <= Nodes[A].Last;
  }
  unsigned getPreorderNumber(unsigned Block) const {
    return Nodes[Block].First;
  }

  /// The dominance frontier of each block. The root must have no predecessor.
  std::vector<llvm::SmallVector<unsigned, 2>>
  findFrontiers(llvm::ArrayRef<CFGBlock> Blocks) const;

  /// The reachable blocks, each before those that dominate it.
  llvm::ArrayRef<unsigned> getPostOrder() const { return Order; }

private:
  struct Node {
    unsigned Idom = None;
    /// The numbers, in preorder, of the blocks that this one dominates.
    unsigned First = 0, Last = 0;
  };
  std::vector<Node> Nodes;
  std::vector<unsigned> Order;
};

/// A loop goes by its header. A cycle with two ways in is no loop.
class LoopNest {
public:
  static constexpr unsigned None = ~0U;

  LoopNest(llvm::ArrayRef<CFGBlock> Blocks, const DominatorTree &Dominators);

  /// The innermost loop that holds \p Block, or None.
  unsigned getLoop(unsigned Block) const { return Nodes[Block].Loop; }
  /// The next loop around \p Loop, or None.
  unsigned getParent(unsigned Loop) const { return Nodes[Loop].Parent; }
  /// How many loops hold \p Block.
  unsigned getDepth(unsigned Block) const { return Nodes[Block].Depth; }
  bool contains(unsigned Loop, unsigned Block) const;

private:
  struct Node {
    unsigned Loop = None, Parent = None, Depth = 0;
  };
  std::vector<Node> Nodes;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_DOMINATORS_H
