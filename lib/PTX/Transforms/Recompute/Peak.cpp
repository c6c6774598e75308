//===- Peak.cpp - Free registers at one point -----------------------------===//
//
// A value that is live at the peak is either kept there, or computed again
// after it from values that are kept. Values share their roots, so they cannot
// be weighed one at a time: 64 addresses may cost one register, and a single
// one may cost two. Given a price for a register, the best choice is a minimum
// cut. The price rises until enough registers are free.
//
//===----------------------------------------------------------------------===//

#include "Peak.h"
#include "Core/Analysis/Flow.h"
#include "Core/Analysis/MinCut.h"
#include "PTX/Analysis/Eviction.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::recompute;

namespace {

/// Where a value is computed again: in Block, before the op at Place.
struct Site {
  unsigned Block, Place;
  /// The ops that then read the clone.
  SmallVector<unsigned, 2> Users;
};

/// A value that is live at the peak, or that one of those is computed from.
struct Node {
  unsigned Value;
  bool IsLive = false;
  /// For a live one: how many ops lie between its accesses around the peak.
  unsigned Idle = 0;
  /// Empty unless it is live, and need not be.
  SmallVector<Site, 1> Sites;
};

/// An op that might be cloned.
struct Step {
  /// How often its clones would run.
  uint64_t Frequency = 0;
  bool IsPossible = true;
  /// Once all that can be is computed again, it has no user left.
  bool Dies = false;
};

class Peak {
public:
  Peak(Program &P, Snapshot &Now, unsigned Place)
      : P(P), Now(Now), Loops(P.Analyses.getLoops()), Place(Place),
        Block(P.Ops[Now.Order[Place]].Block) {}

  unsigned relieve(unsigned Excess, unsigned MaxPrice);

private:
  using OpSet = DenseSet<unsigned>;

  unsigned getBlock(unsigned At) const { return P.Ops[Now.Order[At]].Block; }
  unsigned getStatement(const Site &S) const;
  const std::vector<bool> &findBlocksAhead(unsigned DefBlock);
  bool isAhead(unsigned V, unsigned User);
  Site hoist(unsigned User, unsigned DefBlock);
  void findSites(Node &N);
  void findSteps();
  void findDeaths();
  OpSet cut(unsigned Price) const;
  bool isEvicted(const Node &N, const OpSet &Cloned) const {
    return !N.Sites.empty() && Cloned.contains(P.Values[N.Value].Def);
  }
  SmallVector<const Node *> select(const OpSet &Cloned, const OpSet &Cheaper,
                                   int &Excess) const;
  void evict(ArrayRef<const Node *> Evicted, const OpSet &Cloned);

  Program &P;
  Snapshot &Now;
  const LoopNest &Loops;
  const unsigned Place, Block;
  /// By value, and by op.
  MapVector<unsigned, Node> Nodes;
  MapVector<unsigned, Step> Steps;
  std::map<unsigned, std::vector<bool>> BlocksAhead;
};

} // namespace

/// A value that is needed again within so few ops is as good as in use.
static constexpr unsigned LeastIdle = 12;
/// Bounds the time for one peak, and the depth of recursion.
static constexpr unsigned MaxSteps = 2048;

unsigned Peak::getStatement(const Site &S) const {
  return S.Place != Now.Blocks[S.Block].End
             ? P.Ops[Now.Order[S.Place]].At
             : P.Analyses.getControlFlow().Blocks[S.Block].End;
}

/// The blocks that control enters after the peak, and before \p DefBlock.
const std::vector<bool> &Peak::findBlocksAhead(unsigned DefBlock) {
  std::vector<bool> &Ahead = BlocksAhead[DefBlock];
  if (Ahead.empty()) {
    Ahead = markReachable(Now.Blocks.size(), Now.Blocks[Block].Succs,
                          [&](unsigned From, auto Visit) {
                            if (From != DefBlock)
                              for_each(Now.Blocks[From].Succs, Visit);
                          });
    Ahead[DefBlock] = false;
  }
  return Ahead;
}

/// Whether the op at \p User reads the \p V that was live at the peak.
bool Peak::isAhead(unsigned V, unsigned User) {
  unsigned Def = P.Values[V].Def, DefBlock = P.Ops[Def].Block;
  if (DefBlock == Block && Now.Places[Def] > Place)
    return false;
  return (getBlock(User) == Block && User > Place) ||
         findBlocksAhead(DefBlock)[getBlock(User)];
}

/// Just before \p User, or ahead of the loops around it that lack the peak.
Site Peak::hoist(unsigned User, unsigned DefBlock) {
  Site S{getBlock(User), User};
  for (unsigned Loop = Loops.getLoop(S.Block);
       Loop != LoopNest::None && !Loops.contains(Loop, Block);
       Loop = Loops.getParent(Loop)) {
    unsigned Before = P.Analyses.getDominators().getIdom(Loop);
    if (Loops.getLoop(Before) != Loops.getParent(Loop) ||
        (Before != Block && !findBlocksAhead(DefBlock)[Before]))
      break;
    const CFGBlock &Range = Now.Blocks[Before];
    bool Branches =
        Range.End != Range.Begin &&
        isTerminator(P.Analyses.getFunction()
                         .Body[P.Ops[Now.Order[Range.End - 1]].Source]);
    if (Before == Block && Range.End - Branches <= Place)
      break;
    S = {Before, Range.End - Branches};
  }
  return S;
}

void Peak::findSites(Node &N) {
  unsigned Def = P.Values[N.Value].Def;
  if (Def == None)
    return;
  constexpr unsigned Far = 256;
  unsigned Since = P.Ops[Def].Block == Block ? Place - Now.Places[Def] : Far,
           Until = Far;
  for (unsigned User : Now.getUsers(N.Value)) {
    if (getBlock(User) == Block && User <= Place)
      Since = Place - User;
    if (!isAhead(N.Value, User))
      continue;
    Site New = hoist(User, P.Ops[Def].Block);
    if (New.Block == Block && New.Place > Place)
      Until = std::min(Until, New.Place - Place);
    // One clone serves a block, or what is on one side of the peak.
    Site *Old = find_if(N.Sites, [&](const Site &S) {
      return S.Block == New.Block && (S.Place > Place) == (New.Place > Place);
    });
    if (Old == N.Sites.end())
      Old = &N.Sites.emplace_back(std::move(New));
    else
      Old->Place = std::min(Old->Place, New.Place);
    Old->Users.push_back(Now.Order[User]);
  }
  N.Idle = Since + Until;
  if (N.Idle < LeastIdle)
    N.Sites.clear();
}

/// Walks up from each value that may leave, to all that it is computed from.
void Peak::findSteps() {
  // The ops that have been seen for a block, with the first and the last site.
  DenseMap<std::pair<unsigned, unsigned>, std::pair<unsigned, unsigned>> Seen;
  for (size_t I = 0, NumLive = Nodes.size(); I != NumLive; ++I)
    for (const Site &S : SmallVector<Site, 1>(Nodes.begin()[I].second.Sites)) {
      unsigned At = getStatement(S);
      for (SmallVector<unsigned> Work{Nodes.begin()[I].first}; !Work.empty();) {
        unsigned V = Work.pop_back_val(), Def = P.Values[V].Def;
        Nodes.try_emplace(V, Node{V});
        if (Def == None)
          continue;
        auto [It, IsNew] = Seen.try_emplace({Def, S.Block}, At, At);
        auto &[First, Last] = It->second;
        if (!IsNew && First <= At && At <= Last)
          continue;
        First = std::min(First, At);
        Last = std::max(Last, At);
        Step &Clone = Steps[Def];
        Clone.Frequency += IsNew ? getFrequency(Loops, S.Block) : 0;
        Clone.IsPossible &= !IsNew || Steps.size() < MaxSteps;
        for (const Use &U : P.Ops[Def].Uses)
          Clone.IsPossible &= P.isAvailable(Def, U, S.Block, At);
        if (Clone.IsPossible)
          for (const Use &U : P.Ops[Def].Uses)
            Work.push_back(U.Value);
      }
    }
}

/// An op that dies is only moved, which may well cost nothing.
void Peak::findDeaths() {
  SmallVector<unsigned> Places;
  for (auto &[Def, Clone] : Steps)
    if (Clone.IsPossible && Now.Places[Def] != None)
      Places.push_back(Now.Places[Def]);
  sort(Places, std::greater());
  for (unsigned At : Places)
    Steps[Now.Order[At]].Dies =
        all_of(P.Ops[Now.Order[At]].Defs, [&](unsigned V) {
          return all_of(Now.getUsers(V), [&](unsigned User) {
            return Steps.lookup(Now.Order[User]).Dies || isAhead(V, User);
          });
        });
}

/// The ops to clone if a register is worth \p Price quarters of an issue slot.
Peak::OpSet Peak::cut(unsigned Price) const {
  constexpr unsigned FirstValue = 2, Scale = 64;
  const unsigned FirstStep = FirstValue + Nodes.size();
  MinCut Graph(FirstStep + Steps.size());
  for (auto [I, Entry] : enumerate(Steps)) {
    const auto &[Def, Clone] = Entry;
    if (!Clone.IsPossible)
      continue;
    const Op &O = P.Ops[Def];
    uint64_t Saved = Clone.Dies ? getFrequency(Loops, O.Block) : 0;
    uint64_t Added = Clone.Frequency - std::min(Saved, Clone.Frequency);
    Graph.addEdge(MinCut::Source, FirstStep + I,
                  1 + *O.Cost * Added * Scale * FullWeight);
    for (const Use &U : O.Uses)
      Graph.addEdge(FirstValue + (Nodes.find(U.Value) - Nodes.begin()),
                    FirstStep + I, MinCut::Infinite);
  }
  for (auto [I, Entry] : enumerate(Nodes)) {
    const Node &N = Entry.second;
    // What stays in any case is free to use.
    if (N.IsLive && N.Sites.empty())
      continue;
    const Value &V = P.Values[N.Value];
    uint64_t Keep = getFrequency(Loops, Block) * Price * V.Weight * Scale;
    if (N.IsLive) {
      // The longer it is idle, the more points gain if it leaves.
      Keep = Keep * N.Idle / (N.Idle + LeastIdle);
      Graph.addEdge(FirstValue + I, MinCut::Sink, MinCut::Infinite);
    }
    const auto *It = V.Def == None ? Steps.end() : Steps.find(V.Def);
    Graph.addEdge(It != Steps.end() && It->second.IsPossible
                      ? FirstStep + (It - Steps.begin())
                      : MinCut::Source,
                  FirstValue + I, Keep);
  }
  BitVector SinkSide = Graph.solve();
  OpSet Cloned;
  for (auto [I, Entry] : enumerate(Steps))
    if (SinkSide[FirstStep + I])
      Cloned.insert(Entry.first);
  return Cloned;
}

/// Of the values that \p Cloned lets leave, as many as \p Excess calls for.
/// Takes off what that frees.
SmallVector<const Node *>
Peak::select(const OpSet &Cloned, const OpSet &Cheaper, int &Excess) const {
  SmallVector<const Node *> Evicted;
  for (const auto &[V, N] : Nodes)
    if (isEvicted(N, Cloned))
      Evicted.push_back(&N);
  sort(Evicted, [&](const Node *A, const Node *B) {
    return std::tuple(isEvicted(*A, Cheaper), A->Idle, A->Value) >
           std::tuple(isEvicted(*B, Cheaper), B->Idle, B->Value);
  });
  DenseSet<unsigned> Seen;
  for (auto [Count, N] : enumerate(Evicted)) {
    if (Excess <= 0 && !isEvicted(*N, Cheaper)) {
      Evicted.truncate(Count);
      break;
    }
    Excess -= int(P.Values[N->Value].Weight);
    for (SmallVector<unsigned> Work{N->Value}; !Work.empty();) {
      unsigned V = Work.pop_back_val(), Def = P.Values[V].Def;
      if (!Seen.insert(V).second)
        continue;
      if (Def != None && Cloned.contains(Def))
        for (const Use &U : P.Ops[Def].Uses)
          Work.push_back(U.Value);
      else if (!Nodes.find(V)->second.IsLive)
        Excess += int(P.Values[V].Weight);
    }
  }
  return Evicted;
}

void Peak::evict(ArrayRef<const Node *> Evicted, const OpSet &Cloned) {
  SmallVector<std::pair<const Site *, unsigned>> Wanted;
  for (const Node *N : Evicted)
    for (const Site &S : N->Sites)
      Wanted.emplace_back(&S, N->Value);
  sort(Wanted, [](auto &A, auto &B) {
    return std::tuple(A.first->Block, A.first->Place, A.second) <
           std::tuple(B.first->Block, B.first->Place, B.second);
  });

  // The clones that later sites may use, and those of one site.
  DenseMap<unsigned, unsigned> Made;
  SmallVector<unsigned> Added;
  const Site *S = nullptr;
  auto Compute = [&](auto &Self, unsigned V) -> unsigned {
    unsigned Def = P.Values[V].Def;
    if (Def == None || !Cloned.contains(Def))
      return V;
    if (!Made.contains(V)) {
      SmallVector<unsigned, 3> Operands;
      for (Use U : SmallVector<Use, 3>(P.Ops[Def].Uses))
        Operands.push_back(Self(Self, U.Value));
      Added.push_back(P.addClone(Def, Operands, S->Block, getStatement(*S)));
      for (auto [Old, New] : zip(P.Ops[Def].Defs, P.Ops[Added.back()].Defs))
        Made[Old] = New;
    }
    return Made[V];
  };
  SmallVector<std::tuple<unsigned, unsigned, unsigned>> Replacements;
  for (auto [Next, V] : Wanted) {
    if (S && (S->Block != Next->Block ||
              (S->Place > Place) != (Next->Place > Place)))
      Made.clear();
    S = Next;
    unsigned New = Compute(Compute, V);
    for (unsigned User : S->Users)
      Replacements.emplace_back(User, V, New);
    std::vector<unsigned> &Ids = P.Blocks[S->Block];
    Ids.insert(S->Place == Now.Blocks[S->Block].End
                   ? Ids.end()
                   : find(Ids, Now.Order[S->Place]),
               Added.begin(), Added.end());
    Added.clear();
  }
  for (auto [User, Old, New] : Replacements)
    P.replaceUses(User, Old, New);
}

unsigned Peak::relieve(unsigned Excess, unsigned MaxPrice) {
  ProgramPoint After{Block, Place + 1};
  std::vector<std::vector<unsigned>> Live = Now.Live->findLive(After);
  for (unsigned V : Live.front())
    if (!Now.IsTransient[V])
      findSites(Nodes[V] = Node{V, /*IsLive=*/true});
  findSteps();
  if (Steps.empty())
    return 0;
  findDeaths();

  OpSet Cheaper, Cloned;
  SmallVector<const Node *> Evicted;
  int Left = int(Excess);
  // The first price buys only what is all but free.
  for (unsigned Price = 1; Left > 0 && Price <= 4 * MaxPrice;
       Price = std::max(Price + 5, std::min(2 * Price, 4 * MaxPrice))) {
    Cheaper = std::exchange(Cloned, cut(Price));
    Left = int(Excess);
    Evicted = select(Cloned, Cheaper, Left);
  }
  if (Left >= int(Excess))
    return 0;
  evict(Evicted, Cloned);
  return Evicted.size();
}

unsigned recompute::relievePeak(Program &P, Snapshot &Now, unsigned Place,
                                unsigned Excess, unsigned MaxPrice) {
  return Peak(P, Now, Place).relieve(Excess, MaxPrice);
}
