//===- MinCut.cpp - The cheapest cut of a network -------------------------===//

#include "MinCut.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;

void MinCut::addEdge(unsigned From, unsigned To, uint64_t Capacity) {
  Edges.push_back({To, std::exchange(First[From], Edges.size()), Capacity});
  Edges.push_back({From, std::exchange(First[To], Edges.size()), 0});
}

void MinCut::findDistances() {
  Distance.assign(First.size(), None);
  Distance[Sink] = 0;
  std::vector<unsigned> Queue{Sink};
  for (size_t Head = 0; Head != Queue.size(); ++Head)
    for (unsigned I = First[Queue[Head]]; I != None; I = Edges[I].Next)
      if (unsigned From = Edges[I].To;
          Edges[I ^ 1].Spare && Distance[From] == None) {
        Distance[From] = Distance[Queue[Head]] + 1;
        Queue.push_back(From);
      }
}

uint64_t MinCut::push(unsigned Node, uint64_t Most) {
  if (Node == Sink)
    return Most;
  for (unsigned &I = Untried[Node]; I != None; I = Edges[I].Next) {
    Edge &E = Edges[I];
    if (!E.Spare || Distance[E.To] != Distance[Node] - 1)
      continue;
    if (uint64_t Flow = push(E.To, std::min(Most, E.Spare))) {
      E.Spare -= Flow;
      Edges[I ^ 1].Spare += Flow;
      return Flow;
    }
  }
  return 0;
}

BitVector MinCut::solve() {
  for (findDistances(); Distance[Source] != None; findDistances()) {
    Untried = First;
    while (push(Source, Infinite))
      continue;
  }
  BitVector SinkSide(First.size());
  for (auto [Node, Steps] : enumerate(Distance))
    SinkSide[Node] = Steps != None;
  return SinkSide;
}
