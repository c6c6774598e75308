//===- Taper.cpp - Windows as wide as the free registers allow ------------===//

#include "Taper.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

struct Window {
  /// The registers that it loads, and the most that are live at either end.
  unsigned Loaded = 0, Live = 0;
};

} // namespace

/// One for each fence.
static std::vector<Window> measureWindows(const Graph &G,
                                          const Schedule &Order) {
  unsigned LiveBits = 0;
  std::vector<unsigned> UsesLeft;
  for (const Value &V : G.Values) {
    UsesLeft.push_back(V.Users.size() + V.LiveOut);
    LiveBits += V.Def == NoNode ? V.Bits : 0;
  }
  std::vector<Window> Windows;
  Window Open;
  for (const Schedule::Item &I : Order.Items) {
    for (const Node &N : ArrayRef(G.Nodes).slice(I.First, I.Count)) {
      if (N.isSource() && !Open.Loaded)
        Open.Live = LiveBits / RegisterBits;
      Open.Loaded += N.isSource() ? N.Width : 0;
      for (unsigned V : N.Uses)
        LiveBits -= --UsesLeft[V] == 0 ? G.Values[V].Bits : 0;
      for (unsigned V : N.Defs)
        LiveBits += UsesLeft[V] != 0 ? G.Values[V].Bits : 0;
    }
    if (I.What == Schedule::Item::Kind::Fence) {
      Open.Live = std::max(Open.Live, LiveBits / RegisterBits);
      Windows.push_back(std::exchange(Open, {}));
    }
  }
  return Windows;
}

void drain::mergeWindows(const Graph &G, Schedule &Order, unsigned Limit) {
  std::vector<Window> Windows = measureWindows(G, Order);
  unsigned Next = 0;
  for (const Schedule::Item &I : std::exchange(Order.Items, {})) {
    if (I.What == Schedule::Item::Kind::Fence && ++Next != Windows.size()) {
      Window Both{Windows[Next - 1].Loaded + Windows[Next].Loaded,
                  std::max(Windows[Next - 1].Live, Windows[Next].Live)};
      // Half a window is spare for ptxas, which wants aligned groups.
      if (Both.Live + Both.Loaded * 3 / 2 <= Limit) {
        Windows[Next] = Both;
        --Order.NumWindows;
        continue;
      }
    }
    Order.Items.push_back(I);
  }
}
