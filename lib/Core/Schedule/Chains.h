//===- Chains.h - Blocks that always execute together -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_CHAINS_H
#define TILEFIT_LIB_CORE_SCHEDULE_CHAINS_H

#include "Core/Analysis/CFG.h"
#include "DrainModel.h"

namespace tilefit::drain {

/// The control flow from one block of a chain to the next. It has no other way
/// in, and no other way out but an abort.
struct Link {
  /// The blocks in between, each after one of its predecessors.
  llvm::SmallVector<unsigned, 2> Interior;
  unsigned Join = 0;
  bool HasLoop = false;
  /// Its text is not in one piece; see DrainFunction::KeepLayout.
  bool IsScattered = false;
};

struct Chain {
  unsigned Head = 0;
  std::vector<Link> Links;
};

std::vector<CFGBlock> getCFG(const DrainFunction &F);

/// Puts each reachable block on one chain. A chain comes before those that lie
/// inside its links.
std::vector<Chain> findChains(const DrainFunction &F);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_CHAINS_H
