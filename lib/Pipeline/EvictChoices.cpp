//===- EvictChoices.cpp - Ways to take values out of registers ------------===//
//
// Recompute, Park and the register cap all act on the same spills, so they are
// tried together: a candidate is one recipe for the three.
//
//===----------------------------------------------------------------------===//

#include "Choice.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/Transforms/Budget/BlockWaits.h"
#include "PTX/Transforms/Budget/Cap.h"
#include "PTX/Transforms/Park/Park.h"
#include "PTX/Transforms/Recompute/Recompute.h"
#include "PTX/Transforms/Stream/Drain.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// Margins are in percent of the budget. They are wide, since ptxas needs more
/// than the model sees: it starts loads early, and hoists from loops.
struct Recipe {
  unsigned RecomputeMargin, MaxPrice;
  std::optional<unsigned> ParkMargin;
  /// Give a thread all the registers that its block's size allows.
  bool TakesWholeBudget = false;
};

// A reload costs about as much as four instructions, so with a slot at hand the
// first recipe pays no more.
constexpr Recipe WithSlots[] = {{30, 4, 15}, {30, 16, 20}, {50, 6}};
constexpr Recipe WithoutSlots[] = {{30, 6}, {30, 16}, {50, 16}};

class EvictChoice final : public Choice {
public:
  EvictChoice(Scope Functions, const ptx::Module &M,
              const OptimizeOptions &Options, bool IsNamed)
      : Choice(std::move(Functions)), M(M), F(*this->Functions.front()),
        Options(Options), IsNamed(IsNamed) {}

  void observe(const Build &Current) override;
  unsigned size(bool IsJudged) const override {
    return IsJudged ? Recipes.size() : Options.RegisterLimit != 0;
  }
  ptx::PassResult make(unsigned Index, bool IsJudged) override;
  std::vector<ptx::SiteFinding> explain(Decision Outcome) override;

private:
  bool mayPark();
  uint64_t getMaxLaunchSize(unsigned Registers) const;

  const ptx::Module &M;
  const ptx::Function &F;
  const OptimizeOptions &Options;
  const bool IsNamed;
  /// What ptxas made of the function before this stage.
  std::optional<FunctionUsage> Start;
  const DeviceLimits *Device = nullptr;
  SmallVector<Recipe, 3> Recipes;
  /// Why the function cannot park, although its caller would let it.
  StringRef Obstacle;
};

} // namespace

bool EvictChoice::mayPark() {
  if (!Options.Park || !Options.DynamicShared || !F.IsKernel || !Device)
    return false;
  Obstacle = ptx::findParkingObstacle(M, F, IsNamed);
  return Obstacle.empty();
}

/// The most dynamic shared memory that costs no block.
uint64_t EvictChoice::getMaxLaunchSize(unsigned Registers) const {
  BlockUsage Block{ptx::getLaunchBounds(F).MaxThreads, Registers,
                   Start->Barriers, Start->StaticShared,
                   ptx::getLaunchSize(M, F, *Options.DynamicShared)};
  // A smaller launch has more blocks on an SM, and may need them all.
  if (!F.getAttribute("reqntid") && ptx::mayWaitForOtherBlocks(M, F))
    Block.Threads = ThreadsPerWarp;
  unsigned Blocks = getOccupancy(*Device, Block).BlocksPerSM;
  if (!Blocks)
    return 0;
  uint64_t Share = alignDown(Device->SharedPerSM / Blocks, Device->SharedUnit);
  uint64_t Most =
      std::min<uint64_t>(Share - Device->SharedReserved, Device->SharedOptIn);
  // A new array may be padded from the static ones.
  constexpr unsigned Alignment = 16;
  return Most - std::min(Most, alignTo(Start->StaticShared, Alignment));
}

void EvictChoice::observe(const Build &Current) {
  if (Start)
    return;
  Start = Current.get(F.Name).Usage;
  Device = getDeviceLimits(Current.getArchitecture());
  if (!Start->SpillStores)
    return;
  // A device function has the registers of the kernels that call it.
  for (const ptx::Function *Caller : Functions)
    Start->Registers =
        std::max(Start->Registers, Current.get(Caller->Name).Usage.Registers);
  append_range(Recipes, mayPark() ? WithSlots : WithoutSlots);

  LaunchBounds Bounds = ptx::getLaunchBounds(F);
  if (!Device || Options.FlagsStateBounds ||
      Start->Registers + RegisterUnit > getRegisterBudget(Bounds) ||
      !ptx::canSetBlocksPerSM(M, F, 1, /*StockBlocks=*/1))
    return;
  // ptxas has settled for a fraction. If it spills more than it holds, no
  // eviction will do; otherwise the blocks are worth keeping.
  bool IsFarOff = Start->SpillStores > 4 * uint64_t(Start->Registers);
  for (Recipe &R : Recipes)
    R.TakesWholeBudget = IsFarOff != (&R == &Recipes.back());
}

ptx::PassResult EvictChoice::make(unsigned Index, bool IsJudged) {
  if (!IsJudged) {
    Device =
        getDeviceLimits(Architecture::parse(M.Target).value_or(Architecture()));
    Start = {.Registers = Options.RegisterLimit,
             .StaticShared = ptx::boundStaticShared(M, F)};
  }
  Recipe R = IsJudged    ? Recipes[Index]
             : mayPark() ? Recipe{0, WithSlots[0].MaxPrice, 0}
                         : Recipe{0, WithoutSlots[1].MaxPrice};
  unsigned Budget = R.TakesWholeBudget
                        ? getRegisterBudget(ptx::getLaunchBounds(F))
                        : Start->Registers;
  ptx::PassResult Result;
  auto Report = [&](std::optional<ptx::SiteFinding> Found) {
    if (Found)
      Result.Findings.emplace_back(std::move(*Found)).Parent = &F;
  };
  ptx::Editor E(M, F);
  ptx::FunctionAnalyses Analyses(F);
  if (Options.Recompute)
    Report(ptx::recomputeValues(E, Analyses,
                                {{Budget, R.RecomputeMargin}, R.MaxPrice}));
  if (R.ParkMargin) {
    if (errorToBool(Analyses.update(E)))
      return {};
    Report(ptx::parkValues(M, E, Analyses,
                           {{Budget, *R.ParkMargin},
                            ptx::getLaunchSize(M, F, *Options.DynamicShared),
                            getMaxLaunchSize(Budget)}));
  }
  if (R.TakesWholeBudget) {
    ptx::setBlocksPerSM(E, 1);
    Report(ptx::SiteFinding{{Finding::Kind::Rewritten, "cap-raised",
                             "a thread may now have " + std::to_string(Budget) +
                                 " registers, where ptxas settled for " +
                                 std::to_string(Start->Registers)}});
  }
  if (!Result.Findings.empty())
    E.print(Result.Edits);
  return Result;
}

std::vector<ptx::SiteFinding> EvictChoice::explain(Decision Outcome) {
  std::vector<ptx::SiteFinding> Findings;
  if (Outcome.Best) {
    Findings = std::move(Outcome.Best->Findings);
    if (!Outcome.Before.empty())
      Findings.back().Report.append("; ptxas reports " + Outcome.After +
                                    ", down from " + Outcome.Before);
  } else if (!Outcome.PassedOver.empty()) {
    StringRef Reason = Outcome.PassedOver.front().Reason;
    Findings.push_back(
        {Finding::refuse("evict-no-gain", "values are left in their registers",
                         Reason.empty() ? "no candidate is clearly faster"
                                        : Reason),
         &F});
  }
  if (!Obstacle.empty() && (Outcome.HadRoom || Options.RegisterLimit))
    Findings.push_back(
        {Finding::refuse("park-refused", "no value is parked", Obstacle), &F});
  for (ptx::SiteFinding &Found : Findings)
    if (!Found.Site)
      Found.Site = &F.Body[ptx::getEntryPoint(F)];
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
