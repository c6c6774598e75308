//===- PressureProfile.cpp - Live registers along a function --------------===//

#include "PressureProfile.h"
#include "Graph.h"
#include "Liveness.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

std::vector<OpPressure> tilefit::getPressureProfile(const DrainFunction &F) {
  // A variable that only passes through a block is counted, not listed, which
  // keeps memory linear in the size of the function.
  std::vector<DenseSet<unsigned>> Mentioned(F.Blocks.size()),
      LiveOut(F.Blocks.size());
  for (auto [Block, Vars] : zip(F.Blocks, Mentioned)) {
    for (unsigned Op : seq(Block.Begin, Block.End)) {
      Vars.insert_range(F.Ops[Op].Uses);
      Vars.insert_range(F.Ops[Op].Defs);
    }
  }
  std::vector<uint64_t> LiveBits(F.Blocks.size());
  forEachLiveOut(F, BitVector(F.VariableBits.size(), true),
                 [&](unsigned Var, unsigned Block) {
                   LiveBits[Block] += F.VariableBits[Var];
                   if (Mentioned[Block].contains(Var))
                     LiveOut[Block].insert(Var);
                 });

  std::vector<OpPressure> Profile(F.Ops.size());
  std::vector<unsigned> Budgets = findEntryBudgets(F);
  for (auto [Block, Live, Bits, Budget] :
       zip(F.Blocks, LiveOut, LiveBits, Budgets)) {
    for (unsigned Op : reverse(seq(Block.Begin, Block.End))) {
      Profile[Op].Live = divideCeil(Bits, RegisterBits);
      for (unsigned Var : F.Ops[Op].Defs)
        if (Live.erase(Var))
          Bits -= F.VariableBits[Var];
      for (unsigned Var : F.Ops[Op].Uses)
        if (Live.insert(Var).second)
          Bits += F.VariableBits[Var];
    }
    if (Budget > MaxRegistersPerThread)
      Budget = getRegisterBudget(F.Bounds);
    for (unsigned Op : seq(Block.Begin, Block.End))
      Profile[Op].Budget = Budget = applyBudgets(F, Op, Op + 1, Budget);
  }
  return Profile;
}
