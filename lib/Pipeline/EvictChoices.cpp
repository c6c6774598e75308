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
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// Margins are in percent of the budget. They are wide, since ptxas needs more
/// than the model sees: it starts loads early, and hoists from loops.
struct Recipe {
  /// With a price of 0, nothing is recomputed.
  unsigned RecomputeMargin = 0, MaxPrice = 0;
  std::optional<unsigned> ParkMargin;
  /// The blocks per SM to cap the registers for; 0 leaves the cap alone.
  unsigned Blocks = 0;
};

// A reload costs about as much as four instructions, so with a slot at hand the
// usual recipe pays no more.
constexpr Recipe Usual{30, 4, 15}, UsualWithoutSlots{30, 6};
constexpr Recipe Thorough{30, 16, 20}, Light{10, 6};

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
  bool mayPark();
  BlockUsage getBlock(unsigned Registers) const;
  uint64_t getMaxLaunchSize(unsigned Registers) const;
  Recipe getThorough();
  void planForSpills();
  void planForBlock();

  const ptx::Module &M;
  const ptx::Function &F;
  const OptimizeOptions &Options;
  const bool IsNamed;
  /// What ptxas made of the function before this stage.
  std::optional<FunctionUsage> Start;
  const DeviceLimits *Device = nullptr;
  SmallVector<Recipe, 3> Recipes;
  bool GainsBlock = false;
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

BlockUsage EvictChoice::getBlock(unsigned Registers) const {
  return {ptx::getLaunchBounds(F).MaxThreads, Registers, Start->Barriers,
          Start->StaticShared,
          ptx::getLaunchSize(M, F, Options.DynamicShared.value_or(0))};
}

/// The most dynamic shared memory that costs no block.
uint64_t EvictChoice::getMaxLaunchSize(unsigned Registers) const {
  BlockUsage Block = getBlock(Registers);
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

static unsigned getBudget(const ptx::Function &F, unsigned Blocks) {
  LaunchBounds Bounds = ptx::getLaunchBounds(F);
  Bounds.MinBlocks = Blocks;
  return getRegisterBudget(Bounds);
}

Recipe EvictChoice::getThorough() {
  Recipe R = Thorough;
  if (!mayPark())
    R.ParkMargin.reset();
  return R;
}

/// Whether more is spilled than held.
static bool isFarOff(const FunctionUsage &Usage) {
  return Usage.SpillStores > 4 * uint64_t(Usage.Registers);
}

void EvictChoice::planForSpills() {
  // A wgmma needs all of shared memory's bandwidth, and leaves few issue slots.
  if (F.Text.contains("wgmma.mma_async"))
    Recipes = {Light, getThorough()};
  else
    Recipes = {mayPark() ? Usual : UsualWithoutSlots, Light};
  if (!Device || Options.FlagsStateBounds ||
      Start->Registers + RegisterUnit > getBudget(F, 1) ||
      !ptx::canSetBlocksPerSM(M, F, 1, /*StockBlocks=*/1))
    return;
  // ptxas has settled for a fraction. Unless it is far off, the blocks that it
  // gains may be worth keeping.
  Recipes.push_back(Recipes.front());
  for (Recipe &R : Recipes)
    R.Blocks = isFarOff(*Start) != (&R == &Recipes.back());
}

/// A few registers fewer are seldom missed, and may make room for a block.
void EvictChoice::planForBlock() {
  constexpr unsigned MostPercent = 5;
  if (!Device || !F.IsKernel || !ptx::getLaunchBounds(F).MaxThreads ||
      Options.FlagsStateBounds)
    return;
  auto Count = [&](unsigned Registers) {
    return getOccupancy(*Device, getBlock(Registers)).BlocksPerSM;
  };
  bool KnowsLaunch =
      Options.DynamicShared || none_of(M.Variables, [](const ptx::Symbol *V) {
        return V->Space == MemorySpace::Shared && !V->Size;
      });
  unsigned Now = Count(Start->Registers), Budget = getBudget(F, Now + 1);
  GainsBlock = Now && Budget < Start->Registers &&
               100 * Start->Registers <= (100 + MostPercent) * Budget &&
               Count(Budget) > Now && KnowsLaunch &&
               ptx::canSetBlocksPerSM(M, F, Now + 1, Now);
  if (GainsBlock)
    Recipes = {{.Blocks = Now + 1}};
}

void EvictChoice::observe(const Build &Current) {
  const FunctionUsage &Usage = Current.get(F.Name).Usage;
  if (Start) {
    GainsBlock = false;
    if (Recipes.size() < 2)
      return;
    // Where the first recipe has removed most of the spill, more of the same
    // may remove the rest. Where it has gained but is still far off, the rest
    // is out of any recipe's reach.
    if (3 * Usage.SpillStores <= Start->SpillStores) {
      unsigned Blocks = Recipes[0].Blocks;
      Recipes[1] = getThorough();
      Recipes[1].Blocks = Blocks;
    } else if (Usage.SpillStores < Start->SpillStores && isFarOff(Usage)) {
      Recipes.truncate(1);
    }
    return;
  }
  Start = Usage;
  Device = getDeviceLimits(Current.getArchitecture());
  // A device function has the registers of the kernels that call it.
  for (const ptx::Function *Caller : Functions)
    Start->Registers =
        std::max(Start->Registers, Current.get(Caller->Name).Usage.Registers);
  if (Start->SpillStores)
    planForSpills();
  else
    planForBlock();
}

ptx::PassResult EvictChoice::make(unsigned Index, bool IsJudged) {
  if (!IsJudged) {
    Device =
        getDeviceLimits(Architecture::parse(M.Target).value_or(Architecture()));
    Start = {.Registers = Options.RegisterLimit,
             .StaticShared = ptx::boundStaticShared(M, F)};
  }
  Recipe R = IsJudged    ? Recipes[Index]
             : mayPark() ? Recipe{0, Usual.MaxPrice, 0}
                         : Recipe{0, Thorough.MaxPrice};
  unsigned Budget = R.Blocks ? getBudget(F, R.Blocks) : Start->Registers;
  ptx::PassResult Result;
  auto Report = [&](std::optional<ptx::SiteFinding> Found) {
    if (Found)
      Result.Findings.emplace_back(std::move(*Found)).Parent = &F;
  };
  ptx::Editor E(M, F);
  ptx::FunctionAnalyses Analyses(F);
  if (Options.Recompute && R.MaxPrice)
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
  if (R.Blocks) {
    ptx::setBlocksPerSM(E, R.Blocks);
    bool IsRaised = Budget > Start->Registers;
    Report(ptx::SiteFinding{
        {Finding::Kind::Rewritten, IsRaised ? "cap-raised" : "cap-lowered",
         IsRaised ? formatv("a thread may now have {0} registers, where ptxas "
                            "settled for {1}",
                            Budget, Start->Registers)
                        .str()
                  : formatv("with {0} registers instead of {1}, an SM holds "
                            "{2} blocks",
                            Budget, Start->Registers, R.Blocks)
                        .str()}});
  }
  if (!Result.Findings.empty())
    E.print(Result.Edits);
  return Result;
}

std::vector<ptx::SiteFinding> EvictChoice::explain(Decision Outcome) {
  std::vector<ptx::SiteFinding> Findings;
  if (Outcome.Best) {
    Findings = std::move(Outcome.Best->Findings);
    if (Outcome.After != Outcome.Before)
      Findings.back().Report.append("; ptxas reports " + Outcome.After +
                                    ", down from " + Outcome.Before);
  } else if (!Outcome.PassedOver.empty() && Start && Start->SpillStores) {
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
