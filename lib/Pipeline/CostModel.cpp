//===- CostModel.cpp - How long a kernel's SASS takes ---------------------===//
//
// One warp is played through. It waits as ptxas has scheduled it: for its stall
// counts, and for the scoreboards of its loads. So loads that are in flight
// together cost one latency. Each loop is played twice, and the second round
// stands for all later ones.
//
// Further blocks hide those waits, but not the time for which each unit of the
// SM is busy. The estimate is a smooth maximum of these bounds. docs/judge.md
// has the figures.
//
//===----------------------------------------------------------------------===//

#include "CostModel.h"
#include "Core/Analysis/Dominators.h"
#include "Core/Target/Registers.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <array>
#include <cmath>

using namespace llvm;
using namespace tilefit;
using sass::Kind;

Residents tilefit::getResidents(const DeviceLimits &Device,
                                const BlockUsage &Block, unsigned MaxBlocks) {
  // The carve-outs of the CUDA Programming Guide, in KiB.
  static constexpr unsigned Steps[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
  unsigned Blocks = std::max(
      1U, std::min(getOccupancy(Device, Block).BlocksPerSM, MaxBlocks));
  uint64_t Needed = Blocks * (Block.StaticShared + Block.DynamicShared +
                              Device.SharedReserved);
  uint64_t Carved = Device.SharedPerSM;
  for (uint64_t Step : Steps)
    if (Step << 10 >= Needed)
      Carved = std::min(Carved, Step << 10);
  return {Blocks, unsigned(divideCeil(Block.Threads, ThreadsPerWarp)),
          Device.SharedPerSM - Carved + LeastL1Bytes};
}

static std::vector<CFGBlock> buildGraph(const sass::Function &F) {
  auto Ends = [](const sass::Instruction &I) {
    return is_contained({Kind::Branch, Kind::Call, Kind::End}, I.What);
  };
  std::vector<bool> Begins(F.size() + 1);
  for (auto [Index, I] : enumerate(F)) {
    if (Ends(I))
      Begins[Index + 1] = true;
    if (I.Target)
      Begins[*I.Target] = true;
  }
  std::vector<CFGBlock> Blocks;
  std::vector<unsigned> BlockOf;
  for (unsigned Index : seq<unsigned>(F.size())) {
    if (Index == 0 || Begins[Index])
      Blocks.push_back({Index});
    Blocks.back().End = Index + 1;
    BlockOf.push_back(Blocks.size() - 1);
  }
  for (unsigned From : seq<unsigned>(Blocks.size())) {
    const sass::Instruction &Last = F[Blocks[From].End - 1];
    if (Last.Target)
      addEdge(Blocks, From, BlockOf[*Last.Target]);
    if (From + 1 != Blocks.size() &&
        (!Ends(Last) || Last.IsConditional || Last.What == Kind::Call))
      addEdge(Blocks, From, From + 1);
  }
  // Code that nothing leads to is a case of the last indirect branch.
  std::optional<unsigned> Switch;
  for (unsigned Index : seq<unsigned>(Blocks.size())) {
    if (Switch && Blocks[Index].Preds.empty())
      addEdge(Blocks, *Switch, Index);
    if (const sass::Instruction &Last = F[Blocks[Index].End - 1];
        Last.What == Kind::Branch && !Last.Target)
      Switch = Index;
  }
  return Blocks;
}

std::vector<std::optional<unsigned>>
tilefit::getLoopDepths(const sass::Function &F) {
  // A shorter loop only polls a barrier.
  constexpr unsigned LeastLoop = 6;
  std::vector<std::optional<unsigned>> Depths(F.size());
  if (F.empty())
    return Depths;
  std::vector<CFGBlock> Blocks = buildGraph(F);
  DominatorTree Dominators(Blocks);
  LoopNest Loops(Blocks, Dominators);
  auto ForEachLoop = [&](unsigned Block, auto Visit) {
    for (unsigned Loop = Loops.getLoop(Block); Loop != LoopNest::None;
         Loop = Loops.getParent(Loop))
      Visit(Loop);
  };
  std::vector<unsigned> Sizes(Blocks.size());
  for (unsigned Block : Dominators.getPostOrder())
    ForEachLoop(Block, [&](unsigned Loop) {
      Sizes[Loop] += Blocks[Block].End - Blocks[Block].Begin;
    });

  // The depth of the calls that lead to each block.
  std::vector<unsigned> Called(Blocks.size());
  for (unsigned Block : reverse(Dominators.getPostOrder())) {
    const CFGBlock &B = Blocks[Block];
    unsigned Depth = Called[Block];
    ForEachLoop(Block,
                [&](unsigned Loop) { Depth += Sizes[Loop] >= LeastLoop; });
    std::fill(Depths.begin() + B.Begin, Depths.begin() + B.End, Depth);
    const sass::Instruction &Last = F[B.End - 1];
    for (unsigned Next : B.Succs) {
      bool IsCall =
          Last.What == Kind::Call && Last.Target == Blocks[Next].Begin;
      Called[Next] = std::max(Called[Next], IsCall ? Depth : Called[Block]);
    }
  }
  return Depths;
}

namespace {

enum Unit : uint8_t { Issue, ALU, XU, Tensor, L1, L2, Global, NumUnits };

/// What one instruction takes, for all the warps of a block.
struct Demand {
  std::array<double, NumUnits> Busy{};
  /// Until its result is there, once the units have served it.
  double Latency = 0;
};

/// What instructions take in one build of a kernel.
class Machine {
public:
  Machine(const sass::Function &F, const Residents &SM,
          const CostParameters &P);
  Demand getDemand(const sass::Instruction &I) const;

private:
  const CostParameters &P;
  double Warps;
  /// The share of spilled bytes that L1 does not keep.
  double Misses;
  double LoadRate;
};

/// The clock of a warp whose block has an SM to itself.
class Timeline {
public:
  /// The cycles that pass until the next instruction may issue.
  double play(const sass::Instruction &I, const Demand &Needs);
  unsigned getMostInFlight() const { return MostInFlight; }

private:
  double Now = 0;
  std::array<double, NumUnits> FreeAt{};
  std::array<double, sass::NumScoreboards> ReadyAt{};
  /// When the loads so far are back, and the wgmmas before the last wait.
  double Loads = 0, EarlierMatrices = 0;
  /// The loads that may still be in flight: when each is back, and its bytes.
  SmallVector<std::pair<double, unsigned>> Pending;
  unsigned MostInFlight = 0;
};

} // namespace

Machine::Machine(const sass::Function &F, const Residents &SM,
                 const CostParameters &P)
    : P(P), Warps(SM.WarpsPerBlock) {
  DenseSet<uint64_t> Words;
  for (const sass::Instruction &I : F)
    if (I.Slot)
      Words.insert_range(
          seq<uint64_t>(*I.Slot / 4, *I.Slot / 4 + divideCeil(I.Size, 4)));
  double Spilled = 4 * Warps * ThreadsPerWarp * SM.Blocks * Words.size();
  auto Cache = double(SM.L1Bytes);
  Misses = Spilled / (Spilled + P.SpillShare * Cache);
  // A load holds its line of L1 while it is in flight.
  LoadRate =
      1 / std::hypot(1 / P.GlobalRate, P.LoadLatency / (P.LoadShare * Cache));
}

Demand Machine::getDemand(const sass::Instruction &I) const {
  constexpr double Schedulers = 4, L1Rate = 128, L1Latency = 30;
  double Turns = Warps / Schedulers, Bytes = Warps * ThreadsPerWarp * I.Size;
  Demand Needs{.Latency = L1Latency};
  // The shares of its bytes that come from L2, and from beyond.
  auto Access = [&](double OfL2, double OfGlobal, double Rate) {
    Needs.Busy[L1] = std::max(Warps, Bytes / L1Rate);
    Needs.Busy[L2] = OfL2 * Bytes / P.L2Rate;
    Needs.Busy[Global] = OfGlobal * Bytes / Rate;
  };
  Needs.Busy[Issue] = Turns;
  switch (I.What) {
  case Kind::Integer:
    Needs.Busy[ALU] = 2 * Turns;
    break;
  case Kind::Special:
    Needs.Busy[XU] = 8 * Turns;
    break;
  case Kind::Matrix:
    Needs.Busy[Tensor] = 2 * Turns * I.Size;
    break;
  case Kind::AsyncMatrix:
    Needs.Busy[Tensor] = Turns * I.Size / 2;
    break;
  case Kind::Shared:
    Access(0, 0, P.GlobalRate);
    break;
  case Kind::GlobalLoad:
    Access(1, 1, LoadRate);
    Needs.Latency = P.LoadLatency;
    break;
  case Kind::GlobalStore:
    Access(1, 1, P.GlobalRate);
    break;
  case Kind::AsyncCopy:
    // Blocks share their tiles, so L2 has most of them.
    Access(1, 0, P.GlobalRate);
    Needs.Latency = P.CopyLatency;
    break;
  case Kind::LocalLoad:
    Access(Misses, 0, P.GlobalRate);
    Needs.Latency += Misses * P.L2Latency;
    break;
  case Kind::LocalStore:
    Access(1, Misses, P.GlobalRate);
    break;
  default:
    break;
  }
  return Needs;
}

double Timeline::play(const sass::Instruction &I, const Demand &Needs) {
  constexpr double MatrixLatency = 100;
  double Before = Now;
  for (unsigned Mask = I.Awaits; Mask; Mask &= Mask - 1)
    Now = std::max(Now, ReadyAt[countr_zero(Mask)]);
  if (I.What == Kind::MatrixWait) {
    Now = std::max(Now,
                   I.Size ? EarlierMatrices : FreeAt[Tensor] + MatrixLatency);
    EarlierMatrices = FreeAt[Tensor];
  } else if (I.What == Kind::AsyncMatrix) {
    FreeAt[Tensor] = std::max(FreeAt[Tensor], Now) + Needs.Busy[Tensor];
  }
  // The average warp queues behind half of its block.
  double Done = Now;
  for (Unit Queue : {L2, Global})
    if (Needs.Busy[Queue] > 0) {
      FreeAt[Queue] = std::max(FreeAt[Queue], Now) + Needs.Busy[Queue] / 2;
      Done = std::max(Done, FreeAt[Queue]);
    }
  Done += Needs.Latency;
  // L1 answers in order, so even a reload that hits waits for earlier misses.
  if (I.What == Kind::LocalLoad)
    Done = std::max(Done, Loads);
  else if (I.What == Kind::GlobalLoad || I.What == Kind::AsyncCopy)
    Loads = std::max(Loads, Done);
  if (I.What == Kind::GlobalLoad) {
    erase_if(Pending, [&](auto Load) { return Load.first <= Now; });
    Pending.emplace_back(Done, I.Size);
    MostInFlight =
        std::max(MostInFlight, sum_of(make_second_range(Pending), 0U));
  }
  if (I.Signals) {
    double &Ready = ReadyAt[countr_zero(I.Signals)];
    Ready = std::max(Ready, Done);
  }
  Now += I.Stall;
  return Now - Before;
}

/// What every build of a kernel has to do, in no particular unit.
static double getWork(const sass::Instruction &I) {
  switch (I.What) {
  case Kind::Matrix:
  case Kind::AsyncMatrix:
  case Kind::GlobalLoad:
  case Kind::GlobalStore:
  case Kind::AsyncCopy:
    return I.Size;
  case Kind::MultiplyAdd:
    return 1;
  default:
    return 0;
  }
}

Cost tilefit::estimateCost(const sass::Function &F, const Residents &SM,
                           const CostParameters &P) {
  // Deeper loops are not taken to run more often.
  constexpr unsigned MaxDepth = 8;
  std::vector<std::optional<unsigned>> Depths = getLoopDepths(F);
  std::array<double, MaxDepth + 1> Counts;
  for (auto [Depth, Count] : enumerate(Counts))
    Count = std::pow(P.Trips, Depth);

  Machine Units(F, SM, P);
  Timeline Clock;
  std::array<double, NumUnits> Busy{};
  double Alone = 0, Work = 0, Instructions = 0;
  std::vector<double> Latest(F.size());
  std::vector<unsigned> Rounds(F.size());
  for (unsigned Next = 0; Next != F.size();) {
    unsigned Index = Next++;
    if (!Depths[Index])
      continue;
    const sass::Instruction &I = F[Index];
    double Count = Counts[std::min(*Depths[Index], MaxDepth)];
    Demand Needs = Units.getDemand(I);
    double Cycles = Clock.play(I, Needs);
    if (Rounds[Index]++ == 0) {
      Alone += Count * Cycles;
      Work += Count * getWork(I);
      Instructions += Count;
      for (auto [Sum, Own] : zip(Busy, Needs.Busy))
        Sum += Count * Own;
    } else {
      Alone += (Count - 1) * (Cycles - Latest[Index]);
    }
    Latest[Index] = Cycles;
    if (I.What == Kind::Branch && I.Target && *I.Target <= Index && Count > 1 &&
        Rounds[*I.Target] == 1)
      Next = *I.Target;
  }

  double Sum = std::pow(Alone / SM.Blocks, P.Overlap);
  for (double Cycles : Busy)
    Sum += std::pow(Cycles, P.Overlap);
  Work = std::max(Work, 1.0);
  return {std::max(std::pow(Sum, 1 / P.Overlap), 1.0) / Work,
          std::max(Instructions, 1.0) / Work, Clock.getMostInFlight()};
}
