//===- ReachingDefs.cpp - SSA form for PTX registers ----------------------===//

#include "ReachingDefs.h"
#include "llvm/ADT/STLExtras.h"
#include <numeric>

using namespace llvm;
using namespace tilefit::ptx;

ReachingDefs::ReachingDefs(const Function &F, ArrayRef<InstructionInfo> Infos,
                           const ControlFlow &CFG, const DominatorTree &Tree)
    : CFG(CFG), Tree(Tree), Frontiers(Tree.findFrontiers(CFG.Blocks)) {
  std::vector<std::pair<unsigned, unsigned>> Found;
  Found.reserve(F.Registers.size());
  FirstWrite.resize(F.Registers.size() + 1);
  for (auto [Index, S] : enumerate(F.Body))
    forEachDef(S, Infos[Index], [&](const Symbol &Reg, bool) {
      Found.emplace_back(Reg.Index, Index);
      ++FirstWrite[Reg.Index];
    });
  // A counting sort by register.
  std::partial_sum(FirstWrite.begin(), FirstWrite.end(), FirstWrite.begin());
  Writes.resize(Found.size());
  for (auto [Reg, Index] : reverse(Found))
    Writes[--FirstWrite[Reg]] = Index;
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
    if (unsigned Block = CFG.getBlockOf(Write); Tree.isReachable(Block))
      Add(Block, false);
  for (unsigned I = 0; I != Sources.size(); ++I)
    for (unsigned Block : Frontiers[Sources[I].Block])
      Add(Block, true);

  sort(Sources, [&](const Source &A, const Source &B) {
    return Tree.getPreorderNumber(A.Block) < Tree.getPreorderNumber(B.Block);
  });
  for (unsigned I = 1; I != Sources.size(); ++I) {
    unsigned Parent = I - 1;
    while (!Tree.dominates(Sources[Parent].Block, Sources[I].Block))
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
  if (!Tree.isReachable(Block))
    return {};
  // Compilers write most registers once.
  if (Own.size() == 1)
    if (unsigned Home = CFG.getBlockOf(Own[0]);
        Home != Block && Tree.isReachable(Home) && Tree.dominates(Home, Block))
      return {Def::Kind::Statement, Own[0]};

  ArrayRef<Source> Sources = getSources(Reg);
  unsigned I = partition_point(Sources,
                               [&](const Source &S) {
                                 return Tree.getPreorderNumber(S.Block) <=
                                        Tree.getPreorderNumber(Block);
                               }) -
               Sources.begin() - 1;
  for (; I != None; I = Sources[I].Parent) {
    const Source &S = Sources[I];
    if (!Tree.dominates(S.Block, Block))
      continue;
    if (S.Block != Block)
      if (std::optional<Def> Far = FindWrite(S.Block, CFG.Blocks[S.Block].End))
        return *Far;
    if (S.HasPhi)
      return {Def::Kind::Phi, S.Block};
  }
  return {};
}
