//===- Shuffle.cpp - A scheduler that takes every liberty -----------------===//
//
// The real scheduler uses little of the freedom that the graph leaves it, so it
// would hide a missing edge. This one, linked in its place, picks a random
// legal order in which whole kinds of nodes go as early or as late as they can.
//
//===----------------------------------------------------------------------===//

#include "Core/Schedule/Pressure.h"
#include "Core/Schedule/Scheduler.h"
#include "llvm/ADT/STLExtras.h"
#include <cstdlib>
#include <queue>
#include <random>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

Schedule drain::schedule(const Graph &G, const Strategy &How) {
  size_t Seed = G.Nodes.size() + G.Values.size();
  StringRef(std::getenv("SHUFFLE_SEED")).getAsInteger(10, Seed);
  std::mt19937 Random(Seed);
  SmallVector<unsigned> Urgency(unsigned(Node::Kind::Ordered) + 1);
  for (unsigned &OfKind : Urgency)
    OfKind = Random() % 4;

  std::priority_queue<std::tuple<unsigned, unsigned, unsigned>> Ready;
  auto MakeReady = [&](unsigned N) {
    Ready.emplace(Urgency[unsigned(G.Nodes[N].What)], Random(), N);
  };
  std::vector<size_t> PredsLeft;
  for (auto [Index, N] : enumerate(G.Nodes))
    if (PredsLeft.emplace_back(N.Preds.size()) == 0)
      MakeReady(Index);

  Schedule Result;
  while (!Ready.empty()) {
    unsigned N = std::get<2>(Ready.top());
    Ready.pop();
    Result.Items.push_back({.First = N, .Count = 1});
    if (G.Nodes[N].is(Node::Kind::TensorLoad))
      Result.Items.push_back({Schedule::Item::Kind::Wait});
    for (unsigned Succ : G.Nodes[N].Succs)
      if (--PredsLeft[Succ] == 0)
        MakeReady(Succ);
  }
  return Result;
}

/// Any new order is a gain.
Pressure drain::getPeakPressure(const Graph &G, ArrayRef<unsigned> Order) {
  return {.Other = is_sorted(Order) ? 1000U : 0U};
}
