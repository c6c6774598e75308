//===- DrainChoices.cpp - Schedules for each function's drains ------------===//

#include "Choice.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "Support/Parallel.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// The model's schedule or, for a judge, three that are ever tighter.
class DrainChoice final : public Choice {
public:
  DrainChoice(Scope Functions, const ptx::Module &M, DrainOptions Options,
              ptx::PassResult Model)
      : Choice(std::move(Functions)), M(M), Options(Options),
        Model(std::move(Model)) {}

  void observe(const Build &Current) override;
  unsigned size(bool IsJudged) const override {
    return IsJudged && !IsVain ? DrainOptions::MaxEffort : 1;
  }
  ptx::PassResult make(unsigned Index, bool IsJudged) override {
    if (!IsJudged)
      return Model;
    Options.Effort = Index + 1;
    return ptx::scheduleDrains(M, *Functions.front(), Options);
  }
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  const ptx::Module &M;
  DrainOptions Options;
  ptx::PassResult Model;
  std::optional<uint64_t> FirstSpill;
  bool IsVain = false;
};

} // namespace

/// If the first schedule gains nothing, the spills have another cause. Only a
/// tile from tensor memory is wide enough to be worth a tighter one even so.
void DrainChoice::observe(const Build &Current) {
  const ptx::Function &F = *Functions.front();
  uint64_t Spill = Current.get(F.Name).Usage.SpillStores;
  IsVain = Spill && FirstSpill == Spill && !F.Text.contains("tcgen05.ld");
  FirstSpill = FirstSpill.value_or(Spill);
}

static Finding explainRefusal(const Decision &Outcome) {
  constexpr StringLiteral LeftAlone = "drain is left alone";
  for (const Verdict &V : Outcome.PassedOver)
    if (V.is(Verdict::Kind::Rounds))
      return Finding::refuse("drain-would-round", LeftAlone, V.Reason,
                             "write them as fma.rn, or as scalar mul.rn and "
                             "add.rn");
  if (Outcome.Before.empty())
    return Finding::refuse("drain-no-gain", LeftAlone,
                           "its new schedule was passed over");
  return Finding::refuse("drain-no-gain", LeftAlone,
                         "ptxas reports " + Outcome.Before +
                             ", and no schedule that was tried does better");
}

std::vector<ptx::SiteFinding> DrainChoice::explain(Decision Outcome) {
  bool IsJudged = !Outcome.Before.empty();
  std::vector<ptx::SiteFinding> Findings =
      std::move(Outcome.Best ? Outcome.Best->Findings : Model.Findings);
  for (ptx::SiteFinding &Found : Findings) {
    Finding &Report = Found.Report;
    bool IsRewritten = Report.Outcome == Finding::Kind::Rewritten;
    bool IsUnclear = Report.Code == "drain-may-fit";
    if (Outcome.Best) {
      if (IsJudged && IsRewritten)
        Report.append("; ptxas reports " + Outcome.After + ", down from " +
                      Outcome.Before);
    } else if (IsJudged && !Outcome.HadRoom) {
      if (Report.Outcome != Finding::Kind::Note || IsUnclear)
        Report = {Finding::Kind::Note, "drain-fits",
                  "drain fits: ptxas reports no spill"};
    } else if (IsRewritten || (IsJudged && IsUnclear)) {
      Report = explainRefusal(Outcome);
    }
  }
  return Findings;
}

Proposal tilefit::proposeDrains(const ptx::Module &M,
                                const OptimizeOptions &Options) {
  std::vector<std::optional<ptx::PassResult>> Models(M.Functions.size());
  auto Schedule = [&](size_t I) {
    runGuarded([&] {
      Models[I] = ptx::scheduleDrains(M, M.Functions[I], Options.ForDrains);
    });
  };
  forEachInParallel(Models.size(), Options.Threads, Schedule);

  Proposal Result{Proposal::Goal::Gain};
  CallGraph Calls(M);
  for (auto [Index, Model] : enumerate(Models))
    if (!Model)
      Result.Crashed.push_back(&M.Functions[Index]);
    else if (!Model->Findings.empty())
      Result.Choices.push_back(std::make_unique<DrainChoice>(
          Calls.getScope(Calls.withCallers(unsigned(Index))), M,
          Options.ForDrains, std::move(*Model)));
  return Result;
}
