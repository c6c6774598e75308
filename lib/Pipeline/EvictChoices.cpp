//===- EvictChoices.cpp - Ways to take values out of registers ------------===//
//
// Recompute, Park and the register cap all act on the same spills, so they are
// tried together: a candidate is one recipe for the three.
//
//===----------------------------------------------------------------------===//

#include "Choice.h"
#include "Evictor.h"
#include "PTX/Transforms/Park/Park.h"

using namespace llvm;
using namespace tilefit;

// The margins are wide, since ptxas needs more than the model sees: it starts
// loads early, and hoists from loops. A reload costs about as much as four
// instructions, so with a slot at hand the usual recipe pays no more.
static constexpr Recipe Light{10, 6}, Usual{30, 4, 15},
    UsualWithoutSlots{30, 6}, Thorough{30, 16, 20};

namespace {

class EvictChoice final : public Choice {
public:
  EvictChoice(Scope Functions, const ptx::Module &M,
              const OptimizeOptions &Options, bool IsNamed)
      : Choice(std::move(Functions)), M(M), F(*this->Functions.front()),
        Options(Options), IsNamed(IsNamed) {}

  void observe(const Build &Current) override;
  bool seesRoom() const override { return GainsBlock; }
  unsigned size(bool IsJudged) const override {
    return IsJudged ? Recipes.size() : Options.RegisterLimit != 0;
  }
  ptx::PassResult make(unsigned Index, bool IsJudged) override;
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  void planForSpills();
  void planForBlock();
  void replan(const FunctionUsage &Now);

  const ptx::Module &M;
  const ptx::Function &F;
  const OptimizeOptions &Options;
  const bool IsNamed;
  std::optional<Evictor> Transforms;
  SmallVector<Recipe, 3> Recipes;
  bool GainsBlock = false, HasLooseSplit = false;
};

} // namespace

/// Whether more is spilled than held.
static bool isFarOff(const FunctionUsage &Usage) {
  return Usage.SpillStores > 4 * uint64_t(Usage.Registers);
}

void EvictChoice::planForSpills() {
  // A wgmma needs all of shared memory's bandwidth, and leaves few issue slots.
  if (F.Text.contains("wgmma.mma_async"))
    Recipes = {Light, Thorough};
  else
    Recipes = {Transforms->mayPark() ? Usual : UsualWithoutSlots, Light};
  if (!Transforms->findCap(-Recipe::MaxSteps))
    return;
  // ptxas has settled for a fraction. Unless it is far off, the blocks that it
  // gains may be worth keeping.
  Recipes.push_back(Recipe(Recipes.front()));
  for (Recipe &R : Recipes)
    if (isFarOff(Transforms->getStart()) != (&R == &Recipes.back()))
      R.BlockSteps = -Recipe::MaxSteps;
}

/// A few registers fewer are seldom missed, and may make room for a block.
void EvictChoice::planForBlock() {
  constexpr unsigned MostPercent = 7;
  bool KnowsLaunch =
      Options.DynamicShared || none_of(M.Variables, [](const ptx::Symbol *V) {
        return V->Space == MemorySpace::Shared && !V->Size;
      });
  unsigned Least =
      divideCeil(100 * Transforms->getStart().Registers, 100 + MostPercent);
  GainsBlock = KnowsLaunch && Transforms->findCap(1, Least);
  if (GainsBlock)
    Recipes.emplace_back(Light).BlockSteps = 1;
}

/// Where the first recipe has removed most of the spill, more of the same may
/// remove the rest. Where it has gained but is still far off, the rest is out
/// of any recipe's reach.
void EvictChoice::replan(const FunctionUsage &Now) {
  GainsBlock = false;
  if (Recipes.size() < 2)
    return;
  uint64_t Before = Transforms->getStart().SpillStores;
  if (3 * Now.SpillStores <= Before) {
    Recipes[1] = Thorough;
    Recipes[1].BlockSteps = Recipes[0].BlockSteps;
  } else if (Now.SpillStores < Before && isFarOff(Now)) {
    Recipes.truncate(1);
  }
}

void EvictChoice::observe(const Build &Current) {
  FunctionUsage Usage = Current.get(F.Name).Usage;
  if (Transforms)
    return replan(Usage);
  // A device function has the registers of the kernels that call it.
  for (const ptx::Function *Caller : Functions)
    Usage.Registers =
        std::max(Usage.Registers, Current.get(Caller->Name).Usage.Registers);
  Transforms.emplace(M, F, Options, Usage, Current.getArchitecture(), IsNamed);
  if (!Usage.SpillStores)
    planForBlock();
  else if (mayDisturbSplit(M, Functions, Current))
    HasLooseSplit = true;
  else
    planForSpills();
}

ptx::PassResult EvictChoice::make(unsigned Index, bool IsJudged) {
  if (IsJudged)
    return Transforms->apply(Recipes[Index]);
  Transforms.emplace(
      M, F, Options,
      FunctionUsage{.Registers = Options.RegisterLimit,
                    .StaticShared = ptx::boundStaticShared(M, F)},
      Architecture::parse(M.Target).value_or(Architecture()), IsNamed);
  return Transforms->apply(Transforms->mayPark()
                               ? Recipe{0, Usual.MaxPrice, 0}
                               : Recipe{0, Thorough.MaxPrice});
}

std::vector<ptx::SiteFinding> EvictChoice::explain(Decision Outcome) {
  std::vector<ptx::SiteFinding> Findings;
  auto Add = [&](Finding Report) {
    Findings.push_back({std::move(Report), &F, &F.Body[ptx::getEntryPoint(F)]});
  };
  bool Spills = Transforms && Transforms->getStart().SpillStores;
  if (Outcome.Best) {
    Findings = std::move(Outcome.Best->Findings);
    if (Outcome.After != Outcome.Before)
      Findings.back().Report.append("; ptxas reports " + Outcome.After +
                                    ", down from " + Outcome.Before);
  } else if (HasLooseSplit) {
    Add(Finding::refuse(
        "evict-unproved", "values are left in their registers",
        "other pressure may change what setmaxnreg does",
        "state the blocks per SM, and give each role enough registers"));
  } else if (Spills && !Outcome.PassedOver.empty()) {
    StringRef Reason = Outcome.PassedOver.front().Reason;
    Add(Finding::refuse("evict-no-gain", "values are left in their registers",
                        Reason.empty() ? "no candidate is clearly faster"
                                       : Reason));
  }
  if ((Spills || Options.RegisterLimit) && Transforms &&
      !Transforms->getObstacle().empty())
    Add(Finding::refuse("park-refused", "no value is parked",
                        Transforms->getObstacle()));
  return Findings;
}

Proposal tilefit::proposeEvictions(const ptx::Module &M,
                                   const OptimizeOptions &Options) {
  // ptxas gives a thread at least 24 registers, whatever it is told.
  constexpr unsigned LeastToSpill = 12;
  Proposal Result{Proposal::Goal::Gain};
  CallGraph Calls(M);
  BitVector Named = ptx::findNamedFunctions(M);
  for (auto [Index, F] : enumerate(M.Functions))
    if (F.Registers.size() >= LeastToSpill && !M.IsDebug)
      Result.Choices.push_back(std::make_unique<EvictChoice>(
          Calls.getScope(Calls.withCallers(unsigned(Index))), M, Options,
          Named[Index]));
  return Result;
}
