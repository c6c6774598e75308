//===- SplitChoices.cpp - setmaxnreg counts for each kernel ---------------===//

#include "Choice.h"
#include "Core/Target/NoteCodes.h"
#include "PTX/Transforms/Budget/Split.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// The splits are worked out only once the judge has seen room.
class SplitChoice final : public Choice {
public:
  SplitChoice(const ptx::Module &M, const ptx::Function &Kernel,
              ptrdiff_t Kernels, bool MayAddBound)
      : Choice({&Kernel}), M(M), Kernels(Kernels),
        Options{.MayAddBound = MayAddBound} {}

  void observe(const Build &Current) override;
  unsigned size(bool IsJudged) const override {
    return IsJudged ? ptx::MaxSplits : 1;
  }
  ptx::PassResult make(unsigned Index, bool IsJudged) override;
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  const ptx::Module &M;
  /// How many of the module have a setmaxnreg.
  ptrdiff_t Kernels;
  ptx::SplitOptions Options;
  /// ptxas has a reason to ignore setmaxnreg that no count or bound removes.
  bool IsVain = false;
  ptx::SplitOffer Offer;
};

} // namespace

void SplitChoice::observe(const Build &Current) {
  if (Options.Registers)
    return;
  Options.Registers = Current.get(Functions.front()->Name).Usage.Registers;
  // These notes name no function.
  ArrayRef<unsigned> Notes = Current.get("").Notes;
  Options.IsHonoured = none_of(Notes, [](unsigned Code) {
    return Code >= fit::Relocatable && Code <= fit::TooFewRegisters;
  });
  Options.MayNeedBound = is_contained(Notes, fit::NoEntryBound);
  IsVain = count_if(Notes, [](unsigned Code) {
             return Code >= fit::Relocatable && Code <= fit::OpaqueCall;
           }) >= Kernels;
}

ptx::PassResult SplitChoice::make(unsigned Index, bool IsJudged) {
  if (Index == 0 && !IsVain) {
    ptx::SplitOptions Known = Options;
    Known.Registers = IsJudged ? Known.Registers : 0;
    Offer = ptx::offerSplits(M, *Functions.front(), Known);
  }
  return Index < Offer.Candidates.size() ? Offer.Candidates[Index]
                                         : ptx::PassResult();
}

std::vector<ptx::SiteFinding> SplitChoice::explain(Decision Outcome) {
  if (Outcome.Best) {
    if (!Outcome.Before.empty())
      Outcome.Best->Findings.front().Report.append(
          "; ptxas reports " + Outcome.After + ", down from " + Outcome.Before);
    return std::move(Outcome.Best->Findings);
  }
  if (Offer.Refusal)
    return {*Offer.Refusal};
  if (Offer.Candidates.empty())
    return {};
  ptx::SiteFinding Found = Offer.Candidates.front().Findings.front();
  bool HasReason =
      !Outcome.PassedOver.empty() && !Outcome.PassedOver.front().Reason.empty();
  Found.Report = Finding::refuse(
      "split-no-gain",
      Found.Report.Code == "split-changed" ? "setmaxnreg split is left alone"
                                           : "kernel gets no entry bound",
      HasReason ? "otherwise " + Outcome.PassedOver.front().Reason
                : "no split that was tried does better");
  return {Found};
}

Proposal tilefit::proposeSplits(const ptx::Module &M,
                                const OptimizeOptions &Options) {
  Proposal Result{Proposal::Goal::Gain};
  Scope Kernels;
  for (const ptx::Function &F : M.Functions)
    if (F.IsKernel && ptx::findSetmaxnreg(F))
      Kernels.push_back(&F);
  for (const ptx::Function *F : Kernels)
    Result.Choices.push_back(std::make_unique<SplitChoice>(
        M, *F, Kernels.size(), !Options.FlagsStateBounds));
  return Result;
}
