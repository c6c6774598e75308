//===- Cap.h - Choose a kernel's register cap -------------------*- C++ -*-===//
//
// With a block size alone, ptxas guesses how many blocks should share an SM.
// `.minnctapersm` tells it: 1 gives a thread its whole budget, and one more
// than it guessed trades registers for occupancy.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_CAP_H
#define TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_CAP_H

#include "BlockWaits.h"

namespace tilefit::ptx {

class Editor;

/// Whether every launch of \p F that works, with \p StockBlocks on an SM, still
/// does under a cap for \p Blocks. The cap overrides ptxas's --maxrregcount,
/// which is for the caller to respect.
bool canSetBlocksPerSM(const Module &M, const Function &F, unsigned Blocks,
                       unsigned StockBlocks);

void setBlocksPerSM(Editor &E, unsigned Blocks);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_CAP_H
