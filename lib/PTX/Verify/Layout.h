//===- Layout.h - A function's blocks in one line ---------------*- C++ -*-===//
//
// Every block comes after those that lead to it, and a loop's blocks lie
// together. Run in that order, each under the condition on which it is reached,
// the blocks do what the function does.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_VERIFY_LAYOUT_H
#define TILEFIT_LIB_PTX_VERIFY_LAYOUT_H

#include "PTX/Analysis/ControlFlow.h"

namespace tilefit::ptx::verify {

struct Layout {
  static constexpr unsigned None = ~0U;

  /// A basic block. One that aborts has a node for each way into it.
  struct Node {
    unsigned Block = 0;
    llvm::SmallVector<unsigned, 2> Succs, Preds;
    /// The header of the innermost loop around it; for a header, of the next.
    unsigned Loop = None;
    /// For a header: the place in Order after its loop.
    unsigned LoopEnd = None;
    unsigned Idom = None;
    /// The numbers, in preorder, of the nodes that this one dominates.
    unsigned First = 0, Last = 0;

    bool isHeader() const { return LoopEnd != None; }
  };

  std::vector<Node> Nodes;
  /// The nodes that can be reached.
  std::vector<unsigned> Order;

  /// Empty if a loop has two ways in, or loops nest too deeply.
  static std::optional<Layout> get(const ControlFlow &CFG);

  bool dominates(unsigned A, unsigned B) const {
    return Nodes[A].First <= Nodes[B].First && Nodes[B].First <= Nodes[A].Last;
  }
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_LAYOUT_H
