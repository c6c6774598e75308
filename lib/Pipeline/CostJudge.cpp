//===- CostJudge.cpp - Judge by a model of the SASS -----------------------===//

#include "CostJudge.h"
#include "Optimize.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace tilefit;
using Kind = Verdict::Kind;

/// The speed-up that counts as one, and that which outweighs a loss in the log.
static constexpr double ClearGain = 1.05, OverrulingGain = 1.10;
/// Ratios that ptxas's scheduling, and the model's error, account for.
static constexpr double Noise = 1.01, ModelError = 1.03;
/// The model is too kind to builds that issue much more than this.
static constexpr double MostInstructions = 1.10;
/// And to those with under this share of the loads in flight.
static constexpr double FewerLoads = 0.75;
/// No loop may lose, however long it turns out to run.
static constexpr double ManyTrips = 64;

CostJudge::CostJudge(const ptx::Module &M, const OptimizeOptions &Options,
                     const CostParameters &Parameters)
    : PtxasJudge(M, Options), Reader(Options.Nvdisasm), Parameters(Parameters) {
}

static bool canModel(const Build &B, const Scope &Functions) {
  return getDeviceLimits(B.getArchitecture()) &&
         any_of(Functions,
                [&](auto *F) { return !B.get(F->Name).Code.empty(); });
}

Residents CostJudge::getResidents(const Build &B, const ptx::Function &F,
                                  const FunctionFigures &Figures,
                                  unsigned MaxBlocks) {
  constexpr unsigned UsualThreads = 256;
  uint64_t Stated = getStatedThreads(F);
  unsigned Threads =
      Stated ? std::min<uint64_t>(Stated, MaxThreadsPerBlock) : UsualThreads;
  // A function that is linked later takes its caller's occupancy.
  return tilefit::getResidents(*getDeviceLimits(B.getArchitecture()),
                               getBlock(F, Figures, Threads),
                               F.IsKernel ? MaxBlocks : 2);
}

Error CostJudge::addChange(const Build &B, const ptx::Function &F,
                           const FunctionFigures &Old,
                           const FunctionFigures &New, Change &Total) {
  unsigned SM = B.getArchitecture().SM;
  Expected<const sass::Function &> OldCode = Reader.read(Old.Code, SM);
  if (!OldCode)
    return OldCode.takeError();
  Expected<const sass::Function &> NewCode = Reader.read(New.Code, SM);
  if (!NewCode)
    return NewCode.takeError();
  Residents Before = getResidents(B, F, Old);
  // An unknown launch may leave no room for a further block.
  Residents After =
      getResidents(B, F, New, knowsLaunch(F) ? ~0U : Before.Blocks);
  Cost Was = estimateCost(*OldCode, Before, Parameters),
       Is = estimateCost(*NewCode, After, Parameters);
  CostParameters Long = Parameters;
  Long.Trips = ManyTrips;
  Total.Gain = std::max(Total.Gain, Was.Time / Is.Time);
  Total.Loss = std::max({Total.Loss, Is.Time / Was.Time,
                         estimateCost(*NewCode, After, Long).Time /
                             estimateCost(*OldCode, Before, Long).Time});
  Total.Instructions =
      std::max(Total.Instructions, Is.Instructions / Was.Instructions);
  Total.HasFewerLoads |=
      Is.InFlight * After.Blocks < FewerLoads * Was.InFlight * Before.Blocks;
  Total.HasWgmma |= any_of(*OldCode, [](const sass::Instruction &I) {
    return I.What == sass::Kind::AsyncMatrix;
  });
  Total.DropsNote |= New.Notes.size() < Old.Notes.size();
  return Error::success();
}

void CostJudge::expect(const Build &OldBuild, const Build &NewBuild,
                       const Scope &Functions) {
  NewBuild.forEachPair(OldBuild, Functions, [&](auto &, auto &Old, auto &New) {
    if (!Old.Code.empty() && !New.Code.empty()) {
      Reader.expect(Old.Code, OldBuild.getArchitecture().SM);
      Reader.expect(New.Code, NewBuild.getArchitecture().SM);
    }
  });
}

Verdict CostJudge::compare(const Build &OldBuild, const Build &NewBuild,
                           const Scope &Functions) {
  Verdict ByLog = PtxasJudge::compare(OldBuild, NewBuild, Functions);
  // No time of a load from tensor memory has gone into the model.
  if (!canModel(OldBuild, Functions) || !canModel(NewBuild, Functions) ||
      (ByLog.is(Kind::Better) &&
       chunksTensorDrain(OldBuild, NewBuild, Functions)))
    return ByLog;
  if (std::optional<Verdict> Veto = findVeto(OldBuild, NewBuild, Functions))
    return *Veto;

  Change Total;
  std::string Failure;
  expect(OldBuild, NewBuild, Functions);
  NewBuild.forEachPair(OldBuild, Functions, [&](auto &F, auto &Old, auto &New) {
    if (!Old.Code.empty() && !New.Code.empty())
      if (Error E = addChange(NewBuild, F, Old, New, Total))
        Failure = toString(std::move(E));
  });
  if (!Failure.empty())
    return ByLog.is(Kind::Better) ? ByLog : Verdict{Kind::NotMeasured, Failure};

  if (!ByLog.is(Kind::Worse) && Total.HasFewerLoads)
    ByLog = {Kind::Worse, "it has fewer loads in flight"};
  if (ByLog.is(Kind::Worse))
    return Total.Loss <= Noise && Total.Gain >= OverrulingGain
               ? Verdict{Kind::Better}
               : ByLog;
  if (Total.Loss > ModelError)
    return {Kind::Worse, formatv("it may take {0:P0} longer", Total.Loss - 1)};
  // The time between two wgmmas turns on ptxas's schedule, by more than a small
  // spill costs.
  if (Total.HasWgmma && Total.Instructions > Noise && Total.Gain < ClearGain &&
      !Total.DropsNote)
    return {Kind::Same};
  // Where the model cannot tell, the log decides.
  bool SpillsLess =
      getSpills(NewBuild, Functions) < getSpills(OldBuild, Functions);
  bool IsBetter = Total.Loss <= Noise
                      ? Total.Gain >= (SpillsLess ? ModelError : ClearGain) ||
                            ((SpillsLess || Total.DropsNote) &&
                             Total.Instructions <= MostInstructions)
                      : SpillsLess && !seesRoom(NewBuild, Functions) &&
                            Total.Instructions <= Noise;
  return {IsBetter ? Kind::Better : Kind::Same};
}

double CostJudge::estimate(const Build &B, const Scope &Functions) {
  if (!canModel(B, Functions))
    return PtxasJudge::estimate(B, Functions);
  expect(B, B, Functions);
  // Nothing says how often each runs, so this is their geometric mean.
  double Sum = 0, Count = 0;
  for (const ptx::Function *F : Functions) {
    const FunctionFigures &Figures = B.get(F->Name);
    if (Figures.Code.empty())
      continue;
    Expected<const sass::Function &> Code =
        Reader.read(Figures.Code, B.getArchitecture().SM);
    if (!Code) {
      consumeError(Code.takeError());
      return PtxasJudge::estimate(B, Functions);
    }
    Sum += std::log(
        estimateCost(*Code, getResidents(B, *F, Figures), Parameters).Time);
    ++Count;
  }
  return std::exp(Sum / Count);
}

std::unique_ptr<Judge>
tilefit::makeDefaultJudge(const ptx::Module &M,
                          const OptimizeOptions &Options) {
  if (Options.Nvdisasm.empty())
    return makePtxasJudge(M, Options);
  return std::make_unique<CostJudge>(M, Options);
}
