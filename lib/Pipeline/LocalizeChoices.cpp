//===- LocalizeChoices.cpp - All of Localize, or less ---------------------===//
//
// Localize works on a whole module: a caller names its callee's clone, and
// kernels that share a setmaxnreg keep or lose it together. So the module is
// cut into groups that no such tie joins, and each group chooses among the same
// variants.
//
//===----------------------------------------------------------------------===//

#include "Choice.h"
#include "Core/Locality/CopyRules.h"
#include "PTX/Transforms/Localize/Localize.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace llvm;
using namespace tilefit;

/// A setmaxnreg that takes effect gains more than the shared forms do.
static constexpr ptx::LocalizeLimits Limits[] = {
    {},
    {.CopiesOnly = true},
    {.DropSetmaxnreg = true},
    {.CopiesOnly = true, .DropSetmaxnreg = true}};

static ptx::PassResult makeVariant(const ptx::Module &M,
                                   const OptimizeOptions &Options,
                                   unsigned Variant) {
  ptx::LocalizeLimits Own = Limits[Variant];
  Own.MayAddBound = Options.Split && !Options.FlagsStateBounds;
  return ptx::localize(M, Options.ForLocalize, Options.Threads, Own);
}

namespace {

/// Each variant of a module, made on first use and cut into groups.
class Variants {
public:
  Variants(const ptx::Module &M, const OptimizeOptions &Options,
           ptx::PassResult All);

  const ptx::PassResult &get(unsigned Variant, unsigned Group);
  /// By group.
  std::vector<Scope> getScopes() const;

private:
  unsigned findFunction(StringRef Span) const;
  std::vector<ptx::PassResult> split(ptx::PassResult Whole) const;

  const ptx::Module &M;
  const OptimizeOptions &Options;
  IntEqClasses Groups;
  std::vector<ptx::PassResult> Made[std::size(Limits)];
};

class LocalizeChoice final : public Choice {
public:
  LocalizeChoice(Scope Functions, std::shared_ptr<Variants> All, unsigned Group)
      : Choice(std::move(Functions)), All(std::move(All)), Group(Group) {}

  /// Where no copy changes, the only lesser variant is the input.
  unsigned size(bool) const override {
    auto IsCopy = [](const ptx::SiteFinding &Found) {
      return Found.Report.Code == "copy-localized";
    };
    return any_of(All->get(0, Group).Findings, IsCopy) ? std::size(Limits) : 1;
  }
  ptx::PassResult make(unsigned Index, bool IsJudged) override {
    // Only a judge can show that a safe setmaxnreg does harm.
    if (Limits[Index].DropSetmaxnreg && !IsJudged)
      return {};
    return All->get(Index, Group);
  }
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  std::shared_ptr<Variants> All;
  unsigned Group;
};

} // namespace

/// An edit may also lie at either end of its function.
unsigned Variants::findFunction(StringRef Span) const {
  auto IsBefore = [&](const ptx::Function &F) {
    return F.Text.end() < Span.begin();
  };
  return partition_point(M.Functions, IsBefore) - M.Functions.begin();
}

Variants::Variants(const ptx::Module &M, const OptimizeOptions &Options,
                   ptx::PassResult All)
    : M(M), Options(Options), Groups(M.Functions.size() + 1) {
  if (!All.Edits.empty()) {
    SmallVector<unsigned> MayChange;
    for (const ptx::TextEdits::Edit &E : All.Edits.getEdits())
      MayChange.push_back(findFunction(E.Span));
    for (auto [Index, F] : enumerate(M.Functions)) {
      Groups.join(Index, F.Sym->Index);
      if (Index && M.Functions[Index - 1].Text.end() == F.Text.begin())
        Groups.join(Index - 1, Index);
      if (any_of(F.Body, [](auto &S) { return S.is("setmaxnreg"); }))
        MayChange.push_back(Index);
    }
    CallGraph Calls(M);
    for (unsigned Node : Calls.withCallers(MayChange))
      for (unsigned Caller : Calls.getCallers(Node))
        Groups.join(Node, Caller);
  }
  Groups.compress();
  Made[0] = split(std::move(All));
}

std::vector<ptx::PassResult> Variants::split(ptx::PassResult Whole) const {
  std::vector<ptx::PassResult> Parts(Groups.getNumClasses());
  for (const ptx::TextEdits::Edit &E : Whole.Edits.getEdits())
    Parts[Groups[findFunction(E.Span)]].Edits.replace(E.Span, E.Replacement);
  for (ptx::SiteFinding &Found : Whole.Findings)
    Parts[Groups[Found.Parent->Sym->Index]].Findings.push_back(
        std::move(Found));
  return Parts;
}

const ptx::PassResult &Variants::get(unsigned Variant, unsigned Group) {
  if (Made[Variant].empty())
    Made[Variant] = split(makeVariant(M, Options, Variant));
  return Made[Variant][Group];
}

std::vector<Scope> Variants::getScopes() const {
  std::vector<Scope> Scopes(Groups.getNumClasses());
  for (auto [Index, F] : enumerate(M.Functions))
    if (F.HasBody)
      Scopes[Groups[Index]].push_back(&F);
  return Scopes;
}

std::vector<ptx::SiteFinding> LocalizeChoice::explain(Decision Outcome) {
  if (Outcome.Best && Outcome.BestIndex == 0)
    return std::move(Outcome.Best->Findings);
  const std::vector<ptx::SiteFinding> &Wanted = All->get(0, Group).Findings;
  // Each variant is a step down from the one that was passed over before it.
  const std::string &Why = Outcome.PassedOver.back().Reason;

  std::vector<ptx::SiteFinding> Findings;
  if (Outcome.Best) {
    Findings = std::move(Outcome.Best->Findings);
    DenseSet<const ptx::Statement *> Expected;
    for (const ptx::SiteFinding &Found : Wanted)
      if (Found.Report.Code == "setmaxnreg-dropped")
        Expected.insert(Found.Site);
    for (ptx::SiteFinding &Found : Findings)
      if (Found.Report.Code == "setmaxnreg-dropped" &&
          !Expected.contains(Found.Site))
        Found.Report.append(", and with it " + Why);
    if (!Limits[Outcome.BestIndex].CopiesOnly)
      return Findings;
  }
  for (ptx::SiteFinding Found : Wanted) {
    bool IsCopy = Found.Report.Code.starts_with("copy-");
    if (Found.Report.Code == "setmaxnreg-dropped" ||
        Found.Report.Code == "entry-bound-added" || (IsCopy && Outcome.Best))
      continue;
    if (Found.Report.Outcome == Finding::Kind::Rewritten)
      Found.Report =
          IsCopy ? locality::refuseCopy("copy-passed-over", "otherwise " + Why)
                 : Finding::refuse("access-passed-over",
                                   "address stays generic", "otherwise " + Why);
    Findings.push_back(std::move(Found));
  }
  return Findings;
}

Proposal tilefit::proposeLocalize(const ptx::Module &M,
                                  const OptimizeOptions &Options) {
  auto All = std::make_shared<Variants>(M, Options, makeVariant(M, Options, 0));
  Proposal Result{Proposal::Goal::NoLoss};
  std::vector<Scope> Scopes = All->getScopes();
  for (auto [Group, Functions] : enumerate(Scopes))
    if (const ptx::PassResult &Whole = All->get(0, Group); Whole.Edits.empty())
      append_range(Result.Findings, Whole.Findings);
    else
      Result.Choices.push_back(
          std::make_unique<LocalizeChoice>(std::move(Functions), All, Group));
  return Result;
}
