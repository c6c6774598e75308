//===- ReachingDefs.cpp - SSA form for PTX registers ----------------------===//

#include "ReachingDefs.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;
using namespace tilefit::ptx;

ReachingDefs::ReachingDefs(const Function &F)
    : CFG(F), Tree(CFG.Blocks.size()) {
  buildTree();
  collectWrites(F);
}

void ReachingDefs::collectWrites(const Function &F) {
  std::vector<std::pair<unsigned, unsigned>> Found;
  Found.reserve(F.Registers.size());
  Infos.reserve(F.Body.size());
  FirstWrite.resize(F.Registers.size() + 1);
  for (auto [Index, S] : enumerate(F.Body))
    forEachDef(S, Infos.emplace_back(describe(S)),
               [&](const Symbol &Reg, bool) {
                 Found.emplace_back(Reg.Index, Index);
                 ++FirstWrite[Reg.Index];
               });
  // A counting sort by register.
  std::partial_sum(FirstWrite.begin(), FirstWrite.end(), FirstWrite.begin());
  Writes.resize(Found.size());
  for (auto [Reg, Index] : reverse(Found))
    Writes[--FirstWrite[Reg]] = Index;
}

static std::vector<unsigned> getPostOrder(const ControlFlow &CFG) {
  std::vector<unsigned> Order;
  std::vector<bool> Seen(CFG.Blocks.size());
  SmallVector<std::pair<unsigned, unsigned>> Stack{{0, 0}};
  while (!Stack.empty()) {
    auto &[Block, Next] = Stack.back();
    ArrayRef<unsigned> Succs = CFG.Blocks[Block].Succs;
    if (Next == Succs.size()) {
      Order.push_back(Stack.pop_back_val().first);
    } else if (unsigned Succ = Succs[Next++]; !Seen[Succ]) {
      Seen[Succ] = true;
      Stack.emplace_back(Succ, 0);
    }
  }
  return Order;
}

/// Cooper, Harvey and Kennedy's algorithm. LLVM's own needs blocks that are
/// objects with a parent.
void ReachingDefs::buildTree() {
  std::vector<unsigned> Order = getPostOrder(CFG), Rank(Tree.size());
  for (auto [I, Block] : enumerate(Order))
    Rank[Block] = I;
  auto Inner = ArrayRef(Order).drop_back();

  Tree[0].Idom = 0;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Block : reverse(Inner)) {
      unsigned Idom = None;
      // Backwards, so that a chain of branches to one exit is climbed once.
      for (unsigned Pred : reverse(CFG.Blocks[Block].Preds)) {
        if (!isReachable(Pred))
          continue;
        Idom = Idom == None ? Pred : Idom;
        while (Idom != Pred) {
          unsigned &Lower = Rank[Idom] < Rank[Pred] ? Idom : Pred;
          Lower = Tree[Lower].Idom;
        }
      }
      Changed |= std::exchange(Tree[Block].Idom, Idom) != Idom;
    }

  std::vector<unsigned> Size(Tree.size(), 1);
  for (unsigned Block : Inner)
    Size[Tree[Block].Idom] += Size[Block];
  for (unsigned Block : reverse(Inner)) {
    TreeNode &Parent = Tree[Tree[Block].Idom];
    Tree[Block].First = Tree[Block].Last = Parent.Last + 1;
    Parent.Last += Size[Block];
  }

  for (unsigned Block : Inner)
    for (unsigned Up : CFG.Blocks[Block].Preds)
      for (; isReachable(Up) && Up != Tree[Block].Idom; Up = Tree[Up].Idom) {
        auto &Frontier = Tree[Up].Frontier;
        if (!Frontier.empty() && Frontier.back() == Block)
          break;
        Frontier.push_back(Block);
      }
}

ArrayRef<ReachingDefs::Source> ReachingDefs::getSources(const Symbol &Reg) {
  std::vector<Source> &Sources = SourcesOf[&Reg];
  if (!Sources.empty())
    return Sources;
  DenseMap<unsigned, unsigned> Positions;
  auto Add = [&](unsigned Block, bool HasPhi) {
    auto [It, IsNew] = Positions.try_emplace(Block, Sources.size());
    if (IsNew)
      Sources.push_back({Block, false});
    Sources[It->second].HasPhi |= HasPhi;
  };
  Add(0, false);
  for (unsigned Write : getWrites(Reg))
    if (unsigned Block = CFG.getBlockOf(Write); isReachable(Block))
      Add(Block, false);
  for (unsigned I = 0; I != Sources.size(); ++I)
    for (unsigned Block : Tree[Sources[I].Block].Frontier)
      Add(Block, true);

  sort(Sources, [&](const Source &A, const Source &B) {
    return Tree[A.Block].First < Tree[B.Block].First;
  });
  for (unsigned I = 1; I != Sources.size(); ++I) {
    unsigned Parent = I - 1;
    while (!dominates(Sources[Parent].Block, Sources[I].Block))
      Parent = Sources[Parent].Parent;
    Sources[I].Parent = Parent;
  }
  return Sources;
}

ReachingDefs::Def ReachingDefs::find(const Symbol &Reg, unsigned Block,
                                     unsigned Index) {
  // A result that no statement mentions has no index.
  if (Reg.Index == Symbol::None || getWrites(Reg).empty())
    return {};
  ArrayRef<unsigned> Own = getWrites(Reg);
  auto FindWrite = [&](unsigned In, unsigned Before) -> std::optional<Def> {
    const unsigned *After = lower_bound(Own, Before);
    if (After == Own.begin() || After[-1] < CFG.Blocks[In].Begin)
      return std::nullopt;
    return Def{Def::Kind::Statement, After[-1]};
  };
  if (std::optional<Def> Near = FindWrite(Block, Index))
    return *Near;
  if (!isReachable(Block))
    return {};
  // Compilers write most registers once.
  if (unsigned Home = CFG.getBlockOf(Own[0]);
      Own.size() == 1 && Home != Block && isReachable(Home) &&
      dominates(Home, Block))
    return {Def::Kind::Statement, Own[0]};

  ArrayRef<Source> Sources = getSources(Reg);
  unsigned I =
      partition_point(Sources,
                      [&](const Source &S) {
                        return Tree[S.Block].First <= Tree[Block].First;
                      }) -
      Sources.begin() - 1;
  for (; I != None; I = Sources[I].Parent) {
    const Source &S = Sources[I];
    if (!dominates(S.Block, Block))
      continue;
    if (S.Block != Block)
      if (std::optional<Def> Far = FindWrite(S.Block, CFG.Blocks[S.Block].End))
        return *Far;
    if (S.HasPhi)
      return {Def::Kind::Phi, S.Block};
  }
  return {};
}
