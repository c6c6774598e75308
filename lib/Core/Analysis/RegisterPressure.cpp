//===- RegisterPressure.cpp - Registers in use, and on offer --------------===//

#include "RegisterPressure.h"
#include "Core/Target/Registers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;

RegisterPressure &RegisterPressure::operator+=(const RegisterPressure &Other) {
  General += Other.General;
  Uniform += Other.Uniform;
  Predicates += Other.Predicates;
  return *this;
}

RegisterPressure &RegisterPressure::operator-=(const RegisterPressure &Other) {
  General -= Other.General;
  Uniform -= Other.Uniform;
  Predicates -= Other.Predicates;
  return *this;
}

std::vector<RegisterPressure>
tilefit::trackPressure(Liveness &Live, ArrayRef<RegisterPressure> Weights) {
  ArrayRef<CFGBlock> Blocks = Live.getBlocks();
  // A variable that only passes through a block is counted, not listed, which
  // keeps memory linear in the size of the function.
  std::vector<RegisterPressure> AtEnd(Blocks.size());
  std::vector<std::vector<unsigned>> LiveOut(Blocks.size());
  for (auto [Var, Weight] : enumerate(Weights))
    if (Weight.getTotal())
      Live.forEachLiveOut(Var, [&](unsigned Block) {
        AtEnd[Block] += Weight;
        if (Live.occursIn(Var, Block))
          LiveOut[Block].push_back(Var);
      });

  std::vector<RegisterPressure> After(Blocks.back().End);
  LiveSet Set(Weights.size());
  for (auto [Block, Listed, Current] : zip(Blocks, LiveOut, AtEnd)) {
    Set.reset(Listed);
    for (unsigned Op : reverse(seq(Block.Begin, Block.End))) {
      After[Op] = Current;
      Set.recede(Live.getOp(Op), [&](unsigned Var, bool IsLive) {
        if (IsLive)
          Current += Weights[Var];
        else
          Current -= Weights[Var];
      });
    }
  }
  return After;
}

RegisterBudgets::RegisterBudgets(ArrayRef<CFGBlock> Blocks, unsigned AtEntry,
                                 std::vector<Change> Changes)
    : Blocks(Blocks), Changes(std::move(Changes)) {
  constexpr unsigned Unreached = ~0U;
  AtBegin.assign(Blocks.size(), Unreached);
  AtBegin[0] = AtEntry;
  for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
    unsigned From = Work.pop_back_val(), Budget = get({From, Blocks[From].End});
    for (unsigned To : Blocks[From].Succs)
      if (Budget < AtBegin[To]) {
        AtBegin[To] = Budget;
        Work.push_back(To);
      }
  }
  replace(AtBegin, Unreached, AtEntry);
}

unsigned RegisterBudgets::get(ProgramPoint Point) const {
  auto Next = partition_point(Changes,
                              [&](const Change &C) { return C.Op < Point.Op; });
  if (Next == Changes.begin() || Next[-1].Op < Blocks[Point.Block].Begin)
    return AtBegin[Point.Block];
  return std::min(Next[-1].Count, MaxRegistersPerThread);
}
