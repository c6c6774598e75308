//===- RecipeChoices.cpp - Follow the recipes that a clock chose ----------===//
//
// A recipe has been timed, so no model is asked whether it is faster. It must
// still be verified, round alike, and keep every launch working.
//
//===----------------------------------------------------------------------===//

#include "RecipeChoices.h"
#include "Evictor.h"
#include "PTX/Transforms/Park/Park.h"
#include "PtxasJudge.h"

using namespace llvm;
using namespace tilefit;

namespace {

class SafetyJudge final : public PtxasJudge {
public:
  using PtxasJudge::PtxasJudge;

  Verdict compare(const Build &Old, const Build &New,
                  const Scope &Functions) override {
    return findVeto(Old, New, Functions)
        .value_or(Verdict{Verdict::Kind::Better});
  }
  bool seesRoom(const Build &, const Scope &) override { return true; }
};

class RecipeChoice final : public Choice {
public:
  RecipeChoice(const ptx::Module &M, const ptx::Function &F,
               const OptimizeOptions &Options, const Recipe &R, bool IsNamed,
               StringSet<> &Followed)
      : Choice({&F}), M(M), F(F), Options(Options), R(R), IsNamed(IsNamed),
        Followed(Followed) {}

  void observe(const Build &Current) override {
    if (!mayDisturbSplit(M, Functions, Current))
      Transforms.emplace(M, F, Options, Current.get(F.Name).Usage,
                         Current.getArchitecture(), IsNamed);
  }
  unsigned size(bool IsJudged) const override { return IsJudged && Transforms; }
  ptx::PassResult make(unsigned, bool) override { return Transforms->apply(R); }
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  const ptx::Module &M;
  const ptx::Function &F;
  const OptimizeOptions &Options;
  const Recipe &R;
  const bool IsNamed;
  StringSet<> &Followed;
  std::optional<Evictor> Transforms;
};

} // namespace

static Finding passOver(const Recipe &R, StringRef Reason) {
  return Finding::refuse("recipe-passed-over",
                         "the recipe '" + R.str() + "' is passed over", Reason,
                         "tune the kernel again");
}

std::vector<ptx::SiteFinding> RecipeChoice::explain(Decision Outcome) {
  if (Outcome.Best) {
    Followed.insert(F.Name);
    Outcome.Best->Findings.back().Report.append(", by the recipe '" + R.str() +
                                                "'");
    return std::move(Outcome.Best->Findings);
  }
  return {{passOver(R, Outcome.PassedOver.empty()
                           ? "it does not apply"
                           : Outcome.PassedOver.front().Reason),
           &F, &F.Body[ptx::getEntryPoint(F)]}};
}

Proposal tilefit::proposeRecipes(const ptx::Module &M,
                                 const OptimizeOptions &Options,
                                 const RecipeMap &Recipes,
                                 StringSet<> &Followed) {
  Proposal Result{Proposal::Goal::Gain};
  Result.OwnJudge = std::make_unique<SafetyJudge>(M, Options);
  Followed.clear();
  BitVector Named = ptx::findNamedFunctions(M);
  for (const ptx::Function &F : M.Functions)
    if (const Recipe *R = findRecipe(Recipes, F.Name);
        R && R->evicts() && F.IsKernel && !M.IsDebug &&
        ptx::getEntryPoint(F) != F.Body.size())
      Result.Choices.push_back(std::make_unique<RecipeChoice>(
          M, F, Options, *R, Named[F.Sym->Index], Followed));
  return Result;
}

/// Why \p M must not be assembled with \p Flags. Empty if it may.
static std::string findFlagsFault(const ptx::Module &M,
                                  const OptimizeOptions &Options,
                                  ArrayRef<std::string> Flags) {
  std::string Target = getAssemblyTarget(M);
  std::optional<Build> Builds[2];
  for (bool HasFlags : {false, true}) {
    Expected<Assembly> Done = Options.Measure(
        M.Text, Target, Flags.take_front(HasFlags ? Flags.size() : 0));
    if (!Done)
      return toString(Done.takeError());
    if (const Build &B =
            Builds[HasFlags].emplace(M.Text, std::move(*Done), Target);
        !B.isAccepted())
      return "ptxas rejects it: " + B.getComplaint();
  }
  Scope All;
  for (const ptx::Function &F : M.Functions)
    if (F.HasBody)
      All.push_back(&F);
  if (mayDisturbSplit(M, All, *Builds[0]))
    return "it may change what setmaxnreg does";
  if (!Builds[1]->roundsLike(*Builds[0], All))
    return "ptxas fuses other multiplies and adds";
  return SafetyJudge(M, Options).compare(*Builds[0], *Builds[1], All).Reason;
}

void tilefit::addRecipeFlags(const ptx::Module &M,
                             const OptimizeOptions &Options,
                             const RecipeMap &Recipes, StringRef FileName,
                             OptimizeResult &Result) {
  auto IsKernel = [](const ptx::Function &F) {
    return F.IsKernel && F.HasBody;
  };
  for (const ptx::Function &F : make_filter_range(M.Functions, IsKernel)) {
    const Recipe *R = findRecipe(Recipes, F.Name);
    if (!R || !R->UsageLevel)
      continue;
    std::string Flag =
        "--register-usage-level=" + std::to_string(*R->UsageLevel);
    std::string Fault = count_if(M.Functions, IsKernel) > 1
                            ? "its level would hold for other kernels too"
                            : findFlagsFault(M, Options, Flag);
    Diagnostic &D = Result.Diagnostics.emplace_back(Diagnostic{
        Fault.empty() ? Finding{Finding::Kind::Note, "recipe-has-flag",
                                "its recipe has ptxas's " + Flag}
                      : passOver(*R, Fault)});
    D.Function = F.Name;
    D.At.InPTX = {FileName.str()};
    if (Fault.empty())
      Result.PtxasFlags.push_back(std::move(Flag));
  }
}
