//===- Evictor.cpp - Apply a recipe to one function -----------------------===//

#include "Evictor.h"
#include "Core/Target/NoteCodes.h"
#include "PTX/IR/Editor.h"
#include "PTX/IR/LaunchSize.h"
#include "PTX/Transforms/Budget/Cap.h"
#include "PTX/Transforms/Budget/Split.h"
#include "PTX/Transforms/Park/Park.h"
#include "PTX/Transforms/Recompute/Recompute.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

Evictor::Evictor(const ptx::Module &M, const ptx::Function &F,
                 const OptimizeOptions &Options, FunctionUsage Start,
                 Architecture Arch, bool IsNamed)
    : M(M), F(F), Options(Options), Start(std::move(Start)),
      Device(getDeviceLimits(Arch)),
      IsAskedToPark(Options.Park && Options.DynamicShared && F.IsKernel &&
                    Device),
      IsNamed(IsNamed) {}

StringRef Evictor::getObstacle() const {
  if (!Obstacle)
    Obstacle = IsAskedToPark ? ptx::findParkingObstacle(M, F, IsNamed) : "";
  return *Obstacle;
}

BlockUsage Evictor::getBlock(unsigned Registers) const {
  return {ptx::getLaunchBounds(F).MaxThreads, Registers, Start.Barriers,
          Start.StaticShared,
          ptx::getLaunchSize(M, F, Options.DynamicShared.value_or(0))};
}

/// The most dynamic shared memory that costs no block.
uint64_t Evictor::getMaxLaunchSize(unsigned Registers) const {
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
  return Most - std::min(Most, alignTo(Start.StaticShared, Alignment));
}

std::optional<Evictor::Cap> Evictor::findCap(int BlockSteps,
                                             unsigned LeastRegisters) const {
  LaunchBounds Bounds = ptx::getLaunchBounds(F);
  if (!Device || !F.IsKernel || !Bounds.MaxThreads || Options.FlagsStateBounds)
    return std::nullopt;
  auto Count = [&](unsigned Registers) {
    return getOccupancy(*Device, getBlock(Registers)).BlocksPerSM;
  };
  const unsigned Stock = Count(Start.Registers);
  // Several counts of blocks may give one budget.
  std::optional<Cap> Found;
  unsigned Registers = alignTo(Start.Registers, RegisterUnit);
  int Way = BlockSteps > 0 ? 1 : -1, Left = BlockSteps;
  for (Bounds.MinBlocks = Stock + (Way > 0);
       Stock && Left && Bounds.MinBlocks &&
       Bounds.MinBlocks <= Device->BlocksPerSM;
       Bounds.MinBlocks += Way) {
    unsigned Budget = getRegisterBudget(Bounds);
    if (Way > 0 ? Budget < Registers && Count(Budget) >= Bounds.MinBlocks
                : Budget > Registers) {
      Found = {Bounds.MinBlocks, Registers = Budget};
      Left -= Way;
    }
  }
  if (!Found || Found->Registers < LeastRegisters ||
      !ptx::canSetBlocksPerSM(M, F, Found->Blocks, Stock))
    return std::nullopt;
  return Found;
}

static Finding describeCap(Evictor::Cap New, unsigned Old) {
  if (New.Registers > Old)
    return {Finding::Kind::Rewritten, "cap-raised",
            formatv("a thread may now have {0} registers, where ptxas settled "
                    "for {1}",
                    New.Registers, Old)};
  return {Finding::Kind::Rewritten, "cap-lowered",
          formatv("with {0} registers instead of {1}, an SM holds {2} blocks",
                  New.Registers, Old, New.Blocks)};
}

ptx::PassResult Evictor::apply(const Recipe &R) const {
  std::optional<Cap> NewCap = findCap(R.BlockSteps);
  if (R.BlockSteps && !NewCap)
    return {};
  unsigned Budget = NewCap ? NewCap->Registers : Start.Registers;
  ptx::PassResult Result;
  auto Report = [&](std::optional<ptx::SiteFinding> Found) {
    if (!Found)
      return;
    Found->Parent = &F;
    if (!Found->Site)
      Found->Site = &F.Body[ptx::getEntryPoint(F)];
    Result.Findings.push_back(std::move(*Found));
  };
  ptx::Editor E(M, F);
  ptx::FunctionAnalyses Analyses(F);
  if (Options.Recompute && R.MaxPrice)
    Report(ptx::recomputeValues(E, Analyses,
                                {{Budget, R.RecomputeMargin}, R.MaxPrice}));
  if (R.ParkMargin && mayPark()) {
    if (errorToBool(Analyses.update(E)))
      return {};
    Report(ptx::parkValues(M, E, Analyses,
                           {{Budget, *R.ParkMargin},
                            ptx::getLaunchSize(M, F, *Options.DynamicShared),
                            getMaxLaunchSize(Budget)}));
  }
  if (NewCap) {
    ptx::setBlocksPerSM(E, NewCap->Blocks);
    Report(ptx::SiteFinding{describeCap(*NewCap, Start.Registers)});
  }
  if (!Result.Findings.empty())
    E.print(Result.Edits);
  return Result;
}

bool tilefit::mayDisturbSplit(const ptx::Module &M, const Scope &Functions,
                              const Build &B) {
  return any_of(Functions, [&](const ptx::Function *F) {
    return F->IsKernel &&
           (!ptx::getLaunchBounds(*F).fixesRegisters() ||
            is_contained(B.get("").Notes, fit::TooFewRegisters)) &&
           any_of(ptx::findCallees(M, *F), [](const ptx::Function *Reached) {
             return ptx::findSetmaxnreg(*Reached);
           });
  });
}
