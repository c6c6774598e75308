//===- Fusion.h - Keep ptxas's fused multiply-adds as they were -*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_FUSION_H
#define TILEFIT_LIB_CORE_SCHEDULE_FUSION_H

#include "FusionLinks.h"
#include "Scheduler.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::drain {

/// Where the links of a function begin and end in one run's graph.
class FusionKeeper {
public:
  FusionKeeper(const DrainFunction &F, const Run &R, const Graph &G,
               llvm::ArrayRef<FusionLink> Links);

  /// Removes the fences that would make \p Order round unlike the original
  /// order. Returns false if it may still do so.
  bool keepFusion(Schedule &Order) const;

  /// Whether a product may pass through \p Node on its way to a sum.
  bool handsOn(unsigned Node) const;

private:
  /// The nodes that may end what ptxas takes for a block.
  llvm::BitVector Divides;
  std::vector<unsigned> OldArms;
  /// Nodes, or NoNode for the code before the run and the code after it.
  std::vector<std::pair<unsigned, unsigned>> Spans;
};

/// Whether \p R has, or feeds, arithmetic that the backend may rearrange.
bool feedsRelaxedOp(const DrainFunction &F, const Run &R);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_FUSION_H
