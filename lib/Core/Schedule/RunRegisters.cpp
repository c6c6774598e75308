//===- RunRegisters.cpp - The registers around each run -------------------===//
//
// What is live after a run and the budget in force within it. Both feed the
// pressure model only: no rule of legality depends on them.
//
//===----------------------------------------------------------------------===//

#include "Chains.h"
#include "Core/Analysis/RegisterPressure.h"
#include "Runs.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

/// The variables that occur anywhere but within a single run. The rest are most
/// of them, and are dead after it.
static BitVector findSharedVariables(const DrainFunction &F,
                                     ArrayRef<Run> Runs) {
  constexpr unsigned None = ~0U;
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

void drain::analyzeRegisters(const DrainFunction &F,
                             MutableArrayRef<Run> Runs) {
  std::vector<CFGBlock> Blocks = getCFG(F);
  std::vector<RegisterBudgets::Change> Changes;
  for (auto [Index, Op] : enumerate(F.Ops))
    if (Op.SetsBudget)
      Changes.push_back({unsigned(Index), Op.SetsBudget});
  RegisterBudgets Budgets(Blocks, getRegisterBudget(F.Bounds),
                          std::move(Changes));
  std::vector<ProgramPoint> Ends;
  for (Run &R : Runs) {
    Ends.push_back({R.EndBlock, R.EndOp});
    R.Budget = Budgets.get(Ends.back());
  }

  BitVector Shared = findSharedVariables(F, Runs);
  Liveness Live(Blocks, F.VariableBits.size(), [&](unsigned Op) {
    return UsesAndDefs{F.Ops[Op].Uses, F.Ops[Op].Defs};
  });
  auto LiveOut = Live.findLive(
      Ends, [&](unsigned Var) { return Shared[Var] && F.VariableBits[Var]; });
  for (auto [R, Variables] : zip(Runs, LiveOut))
    R.LiveOut = std::move(Variables);
}
