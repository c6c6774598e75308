//===- MinCutTest.cpp - Minimum cuts against brute force ------------------===//

#include "Core/Analysis/MinCut.h"
#include "gtest/gtest.h"
#include <random>

using namespace tilefit;

namespace {

struct Edge {
  unsigned From, To;
  uint64_t Capacity;
};

} // namespace

/// \p SinkSide has a bit for each node.
static uint64_t getPrice(const std::vector<Edge> &Edges, unsigned SinkSide) {
  uint64_t Price = 0;
  for (auto [From, To, Capacity] : Edges)
    if (!(SinkSide >> From & 1) && SinkSide >> To & 1)
      Price = std::min(Price + Capacity, MinCut::Infinite);
  return Price;
}

TEST(MinCut, FindsTheSmallestSideOfTheCheapestCuts) {
  for (unsigned Round = 0; Round != 2000; ++Round) {
    std::mt19937 Random(Round);
    unsigned NumNodes = 2 + Random() % 8;
    std::vector<Edge> Edges(Random() % 30);
    MinCut Graph(NumNodes);
    for (auto &[From, To, Capacity] : Edges) {
      From = Random() % NumNodes;
      To = Random() % NumNodes;
      // The cut around the source stays finite. Small prices give many ties.
      Capacity = From != MinCut::Source && Random() % 5 == 0 ? MinCut::Infinite
                                                             : Random() % 4;
      Graph.addEdge(From, To, Capacity);
    }

    // The cheapest cuts are closed under intersection.
    uint64_t Least = MinCut::Infinite;
    unsigned Expected = 0;
    for (unsigned Side = 1 << MinCut::Sink; Side < 1U << NumNodes; Side += 4) {
      uint64_t Price = getPrice(Edges, Side);
      if (Price <= Least)
        Expected =
            std::exchange(Least, Price) == Price ? Expected & Side : Side;
    }
    unsigned Found = 0;
    for (llvm::BitVector Side = Graph.solve(); unsigned Node : Side.set_bits())
      Found |= 1 << Node;
    ASSERT_EQ(Found, Expected) << "round " << Round;
  }
}
