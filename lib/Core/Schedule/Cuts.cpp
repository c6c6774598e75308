//===- Cuts.cpp - How much of the ready work to do now --------------------===//

#include "Cuts.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit::drain;

BitVector CutFinder::find(ArrayRef<unsigned> Nodes, ArrayRef<unsigned> UsesLeft,
                          bool OfTile) {
  auto GetCost = [&](unsigned V) -> int {
    const Value &Val = G.Values[V];
    if (!OfTile)
      return Val.Bits;
    // A half register is no gain until it is packed.
    bool Counts = Val.Def != NoNode && G.Nodes[Val.Def].carriesTile();
    return Counts ? alignTo(Val.Bits, RegisterBits) : 0;
  };

  ++Search;
  auto GetTouch = [&](unsigned V, unsigned At) -> Touch & {
    if (Touches[V].Search != Search)
      Touches[V] = {Search, At, UsesLeft[V]};
    return Touches[V];
  };

  IntEqClasses Groups(Nodes.size());
  SmallVector<int, 64> Growth(Nodes.size());
  for (auto [At, N] : enumerate(Nodes)) {
    for (unsigned V : G.Nodes[N].Uses) {
      int Cost = GetCost(V);
      if (Cost == 0)
        continue;
      Touch &T = GetTouch(V, At);
      Groups.join(At, T.First);
      Growth[At] -= --T.Left == 0 ? Cost : 0;
    }
    for (unsigned V : G.Nodes[N].Defs) {
      GetTouch(V, At);
      Growth[At] += UsesLeft[V] != 0 ? GetCost(V) : 0;
    }
  }

  struct Prefix {
    int Growth = 0, BestGrowth = 0;
    size_t BestEnd = 0;
  };
  Groups.compress();
  SmallVector<Prefix, 32> Prefixes(Groups.getNumClasses());
  for (size_t At : seq(Nodes.size())) {
    Prefix &P = Prefixes[Groups[At]];
    P.Growth += Growth[At];
    if (P.Growth < P.BestGrowth)
      P = {P.Growth, P.Growth, At + 1};
  }
  BitVector Chosen(Nodes.size());
  for (size_t At : seq(Nodes.size()))
    Chosen[At] = At < Prefixes[Groups[At]].BestEnd;
  return Chosen;
}
