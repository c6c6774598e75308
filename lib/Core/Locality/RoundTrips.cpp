//===- RoundTrips.cpp - Generic addresses that need not be ----------------===//

#include "RoundTrips.h"
#include "Provenance.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;

BitVector RoundTrips::solve(unsigned Count) const {
  std::vector<SmallVector<unsigned, 2>> Users(Count);
  for (const Definition &D : Definitions)
    for (unsigned Source : D.Sources)
      Users[Source].push_back(D.Value);

  BitVector Twins(Count);
  SmallVector<unsigned> Worklist;
  auto Propagate = [&](bool HasTwin) {
    while (!Worklist.empty())
      if (unsigned Value = Worklist.pop_back_val(); Twins[Value] != HasTwin) {
        Twins[Value] = HasTwin;
        append_range(Worklist, Users[Value]);
      }
  };

  // First all that a conversion reaches, which tells a sum's address from its
  // offset. Then away with all that anything else reaches.
  for (const Definition &D : Definitions)
    if (D.What == Kind::Conversion)
      Worklist.push_back(D.Value);
  Propagate(true);
  for (const Definition &D : Definitions) {
    size_t Reached = count_if(D.Sources, [&](unsigned V) { return Twins[V]; });
    if (D.What == Kind::Other ||
        Reached != (D.What == Kind::Sum ? 1 : D.Sources.size()))
      Worklist.push_back(D.Value);
  }
  Propagate(false);
  return Twins;
}

bool RoundTrips::commutes(ValueOp Op, uint64_t Mask) {
  return ((Op == ValueOp::And ? ~Mask : Mask) & locality::RankMask) == 0;
}

Finding RoundTrips::describeFold() {
  return {Finding::Kind::Rewritten, "cvta-folded",
          "a shared address no longer goes to a generic one and back", ""};
}
