//===- Lanes.cpp - Registers that a vector load strands -------------------===//

#include "Lanes.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

BitVector drain::findStrandingLoads(const Graph &G, ArrayRef<unsigned> Order,
                                    unsigned Spare) {
  // By value: the barriers before its last use.
  std::vector<unsigned> Death(G.Values.size());
  unsigned Barriers = 0;
  for (unsigned N : Order) {
    Barriers += G.Nodes[N].is(Node::Kind::Barrier);
    for (unsigned V : concat<const unsigned>(G.Nodes[N].Uses, G.Nodes[N].Defs))
      Death[V] = Barriers;
  }

  BitVector Loads(G.Nodes.size());
  unsigned Stranded = 0;
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (!N.is(Node::Kind::Load) || N.Origin->Ops.size() != 1 ||
        any_of(N.Defs, [&](unsigned V) {
          return G.Values[V].Bits != RegisterBits || G.Values[V].LiveOut;
        }))
      continue;
    unsigned Last = 0;
    for (unsigned V : N.Defs)
      Last = std::max(Last, Death[V]);
    unsigned Early = count_if(N.Defs, [&](unsigned V) {
      return Death[V] != Last && !G.Values[V].Users.empty();
    });
    Loads[Index] = Early != 0;
    Stranded += Early;
  }
  if (Stranded <= std::max(Spare, MinChunkWidth))
    Loads.reset();
  return Loads;
}
