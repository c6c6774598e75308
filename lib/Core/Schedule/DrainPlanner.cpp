//===- DrainPlanner.cpp - Choose the least change that fits ---------------===//

#include "DrainPlanner.h"
#include "Arms.h"
#include "Fusion.h"
#include "Lanes.h"
#include "Pressure.h"
#include "Regions.h"
#include "Scheduler.h"
#include "Taper.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

/// What ptxas needs beyond the values that the model sees: the stack pointer,
/// temporaries, and gaps where loads and stores want aligned registers.
static constexpr unsigned Reserve = 8;
/// ptxas rejects a tcgen05.ld unless the budget exceeds its width by this much.
static constexpr unsigned LoadHeadroom = 18;
/// How far ptxas runs ahead with loads that no fence holds back.
static constexpr unsigned Lookahead = 32;
/// The cost of an order that would round differently.
static constexpr unsigned Unusable = 1U << 30;

namespace {

using LazyLinks = std::optional<std::vector<FusionLink>>;

struct Candidate {
  Strategy How;
  Schedule Order;
  Pressure Peak;
  /// The registers that ptxas is likely to use for it, less the Reserve.
  unsigned Cost = 0;
  bool IsTapered = false;
};

class Planner {
public:
  Planner(const DrainFunction &F, const Run &R, LazyLinks &Links,
          const DrainOptions &Options);
  std::optional<DrainPlan> plan();
  /// Whether it is over the budget even if ptxas loads nothing ahead.
  bool isOverBudget() const { return Before.total() + Reserve > Budget; }

private:
  bool canLoad(unsigned Width) const {
    return !FromTensorMemory || Width < 16 || Width + LoadHeadroom <= Budget;
  }
  /// The registers that ptxas may load earlier than the text does.
  unsigned getAhead() const {
    unsigned Later = TileWidth - std::min(TileWidth, Before.Loaded);
    return Options.Fence ? std::min(Lookahead, Later) : 0;
  }
  bool isWorthALook() const;
  bool fitsAsItStands() const;
  bool isOnlyConverted() const;
  bool loadsAfterGuard() const;
  bool mustAct() const;
  bool hasClearMargin() const;
  bool wouldStall(const Candidate &Best) const;
  unsigned getTarget() const;
  Candidate evaluate(bool Stream, unsigned ChunkWidth, unsigned Window) const;
  Candidate search(unsigned Narrowest) const;
  Candidate taper(Candidate Even) const;
  Candidate searchAllWidths();
  DrainStep getStep(const Schedule::Item &I) const;
  void fillSteps(const Candidate &Best, DrainPlan &Plan) const;
  std::string getName() const;
  Finding describeRewrite(const Candidate &Best) const;
  Finding describeMisfit(const Candidate &Best) const;

  const DrainFunction &F;
  const Run &R;
  LazyLinks &Links;
  const DrainOptions &Options;
  unsigned Budget;
  Graph G;
  /// For G, once the drain is known to need a new order.
  std::optional<FusionKeeper> Fusion;
  Pressure Before;
  /// The registers that all the sources load, and the most that one load does.
  unsigned TileWidth = 0, WidestLoad = 0;
  bool FromTensorMemory = false, FromGlobalMemory = false;
};

} // namespace

Planner::Planner(const DrainFunction &F, const Run &R, LazyLinks &Links,
                 const DrainOptions &Options)
    : F(F), R(R), Links(Links), Options(Options),
      Budget(Options.Budget ? Options.Budget : R.Budget),
      G(buildGraph(F, R, MinChunkWidth)),
      Before(getPeakPressure(G, to_vector(seq<unsigned>(G.Nodes.size())))) {
  for (const Node &N : G.Nodes) {
    if (!N.isSource())
      continue;
    TileWidth += N.Width;
    WidestLoad = std::max(WidestLoad, N.Width * N.NumSlices);
    FromTensorMemory |= N.is(Node::Kind::TensorLoad);
    FromGlobalMemory |= any_of(N.Origin->Ops, [&](unsigned Op) {
      return F.Ops[Op].Space == MemorySpace::Global &&
             hasAny(F.Ops[Op].Effects, Effect::Read);
    });
  }
}

/// ptxas schedules a few ordinary loads well by itself, and straight code too.
bool Planner::isWorthALook() const {
  if (!R.IsRegion)
    return FromTensorMemory || TileWidth >= Budget / 2;
  return isOverBudget() &&
         (Before.Loaded >= Budget / 2 || hasManyBranches(F, R.Units));
}

bool Planner::fitsAsItStands() const {
  if (!canLoad(WidestLoad))
    return false;
  // Where the function is known to spill, any drain near the limit is suspect.
  if (Options.Effort)
    return Before.total() + TileWidth - std::min(TileWidth, Before.Loaded) <
           Budget / 2;
  return Before.total() + getAhead() + Reserve <= Budget;
}

/// Whether one batch of tensor-memory loads goes straight into conversions.
bool Planner::isOnlyConverted() const {
  if (!FromTensorMemory || Before.Loaded < TileWidth)
    return false;
  bool IsLoading = false, HasStored = false, HasAnchor = false;
  for (const Node &N : G.Nodes) {
    unsigned In = 0, Out = 0;
    for (unsigned V : N.Uses)
      In += G.Values[V].IsLoaded ? G.Values[V].Bits : 0;
    for (unsigned V : N.Defs)
      Out += G.Values[V].IsLoaded ? 0 : G.Values[V].Bits;
    if ((N.isSource() && (HasStored || HasAnchor)) ||
        (In && (HasAnchor || !N.is(Node::Kind::Pure) || 2 * Out > In)))
      return false;
    IsLoading |= N.isSource();
    HasStored |= IsLoading && N.is(Node::Kind::Store);
    HasAnchor |= IsLoading && N.isAnchor();
  }
  return true;
}

/// If so, ptxas has no order of its own to offer.
bool Planner::loadsAfterGuard() const {
  bool IsLoading = false, AfterGuard = false;
  for (const Node &N : G.Nodes) {
    if (N.isSource() && AfterGuard)
      return true;
    AfterGuard |= IsLoading && N.is(Node::Kind::Guard);
    IsLoading |= N.isSource();
  }
  return false;
}

/// Whether a judge or the user answers for the result, or there is no other.
bool Planner::mustAct() const {
  return Options.Effort || Options.Budget || Options.ChunkWidth ||
         !canLoad(WidestLoad);
}

/// Whether the model may act with no word from ptxas. Where ptxas would have
/// coped, a new order can only cost registers, and so blocks.
bool Planner::hasClearMargin() const {
  if (mustAct())
    return true;
  if (R.IsRegion)
    return false;
  // ptxas itself sinks such loads to their conversions, and holds the results.
  if (isOnlyConverted())
    return Before.total() - TileWidth / 2 + std::max(WidestLoad, Lookahead) +
               Reserve >
           Budget;
  return Before.total() + getAhead() > Budget;
}

/// Each fence waits out the latency of its window. With only four loads from
/// global memory in flight, that cost more on Hopper than the few spills of
/// ptxas's own order.
bool Planner::wouldStall(const Candidate &Best) const {
  if (!FromGlobalMemory || Options.ChunkWidth || Best.Order.NumWindows <= 1)
    return false;
  unsigned Mean = std::max(Best.How.Window, TileWidth / Best.Order.NumWindows);
  // The smaller the budget, the more threads there are to have loads in flight.
  if (R.IsRegion)
    return Mean < Budget / 8;
  return !Best.How.Stream && Mean < Lookahead && !loadsAfterGuard();
}

/// The pressure to aim for.
unsigned Planner::getTarget() const {
  unsigned Usable = Budget - std::min(Budget, Reserve);
  if (Options.Effort <= 1)
    return Usable;
  return Options.Effort < DrainOptions::MaxEffort ? Usable * 2 / 3 : 0;
}

/// The registers that ptxas wastes when it fits wide windows in among held
/// results. With 128 of those, ptxas 13.0 loses none at a window of 16, 46 at
/// 32 and up to 63 at 64.
static unsigned getFragmentation(unsigned Window, const Pressure &Peak) {
  if (Window <= 16)
    return 0;
  return Window == 32 ? Peak.MostResults / 2 : Peak.MostResults;
}

Candidate Planner::evaluate(bool Stream, unsigned ChunkWidth,
                            unsigned Window) const {
  Candidate C{{Stream, ChunkWidth, Window, Options.Fence}};
  C.Order = schedule(G, C.How);
  assignArms(G, C.Order);
  C.Peak = getPeakPressure(G, C.Order.getNodeOrder());
  C.Cost = Fusion->keepFusion(C.Order)
               ? C.Peak.total() + getFragmentation(Window, C.Peak)
               : Unusable;
  return C;
}

/// The first strategy that meets the target, or else the best. Holding comes
/// before streaming, and a wide window before a narrow one.
Candidate Planner::search(unsigned Narrowest) const {
  unsigned Widest = Options.ChunkWidth ? Options.ChunkWidth : MaxChunkWidth;
  unsigned Target = getTarget();

  // A region has no memory to release, and so no reason to hold. To hold what a
  // branch converts, all threads would have to convert it.
  bool Stream = R.IsRegion || any_of(G.Nodes, [](const Node &N) {
                  return N.getArm() && N.is(Node::Kind::Store);
                });
  Candidate Least = evaluate(Stream, Narrowest, Narrowest);
  if (Least.Cost > Target) {
    Candidate Other = evaluate(!Stream, Narrowest, Narrowest);
    if (Other.Cost < Least.Cost)
      Least = std::move(Other);
  }
  Target = std::max(Target, Least.Cost);

  for (unsigned Window = Widest; Window > Narrowest; Window /= 2) {
    if (Window > Target || Window > PowerOf2Ceil(TileWidth) ||
        !canLoad(std::min(Window, WidestLoad)))
      continue;
    // Narrow chunks can follow stores that have to keep a scattered order.
    for (unsigned Width : {Window, Narrowest}) {
      Candidate Wider = evaluate(Least.How.Stream, Width, Window);
      if (Wider.Cost <= Target)
        return Wider;
      if (!Least.How.Stream || WidestLoad <= Narrowest)
        break;
    }
  }
  return Least;
}

/// Widens narrow windows wherever there is room.
Candidate Planner::taper(Candidate Even) const {
  if (Even.How.Window > 16 || Options.ChunkWidth)
    return Even;
  unsigned NumWindows = Even.Order.NumWindows;
  mergeWindows(G, Even.Order, getTarget());
  Even.IsTapered = Even.Order.NumWindows != NumWindows;
  return Even;
}

/// Goes below the narrowest usual chunk only where just that may make it fit.
Candidate Planner::searchAllWidths() {
  if (!Links)
    Links = findFusionLinks(F);
  Fusion.emplace(F, R, G, *Links);
  Candidate Best =
      search(Options.ChunkWidth ? Options.ChunkWidth : MinChunkWidth);
  bool Fits = Best.Cost + Reserve <= Budget;
  if (Fits && FromGlobalMemory && !Best.How.Stream)
    return taper(std::move(Best));
  if (Fits || Options.ChunkWidth || !FromTensorMemory)
    return Best;
  Graph Coarse = std::exchange(G, buildGraph(F, R, PairWidth));
  Fusion.emplace(F, R, G, *Links);
  Candidate InPairs = search(PairWidth);
  if (InPairs.Cost + Reserve <= Best.Cost && InPairs.Cost <= Budget + Reserve)
    return taper(std::move(InPairs));
  G = std::move(Coarse);
  Fusion.emplace(F, R, G, *Links);
  return Best;
}

DrainStep Planner::getStep(const Schedule::Item &I) const {
  if (I.What == Schedule::Item::Kind::Wait)
    return {DrainStep::Kind::Wait};
  if (I.What == Schedule::Item::Kind::Fence)
    return {DrainStep::Kind::Fence};
  const Node &N = G.Nodes[I.First];
  DrainStep Step = N.Origin->Step;
  Step.Arm = I.Arm;
  if (const std::optional<TensorLoad> &Load = F.Ops[Step.First].Load;
      Load && I.Count != N.NumSlices) {
    Step.What = DrainStep::Kind::Chunk;
    Step.Chunk = getChunk(*Load, N.Slice * N.Width, I.Count * N.Width);
  }
  return Step;
}

void Planner::fillSteps(const Candidate &Best, DrainPlan &Plan) const {
  for (const Unit &U : R.Units)
    Plan.Before.push_back(U.Step);
  BitVector Stranding =
      findStrandingLoads(G, Best.Order.getNodeOrder(),
                         Budget - std::min(Budget, Best.Cost + Reserve));
  for (const Schedule::Item &I : Best.Order.Items)
    Plan.After.emplace_back(getStep(I)).Separates =
        F.SeparatesLoads && I.Count && Stranding[I.First] &&
        !Fusion->handsOn(I.First);

  // What stays in place at either end is no part of the plan.
  auto IsSame = [](const DrainStep &Old, const DrainStep &New) {
    return New.What == DrainStep::Kind::Ops && New.First == Old.First &&
           !Old.Arm && !New.Separates;
  };
  while (Plan.Before.size() > 1 && Plan.After.size() > 1 &&
         IsSame(Plan.Before.back(), Plan.After.back())) {
    Plan.Before.pop_back();
    Plan.After.pop_back();
  }
  auto [Old, New] = std::mismatch(Plan.Before.begin(), Plan.Before.end() - 1,
                                  Plan.After.begin(), Plan.After.end(), IsSame);
  Plan.Before.erase(Plan.Before.begin(), Old);
  Plan.After.erase(Plan.After.begin(), New);
}

static std::string describeHolders(const Pressure &Peak) {
  return formatv("{0} hold loaded values, {1} hold results that cannot be "
                 "stored yet, and {2} hold other values",
                 Peak.Loaded, Peak.Results, Peak.Other);
}

std::string Planner::getName() const {
  return R.IsRegion ? "element-wise region"
                    : formatv("drain of {0} registers", TileWidth).str();
}

Finding Planner::describeRewrite(const Candidate &Best) const {
  Finding Report{Finding::Kind::Rewritten,
                 Best.How.Stream ? "drain-streamed" : "drain-held"};
  std::string Gain = Best.Peak.total() < Before.total()
                         ? formatv(" instead of {0}", Before.total()).str()
                         : ", and fences keep ptxas from loading ahead";
  std::string Pace = !TileWidth ? "one element"
                     : Best.IsTapered
                         ? formatv("{0} or more", Best.How.Window).str()
                         : std::to_string(Best.How.Window);
  Report.Message =
      formatv("{0} is now {1} {2} at a time: it needs about {3} registers{4}, "
              "with a budget of {5}",
              getName(), Best.How.Stream ? "streamed" : "converted and held",
              Pace, Best.Peak.total(), Gain, Budget);
  if (Best.Peak.total() > Budget)
    Report.Message += ", so it still cannot fit: " + describeHolders(Best.Peak);
  return Report;
}

Finding Planner::describeMisfit(const Candidate &Best) const {
  Finding Report{Finding::Kind::Refused, "drain-cannot-fit"};
  Report.Message =
      formatv("drain of {0} registers cannot fit: the best legal order needs "
              "about {1} registers, with a budget of {2}: {3}",
              TileWidth, Best.Peak.total(), Budget, describeHolders(Best.Peak));
  Report.Remedy = Best.Peak.Other > Best.Peak.total() / 2
                      ? "keep fewer values live across it, or raise the budget"
                      : "store part of the tile before its memory is released, "
                        "or give each thread less of it";
  return Report;
}

/// The first load of the tile or, failing that, the first branch.
static unsigned findSite(const DrainFunction &F, const Run &R) {
  for (const Unit &U : R.Units)
    for (unsigned Op : U.Ops)
      if (U.IsSource &&
          hasAny(F.Ops[Op].Effects, Effect::TensorRead | Effect::Read))
        return Op;
  auto Branch = find_if(
      R.Units, [](const Unit &U) { return U.Step.Join != DrainStep::NoBlock; });
  return (Branch == R.Units.end() ? R.Units.front() : *Branch).Step.First;
}

std::optional<DrainPlan> Planner::plan() {
  if (!isWorthALook())
    return std::nullopt;

  DrainPlan Plan;
  Plan.FirstLoad = findSite(F, R);
  Plan.Figures = {{"budget ", "Budget", Budget},
                  {"; live as written ", "Live", Before.total()},
                  {" = loaded ", "Loaded", Before.Loaded},
                  {" + results ", "Results", Before.Results},
                  {" + other ", "Other", Before.Other}};
  if (any_of(R.Units,
             [&](const Unit &U) { return F.Ops[U.Ops.front()].IsFence; })) {
    Plan.Report = {Finding::Kind::Note, "drain-fenced",
                   "drain is fenced already, and is left alone"};
    return Plan;
  }
  if (!R.IsRegion && fitsAsItStands()) {
    Plan.Report = {Finding::Kind::Note, "drain-fits",
                   formatv("drain of {0} registers fits: it needs about {1}, "
                           "with a budget of {2}",
                           TileWidth, Before.total(), Budget)};
    return Plan;
  }

  if (feedsRelaxedOp(F, R)) {
    Plan.Report = {
        Finding::Kind::Refused, "drain-would-round",
        "drain is left alone: its arithmetic has the flag reassoc or "
        "arcp, which the backend may use otherwise in a new order",
        "drop those flags, or run tilefit on the PTX"};
    return Plan;
  }

  Candidate Best = searchAllWidths();
  append_values(Plan.Figures,
                Figure{"; reordered ", "NewLive", Best.Peak.total()},
                Figure{" = loaded ", "NewLoaded", Best.Peak.Loaded},
                Figure{" + results ", "NewResults", Best.Peak.Results},
                Figure{" + other ", "NewOther", Best.Peak.Other});
  bool Gains = Best.Peak.total() + Reserve <= Before.total();
  bool HalvesExcess =
      2 * Best.Peak.total() + Reserve <= Before.total() + Budget;
  // A region is worth a word, or a run of ptxas, only if it is the main cause.
  if (R.IsRegion && (!Gains || !HalvesExcess || wouldStall(Best)))
    return std::nullopt;
  // With ptxas at hand, its runs are better spent on other transforms.
  if (Options.Effort && !HalvesExcess && Best.Peak.total() > Budget + Reserve)
    Gains = false;
  // ptxas too converts ordinary loads early. If the tile alone spills in both
  // orders, only ptxas can say which spills less.
  if (Best.Peak.total() > Budget &&
      Best.Peak.MostResults + Best.How.Window + Reserve > Budget &&
      !mustAct() && !R.IsRegion && !FromTensorMemory && !loadsAfterGuard())
    Gains = false;
  // Keeping the fusion may have cost it every fence.
  bool FencesSuffice = Best.Peak.total() <= Budget &&
                       any_of(Best.Order.Items, [](const Schedule::Item &I) {
                         return I.What == Schedule::Item::Kind::Fence;
                       });
  if (Best.Cost == Unusable) {
    Plan.Report = {Finding::Kind::Refused, "drain-would-round",
                   "drain is left alone: a new order would change which "
                   "multiplies and adds ptxas fuses",
                   "write them as fma.rn, or as scalar mul.rn and add.rn"};
  } else if (Best.Cost <= Budget && wouldStall(Best)) {
    Plan.Report = {
        Finding::Kind::Refused, "drain-would-stall",
        "drain is left alone: it fits only with so few loads from global "
        "memory in flight that waiting costs more than spilling",
        "store part of the tile earlier, or set a chunk width to force it"};
  } else if ((Gains || FencesSuffice) && !hasClearMargin()) {
    Plan.Report = {
        Finding::Kind::Note, "drain-may-fit",
        formatv("{0} is left alone: as written it needs about {1}, with a "
                "budget of {2}, but ptxas may well fit it",
                getName(), Before.total(), Budget),
        "if it spills, let tilefit measure with ptxas, or set a budget"};
  } else if (Gains || FencesSuffice) {
    fillSteps(Best, Plan);
    Plan.Report = describeRewrite(Best);
  } else if (Best.Peak.total() <= Budget) {
    Plan.Report = {
        Finding::Kind::Note, "drain-fits",
        formatv("drain of {0} registers barely fits, and no other order is "
                "better: it needs about {1}, with a budget of {2}",
                TileWidth, Before.total(), Budget)};
  } else {
    Plan.Report = describeMisfit(Best);
  }
  return Plan;
}

Error DrainOptions::verify() const {
  if (Budget && (Budget < 2 * MinChunkWidth || Budget > MaxRegistersPerThread))
    return createStringError(
        "the budget must be from 16 to 255 registers, not " + Twine(Budget));
  if (ChunkWidth && (!isPowerOf2_32(ChunkWidth) || ChunkWidth < MinChunkWidth ||
                     ChunkWidth > MaxChunkWidth))
    return createStringError(
        "the chunk width must be 8, 16, 32, 64 or 128, not " +
        Twine(ChunkWidth));
  return Error::success();
}

std::vector<DrainPlan> tilefit::planDrains(const DrainFunction &F,
                                           const DrainOptions &Options) {
  std::vector<Run> Runs = findRuns(F);
  if (Runs.empty())
    return {};
  analyzeRegisters(F, Runs);
  if (F.HasRegions)
    for (Run &R : Runs)
      markRegion(F, R, Options.Budget ? Options.Budget : R.Budget);
  // Most runs are found to fit before anything asks for these.
  LazyLinks Links;
  std::vector<DrainPlan> Plans;
  bool MendsCause = false, LeavesCause = false;
  for (const Run &R : Runs) {
    Planner P(F, R, Links, Options);
    std::optional<DrainPlan> Plan = P.plan();
    if (!Plan)
      continue;
    if (P.isOverBudget()) {
      MendsCause |= !Plan->After.empty();
      LeavesCause |= Plan->Report.Outcome == Finding::Kind::Refused;
    }
    Plans.push_back(std::move(*Plan));
  }
  // A drain that fits is a suspect only while nothing else explains the spill.
  if (Options.Effort && LeavesCause && !MendsCause)
    for (DrainPlan &Plan : Plans)
      if (!Plan.After.empty())
        Plan = {Plan.FirstLoad,
                {Finding::Kind::Note, "drain-fits",
                 "drain fits, and another one explains the spill"}};
  return Plans;
}

bool tilefit::needsAnotherRound(ArrayRef<DrainPlan> Plans,
                                const DrainOptions &Options, unsigned Round) {
  constexpr unsigned MaxRounds = 4;
  auto IsRewritten = [](const DrainPlan &Plan) { return !Plan.After.empty(); };
  // Only a fence marks a drain as done.
  return Options.Fence && Round + 1 < MaxRounds && any_of(Plans, IsRewritten) &&
         !all_of(Plans, IsRewritten);
}
