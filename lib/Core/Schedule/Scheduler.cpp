//===- Scheduler.cpp - Order each chunk with its consumers ----------------===//
//
// The schedule pulls and pushes. Stores and anchors, in their original order,
// pull in what they need, so loads, biases and addresses come as late as they
// can. When that reaches a source, a window of chunks is loaded and then pushed
// on: every store that can now go goes, and of the arithmetic that can now go,
// as much as leaves the fewest registers live.
//
//     ld a[0..127]                  ld a[0..63];   wait
//     wait                          h[0..31] = cvt a[0..63];    st h[0..31]
//     h[0..63] = cvt a        =>    fence
//     st h[0..63]                   ld a[64..127]; wait
//                                   h[32..63] = cvt a[64..127]; st h[32..63]
//
// A node is placed only after all its predecessors, which is all that
// correctness asks of this file.
//
//===----------------------------------------------------------------------===//

#include "Scheduler.h"
#include "Cuts.h"
#include "Rules.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

class Scheduler {
public:
  Scheduler(const Graph &G, const Strategy &How);
  Schedule run();

private:
  /// Sources and anchors are placed only when something pulls them. Other nodes
  /// may also be pushed.
  bool isGate(unsigned N) const {
    return G.Nodes[N].isSource() || G.Nodes[N].isAnchor();
  }
  bool isRoot(unsigned N) const {
    return G.Nodes[N].isAnchor() || G.Nodes[N].is(Node::Kind::Store);
  }
  bool isProduct(unsigned N) const {
    return hasAny(G.Nodes[N].Fusion, FusionRole::Product);
  }
  /// The nodes that are placed together with \p N.
  iota_range<unsigned> getChunk(unsigned N) const {
    const Node &Slice = G.Nodes[N];
    if (Slice.NumSlices == 1)
      return seq(N, N + 1);
    unsigned Count =
        std::clamp(How.ChunkWidth / Slice.Width, 1U, Slice.NumSlices);
    unsigned First = N - Slice.Slice % Count;
    return seq(First, First + Count);
  }
  unsigned getChunkWidth(unsigned N) const;
  bool canLoad(unsigned Source) const;

  template <typename Fn>
  void walk(unsigned Start, const BitVector &Done, Fn Visit) const;
  void rankSources();
  void place(unsigned N);
  void open(unsigned Gate);
  void pull(unsigned N);

  void placePrologue();
  void loadWindow(unsigned First);
  unsigned findPartner(size_t WindowStart) const;
  void push();

  const Graph &G;
  Strategy How;
  CutFinder Cuts;
  Schedule Result;
  BitVector Placed;
  std::vector<unsigned> UsesLeft;
  /// For each node, the predecessors that are or still need an unplaced gate.
  std::vector<unsigned> Blockers;
  /// The nodes that have lost their last blocker since the last push.
  std::vector<unsigned> Ready;
  /// The chunks in the order in which the roots will ask for them.
  std::vector<unsigned> Wanted;
  size_t NextWanted = 0;
};

} // namespace

Scheduler::Scheduler(const Graph &G, const Strategy &How)
    : G(G), How(How), Cuts(G), Placed(G.Nodes.size()),
      Blockers(G.Nodes.size()) {
  Result.Items.reserve(G.Nodes.size());
  UsesLeft.reserve(G.Values.size());
  for (const Value &V : G.Values)
    UsesLeft.push_back(V.Users.size() + V.LiveOut);
  for (auto [Index, N] : enumerate(G.Nodes)) {
    Blockers[Index] =
        count_if(N.Preds, [&](unsigned P) { return isGate(P) || Blockers[P]; });
    if (!Blockers[Index] && !isGate(Index))
      Ready.push_back(Index);
  }
}

unsigned Scheduler::getChunkWidth(unsigned N) const {
  return getChunk(N).size() * G.Nodes[N].Width;
}

/// Whether a chunk can be loaded without passing another gate.
bool Scheduler::canLoad(unsigned Source) const {
  return none_of(getChunk(Source),
                 [&](unsigned N) { return Placed[N] || Blockers[N]; });
}

/// Visits \p Start and its ancestors that are not Done, each after all its
/// predecessors. \p Visit has to mark the node's whole chunk Done.
template <typename Fn>
void Scheduler::walk(unsigned Start, const BitVector &Done, Fn Visit) const {
  if (Done[Start])
    return;
  struct Task {
    unsigned Node;
    bool Expanded;
  };
  SmallVector<Task, 32> Stack = {{Start, false}};
  SmallVector<unsigned, 16> Inputs;
  auto Need = [&](unsigned N) {
    if (!Done[N])
      Inputs.push_back(N);
  };
  while (!Stack.empty()) {
    auto [N, Expanded] = Stack.pop_back_val();
    if (Done[N])
      continue;
    if (Expanded) {
      Visit(N);
      continue;
    }
    Stack.push_back({N, true});
    // Products go last, so that nothing comes between them and their sum.
    Inputs.clear();
    for (unsigned Slice : getChunk(N)) {
      for (unsigned Pred : G.Nodes[Slice].Preds) {
        if (Done[Pred] || !isProduct(Pred)) {
          Need(Pred);
          continue;
        }
        Stack.push_back({Pred, true});
        for_each(G.Nodes[Pred].Preds, Need);
      }
    }
    // The tile goes first: what else the node needs would only wait for it.
    for (bool OfTile : {false, true})
      for (unsigned Input : reverse(Inputs))
        if (G.Nodes[Input].carriesTile() == OfTile)
          Stack.push_back({Input, false});
  }
}

void Scheduler::rankSources() {
  BitVector Seen(G.Nodes.size());
  auto Note = [&](unsigned N) {
    for (unsigned Slice : getChunk(N))
      Seen.set(Slice);
    if (G.Nodes[N].isSource())
      Wanted.push_back(N);
  };
  if (How.Stream)
    for (unsigned N : seq<unsigned>(G.Nodes.size()))
      if (isRoot(N))
        walk(N, Seen, Note);
  for (unsigned N : seq<unsigned>(G.Nodes.size()))
    if (G.Nodes[N].isSource())
      walk(N, Seen, Note);
}

void Scheduler::place(unsigned N) {
  auto Chunk = getChunk(N);
  Result.Items.push_back(
      {.First = *Chunk.begin(), .Count = unsigned(Chunk.size())});
  for (unsigned Slice : Chunk) {
    assert(
        all_of(G.Nodes[Slice].Preds, [&](unsigned P) { return Placed[P]; }) &&
        !Placed[Slice] && "the order would be illegal");
    Placed.set(Slice);
    for (unsigned V : G.Nodes[Slice].Uses)
      --UsesLeft[V];
  }
}

/// Makes ready whatever had only the placed chunk of \p Gate in its way.
void Scheduler::open(unsigned Gate) {
  for (auto Work = to_vector<16>(getChunk(Gate)); !Work.empty();) {
    for (unsigned Succ : G.Nodes[Work.pop_back_val()].Succs) {
      if (--Blockers[Succ] == 0 && !isGate(Succ)) {
        Ready.push_back(Succ);
        Work.push_back(Succ);
      }
    }
  }
}

/// Places \p N and all that it needs. The calls back into here are for nodes
/// without blockers, which reach no gate, so they nest no further.
void Scheduler::pull(unsigned N) {
  walk(N, Placed, [&](unsigned Next) {
    if (G.Nodes[Next].isSource()) {
      while (Next != NoNode) {
        size_t Start = Result.Items.size();
        loadWindow(Next);
        Next = findPartner(Start);
      }
      return;
    }
    place(Next);
    if (G.Nodes[Next].isAnchor()) {
      open(Next);
      push();
    }
  });
}

void Scheduler::loadWindow(unsigned First) {
  SmallVector<unsigned> InFlight;
  unsigned Width = 0;
  ++Result.NumWindows;
  for (unsigned Source = First;;) {
    for (unsigned Slice : getChunk(Source))
      for (unsigned Pred : G.Nodes[Slice].Preds)
        pull(Pred);
    place(Source);
    Width += getChunkWidth(Source);
    if (G.Nodes[Source].is(Node::Kind::TensorLoad))
      InFlight.push_back(Source);
    else
      open(Source);

    while (NextWanted != Wanted.size() && Placed[Wanted[NextWanted]])
      ++NextWanted;
    if (NextWanted == Wanted.size())
      break;
    Source = Wanted[NextWanted];
    if (!canLoad(Source) || Width + getChunkWidth(Source) > How.Window)
      break;
  }

  // Waiting at once covers every consumer and every release that follows.
  if (!InFlight.empty() && isEnforced("wait-after-load"))
    Result.Items.push_back({Schedule::Item::Kind::Wait});
  for (unsigned Source : InFlight)
    open(Source);
  push();
  if (How.Fence)
    Result.Items.push_back({Schedule::Item::Kind::Fence});
}

/// Two halves of a tile may share their biases. Finds a chunk that would free
/// more of what the last window left live than its own result would hold.
unsigned Scheduler::findPartner(size_t WindowStart) const {
  SmallMapVector<unsigned, unsigned, 4> FreedBits;
  for (const Schedule::Item &I : drop_begin(Result.Items, WindowStart)) {
    if (I.Count == 0 || G.Nodes[I.First].carriesTile())
      continue;
    for (unsigned V : G.Nodes[I.First].Defs) {
      if (UsesLeft[V] != 1)
        continue;
      for (unsigned User : G.Values[V].Users)
        if (!Placed[User] && G.Nodes[User].carriesTile())
          FreedBits[*getChunk(G.Nodes[User].Source).begin()] +=
              G.Values[V].Bits;
    }
  }
  for (auto [Source, Bits] : FreedBits)
    if (2 * Bits > getChunkWidth(Source) * RegisterBits && canLoad(Source))
      return Source;
  return NoNode;
}

void Scheduler::push() {
  if (Ready.empty())
    return;
  std::vector<unsigned> Nodes = std::exchange(Ready, {});
  sort(Nodes);
  if (How.Stream)
    for (unsigned N : Nodes)
      if (G.Nodes[N].is(Node::Kind::Store))
        pull(N);

  erase_if(Nodes, [&](unsigned N) {
    return Placed[N] || !G.Nodes[N].carriesTile() ||
           !G.Nodes[N].is(Node::Kind::Pure);
  });
  BitVector Chosen = Cuts.find(Nodes, UsesLeft, /*OfTile=*/true);
  auto IsChosen = [&](unsigned N) {
    auto It = lower_bound(Nodes, N);
    return It != Nodes.end() && *It == N && Chosen[It - Nodes.begin()];
  };
  auto IsSum = [&](unsigned N) {
    return hasAny(G.Nodes[N].Fusion, FusionRole::Sum);
  };
  // Pulling from the ends finishes one element before it begins the next. A
  // product waits for its sum.
  for (unsigned At : Chosen.set_bits()) {
    ArrayRef<unsigned> Succs = G.Nodes[Nodes[At]].Succs;
    if (none_of(Succs, IsChosen) &&
        !(isProduct(Nodes[At]) && any_of(Succs, IsSum)))
      pull(Nodes[At]);
  }
}

/// Keeps the code before the first source as it is, but for what only later
/// code needs and is cheaper to compute there.
void Scheduler::placePrologue() {
  unsigned End = find_if(G.Nodes, [](const Node &N) { return N.isSource(); }) -
                 G.Nodes.begin();
  if (End == G.Nodes.size())
    return;
  BitVector Stays(End);
  auto AddAncestors = [&] {
    for (unsigned N : reverse(seq(End)))
      if (Stays[N] || isRoot(N) || G.Nodes[N].Succs.empty()) {
        Stays.set(N);
        for (unsigned Pred : G.Nodes[N].Preds)
          Stays.set(Pred);
      }
  };
  AddAncestors();

  // The cut is weighed as if all that must stay had been placed.
  std::vector<unsigned> Rest, Left = UsesLeft;
  for (unsigned N : seq(End)) {
    if (!Stays[N])
      Rest.push_back(N);
    else
      for (unsigned V : G.Nodes[N].Uses)
        --Left[V];
  }
  BitVector Chosen = Cuts.find(Rest, Left, /*OfTile=*/false);
  for (unsigned At : Chosen.set_bits())
    Stays.set(Rest[At]);
  AddAncestors();

  for (unsigned N : Stays.set_bits()) {
    place(N);
    if (isGate(N))
      open(N);
  }
}

Schedule Scheduler::run() {
  rankSources();
  placePrologue();
  SmallVector<unsigned> Sources;
  for (auto [Index, N] : enumerate(G.Nodes)) {
    if (N.isSource() && !How.Stream)
      Sources.push_back(Index);
    if (!isRoot(Index))
      continue;
    if (!N.is(Node::Kind::Guard) && !N.is(Node::Kind::Wait))
      for (unsigned Source : std::exchange(Sources, {}))
        pull(Source);
    pull(Index);
  }
  // With no window to push them on, elements are pulled through to their ends.
  for (unsigned N : seq<unsigned>(G.Nodes.size()))
    if (!Wanted.empty() || G.Nodes[N].Succs.empty())
      pull(N);
  return std::move(Result);
}

Schedule drain::schedule(const Graph &G, const Strategy &How) {
  return Scheduler(G, How).run();
}
