//===- Liveness.cpp - The registers around each run -----------------------===//
//
// What is live after a run and the budget in force within it. Both feed the
// pressure model only: no rule of legality depends on them.
//
//===----------------------------------------------------------------------===//

#include "Liveness.h"
#include "Chains.h"
#include "Runs.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SparseSet.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

static constexpr unsigned None = ~0U;

/// The variables that occur anywhere but within a single run. The rest are most
/// of them, and are dead after it.
static BitVector findSharedVariables(const DrainFunction &F,
                                     ArrayRef<Run> Runs) {
  std::vector<unsigned> RunOfOp(F.Ops.size(), None);
  for (auto [Index, R] : enumerate(Runs))
    for (const Unit &U : R.Units)
      for (unsigned Op : U.Ops)
        RunOfOp[Op] = Index;

  std::vector<unsigned> Owner(F.VariableBits.size(), None);
  BitVector Shared(F.VariableBits.size());
  for (auto [Op, Within] : zip(F.Ops, RunOfOp)) {
    for (unsigned Var : concat<const unsigned>(Op.Uses, Op.Defs)) {
      if (Within == None || (Owner[Var] != None && Owner[Var] != Within))
        Shared.set(Var);
      Owner[Var] = Within;
    }
  }
  return Shared;
}

void drain::forEachLiveOut(const DrainFunction &F, const BitVector &Tracked,
                           function_ref<void(unsigned, unsigned)> Visit) {
  std::vector<SmallVector<unsigned, 1>> ReadIn(Tracked.size()),
      WrittenIn(Tracked.size());
  for (auto [Index, Block] : enumerate(F.Blocks)) {
    auto Note = [Index](SmallVectorImpl<unsigned> &Blocks) {
      if (Blocks.empty() || Blocks.back() != Index)
        Blocks.push_back(Index);
    };
    for (unsigned Op : seq(Block.Begin, Block.End)) {
      for (unsigned Var : F.Ops[Op].Uses)
        if (WrittenIn[Var].empty() || WrittenIn[Var].back() != Index)
          Note(ReadIn[Var]);
      for (unsigned Var : F.Ops[Op].Defs)
        Note(WrittenIn[Var]);
    }
  }

  PredecessorLists Preds = getPredecessors(F);
  std::vector<unsigned> LastLiveOut(F.Blocks.size(), None);
  for (unsigned Var : Tracked.set_bits()) {
    if (F.VariableBits[Var] == 0)
      continue;
    SmallVector<unsigned, 1> LiveIn = std::move(ReadIn[Var]);
    while (!LiveIn.empty()) {
      for (unsigned Pred : Preds[LiveIn.pop_back_val()]) {
        if (std::exchange(LastLiveOut[Pred], Var) == Var)
          continue;
        Visit(Var, Pred);
        if (!binary_search(WrittenIn[Var], Pred))
          LiveIn.push_back(Pred);
      }
    }
  }
}

/// The variables that are live out of each block in which a run ends.
static DenseMap<unsigned, std::vector<unsigned>>
findLiveOutOfBlocks(const DrainFunction &F, ArrayRef<Run> Runs) {
  DenseMap<unsigned, std::vector<unsigned>> LiveOut;
  for (const Run &R : Runs)
    LiveOut.try_emplace(R.EndBlock);
  forEachLiveOut(F, findSharedVariables(F, Runs),
                 [&](unsigned Var, unsigned Block) {
                   if (auto It = LiveOut.find(Block); It != LiveOut.end())
                     It->second.push_back(Var);
                 });
  return LiveOut;
}

unsigned drain::applyBudgets(const DrainFunction &F, unsigned Begin,
                             unsigned End, unsigned Budget) {
  for (unsigned Op : seq(Begin, End))
    if (F.Ops[Op].SetsBudget)
      Budget = std::min(F.Ops[Op].SetsBudget, MaxRegistersPerThread);
  return Budget;
}

std::vector<unsigned> drain::findEntryBudgets(const DrainFunction &F) {
  std::vector<unsigned> Budgets(F.Blocks.size(), None);
  Budgets[0] = getRegisterBudget(F.Bounds);
  for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
    unsigned From = Work.pop_back_val();
    const DrainBlock &Block = F.Blocks[From];
    unsigned Budget = applyBudgets(F, Block.Begin, Block.End, Budgets[From]);
    for (unsigned To : Block.Succs) {
      if (Budget < Budgets[To]) {
        Budgets[To] = Budget;
        Work.push_back(To);
      }
    }
  }
  return Budgets;
}

static void findBudgets(const DrainFunction &F, MutableArrayRef<Run> Runs) {
  std::vector<unsigned> EntryBudgets = findEntryBudgets(F);
  unsigned Op = 0, Budget = 0;
  for (auto [Index, R] : enumerate(Runs)) {
    if (Index == 0 || Runs[Index - 1].EndBlock != R.EndBlock) {
      Op = F.Blocks[R.EndBlock].Begin;
      Budget = EntryBudgets[R.EndBlock];
    }
    R.Budget = Budget = applyBudgets(F, Op, R.EndOp, Budget);
    Op = R.EndOp;
  }
}

/// Like findBudgets, it goes through a block once, however many runs end there.
static void findLiveOut(const DrainFunction &F, MutableArrayRef<Run> Runs) {
  auto LiveOutOfBlocks = findLiveOutOfBlocks(F, Runs);
  SparseSet<unsigned, unsigned, identity, unsigned> Live;
  Live.setUniverse(F.VariableBits.size());
  unsigned Block = None, Op = 0;
  for (Run &R : reverse(Runs)) {
    if (std::exchange(Block, R.EndBlock) != R.EndBlock) {
      Op = F.Blocks[Block].End;
      Live.clear();
      for (unsigned Var : LiveOutOfBlocks[Block])
        Live.insert(Var);
    }
    for (; Op > R.EndOp; --Op) {
      for (unsigned Var : F.Ops[Op - 1].Defs)
        Live.erase(Var);
      for (unsigned Var : F.Ops[Op - 1].Uses)
        Live.insert(Var);
    }
    R.LiveOut.assign(Live.begin(), Live.end());
    sort(R.LiveOut);
  }
}

void drain::analyzeRegisters(const DrainFunction &F,
                             MutableArrayRef<Run> Runs) {
  findBudgets(F, Runs);
  findLiveOut(F, Runs);
}
