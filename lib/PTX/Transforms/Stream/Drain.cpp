//===- Drain.cpp - Reschedule the drains of a PTX function ----------------===//

#include "Drain.h"
#include "Description.h"
#include "Overlap.h"
#include "PTX/IR/Instructions.h"
#include "Reorder.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

PassResult ptx::scheduleDrains(const Module &M, const Function &F,
                               const DrainOptions &Options) {
  if (none_of(F.Body, [](const Statement &S) {
        return S.is("tcgen05.ld") || isNarrowing(S);
      }))
    return {};
  FunctionAnalyses Analyses(F);
  if (!Analyses.getControlFlow().IsComplete)
    return {};
  DrainDescription D = describeForDrains(Analyses);
  D.Model.Bounds = D.Model.Bounds.withDefault(Options.DefaultMaxRegisters);

  std::optional<OverlapAnalysis> Overlap;
  D.Model.AreDisjoint = [&](unsigned A, unsigned B) {
    if (!Overlap)
      Overlap.emplace(M, Analyses);
    return Overlap->areDisjoint(F.Body[D.StatementOf[A]],
                                F.Body[D.StatementOf[B]]);
  };

  PassResult Result;
  std::vector<DrainPlan> Plans = planDrains(D.Model, Options);
  Editor E(M, F);
  for (DrainPlan &Plan : Plans) {
    applyPlan(D, Plan, E);
    Result.Findings.push_back(
        {std::move(Plan.Report), &F, &F.Body[D.StatementOf[Plan.FirstLoad]]});
  }
  E.print(Result.Edits);
  return Result;
}
