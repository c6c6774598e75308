//===- Drain.cpp - Reschedule the drains of a PTX function ----------------===//

#include "Drain.h"
#include "Core/Schedule/Branches.h"
#include "Description.h"
#include "Overlap.h"
#include "PTX/IR/Instructions.h"
#include "Reorder.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// A quick look, which spares most functions the analyses.
static bool mayHaveWork(const Function &F) {
  constexpr unsigned MinSigns = 8;
  unsigned Signs = 0;
  for (const Statement &S : F.Body) {
    if (S.is("tcgen05.ld") || isNarrowing(S))
      return true;
    if (S.is("ld") && !S.has("param") && !S.Operands.empty())
      Signs += std::max<size_t>(S.Operands[0].Elements.size(), 1);
    else
      Signs += S.Guard || hidesBranch(S);
  }
  return Signs >= MinSigns;
}

/// The branches of \p D that \p Plans write anew.
static std::vector<SplitBranch> findRewritten(const DrainDescription &D,
                                              ArrayRef<DrainPlan> Plans) {
  BitVector Whole = findWholeArms(D.Model, Plans);
  std::vector<SplitBranch> Rewritten;
  for (auto [Index, B] : enumerate(D.Branches))
    if (Whole[Index + 1])
      Rewritten.push_back(B);
  return Rewritten;
}

PassResult ptx::scheduleDrains(const Module &M, const Function &F,
                               const DrainOptions &Options) {
  if (!mayHaveWork(F))
    return {};
  FunctionAnalyses Analyses(F);
  if (!Analyses.getControlFlow().IsComplete)
    return {};

  std::optional<OverlapAnalysis> Overlap;
  DrainDescription D;
  std::vector<DrainPlan> Plans;
  // The model is true only if each branch that it leaves out is written anew.
  // Those that are not go back in, and after the second try all of them do.
  std::vector<SplitBranch> Branches = findSplitBranches(Analyses);
  for (bool IsFirst = true;; IsFirst = false) {
    D = describeForDrains(Analyses, Branches);
    D.Model.Bounds = D.Model.Bounds.withDefault(Options.DefaultMaxRegisters);
    D.Model.AreDisjoint = [&](unsigned A, unsigned B) {
      if (!Overlap)
        Overlap.emplace(M, Analyses);
      return Overlap->areDisjoint(F.Body[D.StatementOf[A]],
                                  F.Body[D.StatementOf[B]]);
    };
    Plans = planDrains(D.Model, Options);
    Branches = findRewritten(D, Plans);
    if (Branches.size() == D.Branches.size())
      break;
    if (!IsFirst)
      Branches.clear();
  }

  PassResult Result;
  Editor E(M, F);
  applyPlans(D, Plans, E);
  for (DrainPlan &Plan : Plans) {
    Result.Findings.push_back(
        {std::move(Plan.Report), &F, &F.Body[D.StatementOf[Plan.FirstLoad]]});
  }
  E.print(Result.Edits);
  return Result;
}
