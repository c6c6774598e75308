//===- Liveness.cpp - Where each variable is live -------------------------===//

#include "Liveness.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;

void LiveSet::reset(ArrayRef<unsigned> Variables) {
  Live.clear();
  for (unsigned Var : Variables)
    Live.insert(Var);
}

void LiveSet::recede(UsesAndDefs Op,
                     function_ref<void(unsigned, bool)> Changed) {
  for (unsigned Var : Op.Defs)
    if (Live.erase(Var) && Changed)
      Changed(Var, false);
  for (unsigned Var : Op.Uses)
    if (Live.insert(Var).second && Changed)
      Changed(Var, true);
}

std::vector<unsigned> LiveSet::getSorted() const {
  std::vector<unsigned> Sorted(Live.begin(), Live.end());
  sort(Sorted);
  return Sorted;
}

Liveness::Liveness(ArrayRef<CFGBlock> Blocks, unsigned NumVariables,
                   std::function<UsesAndDefs(unsigned)> GetOp)
    : Blocks(Blocks), GetOp(std::move(GetOp)), ReadIn(NumVariables),
      WrittenIn(NumVariables), LastWalk(Blocks.size()) {
  for (auto [Index, Block] : enumerate(Blocks)) {
    auto IsListed = [Index](ArrayRef<unsigned> List) {
      return !List.empty() && List.back() == Index;
    };
    for (unsigned Op : seq(Block.Begin, Block.End)) {
      auto [Uses, Defs] = getOp(Op);
      for (unsigned Var : Uses)
        if (!IsListed(WrittenIn[Var]) && !IsListed(ReadIn[Var]))
          ReadIn[Var].push_back(Index);
      for (unsigned Var : Defs)
        if (!IsListed(WrittenIn[Var]))
          WrittenIn[Var].push_back(Index);
    }
  }
}

bool Liveness::occursIn(unsigned Var, unsigned Block) const {
  return binary_search(ReadIn[Var], Block) ||
         binary_search(WrittenIn[Var], Block);
}

void Liveness::forEachLiveOut(unsigned Var,
                              function_ref<void(unsigned)> Visit) {
  ++Walks;
  for (auto LiveIn = to_vector(ReadIn[Var]); !LiveIn.empty();)
    for (unsigned Pred : Blocks[LiveIn.pop_back_val()].Preds) {
      if (std::exchange(LastWalk[Pred], Walks) == Walks)
        continue;
      Visit(Pred);
      if (!binary_search(WrittenIn[Var], Pred))
        LiveIn.push_back(Pred);
    }
}

std::vector<std::vector<unsigned>>
Liveness::findLive(ArrayRef<ProgramPoint> Points,
                   function_ref<bool(unsigned)> IsFollowed) {
  DenseMap<unsigned, std::vector<unsigned>> LiveOut;
  for (ProgramPoint Point : Points)
    LiveOut.try_emplace(Point.Block);
  for (unsigned Var : seq<unsigned>(ReadIn.size()))
    if (!IsFollowed || IsFollowed(Var))
      forEachLiveOut(Var, [&](unsigned Block) {
        if (auto It = LiveOut.find(Block); It != LiveOut.end())
          It->second.push_back(Var);
      });

  // A block is walked once, however many points it has.
  std::vector<std::vector<unsigned>> Found(Points.size());
  LiveSet Live(ReadIn.size());
  ProgramPoint At{.Block = ~0U};
  for (size_t I : reverse(seq(Points.size()))) {
    if (unsigned Block = Points[I].Block; Block != At.Block) {
      At = {Block, Blocks[Block].End};
      Live.reset(LiveOut[Block]);
    }
    while (At.Op > Points[I].Op)
      Live.recede(getOp(--At.Op));
    Found[I] = Live.getSorted();
  }
  return Found;
}
