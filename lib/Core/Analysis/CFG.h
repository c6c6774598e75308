//===- CFG.h - A control-flow graph over numbered ops -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_CFG_H
#define TILEFIT_LIB_CORE_ANALYSIS_CFG_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include <vector>

namespace tilefit {

/// A graph is an array of these. They cover the ops in order.
struct CFGBlock {
  /// The block's ops are [Begin, End).
  unsigned Begin = 0, End = 0;
  llvm::SmallVector<unsigned, 2> Succs, Preds;
};

/// The place in Block just before Op, which may be the block's End.
struct ProgramPoint {
  unsigned Block = 0, Op = 0;
};

void addEdge(llvm::MutableArrayRef<CFGBlock> Blocks, unsigned From,
             unsigned To);

/// The blocks that \p Root leads to, with \p Root last.
std::vector<unsigned> getPostOrder(llvm::ArrayRef<CFGBlock> Blocks,
                                   unsigned Root = 0);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_CFG_H
