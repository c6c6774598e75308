//===- Pressure.cpp - The registers that an order needs -------------------===//

#include "Pressure.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit::drain;

Pressure tilefit::drain::getPeakPressure(const Graph &G,
                                         ArrayRef<unsigned> Order) {
  Pressure LiveBits, PeakBits;
  auto GetHolder = [&](const Value &V) -> unsigned & {
    if (V.Def == NoNode || !G.Nodes[V.Def].carriesTile())
      return LiveBits.Other;
    return V.IsLoaded ? LiveBits.Loaded : LiveBits.Results;
  };

  std::vector<unsigned> UsesLeft;
  UsesLeft.reserve(G.Values.size());
  for (const Value &V : G.Values) {
    UsesLeft.push_back(V.Users.size() + V.LiveOut);
    if (V.Def == NoNode)
      LiveBits.Other += V.Bits;
  }

  bool InDrain = none_of(G.Nodes, [](const Node &N) { return N.isSource(); });
  for (unsigned Index : Order) {
    const Node &N = G.Nodes[Index];
    for (unsigned V : N.Uses)
      if (--UsesLeft[V] == 0)
        GetHolder(G.Values[V]) -= G.Values[V].Bits;
    for (unsigned V : N.Defs)
      if (UsesLeft[V] != 0)
        GetHolder(G.Values[V]) += G.Values[V].Bits;
    LiveBits.MostResults = std::max(LiveBits.MostResults, LiveBits.Results);
    InDrain |= N.isSource();
    if (InDrain && LiveBits.total() > PeakBits.total())
      PeakBits = LiveBits;
  }
  return {divideCeil(PeakBits.Loaded, RegisterBits),
          divideCeil(PeakBits.Results, RegisterBits),
          divideCeil(PeakBits.Other, RegisterBits),
          divideCeil(LiveBits.MostResults, RegisterBits)};
}
