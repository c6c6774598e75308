//===- ControlFlow.h - The basic blocks of a PTX function -------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_CONTROLFLOW_H
#define TILEFIT_LIB_PTX_ANALYSIS_CONTROLFLOW_H

#include "Core/Analysis/CFG.h"
#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// Its ops are indices in Function::Body.
using BasicBlock = CFGBlock;

/// Blocks in text order. A label starts one only if something branches to it.
/// The entry has no predecessors, and the last block is an empty one that
/// stands for leaving the function: by `ret`, by `exit` or off its end.
struct ControlFlow {
  std::vector<BasicBlock> Blocks;
  /// False if a branch goes to a label that is not in this text.
  bool IsComplete = true;

  explicit ControlFlow(const Function &F);

  /// The block that holds Body[\p Index].
  unsigned getBlockOf(unsigned Index) const;
};

/// Whether \p S ends a block: a branch, `ret`, `exit` or `trap`.
bool isTerminator(const Statement &S);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_CONTROLFLOW_H
