//===- Split.cpp - Whether setmaxnreg may take effect ---------------------===//
//
// A block's pool is what its launch got: the count at entry for each thread. A
// setmaxnreg.inc waits until the pool has enough to spare.
//
// Barriers for the whole block cut a run into phases that all warpgroups pass
// together. Suppose that an inc waits forever. Then each other warpgroup comes
// to rest in the same phase: at an inc, a barrier, any other wait, or its exit,
// which is not known to give registers back. So if the most that each may hold
// at rest fits the pool, no inc waits forever, whoever waits for whom.
//
//===----------------------------------------------------------------------===//

#include "Split.h"
#include "Core/Target/Check.h"
#include "Roles.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::syscall;
using Kind = FlowOp::Kind;

/// Limits on the search. A kernel beyond them has no proof.
static constexpr unsigned MaxPhases = 4096, MaxAssumed = 6;

namespace {

/// A warp that is about to run Op.
struct State {
  unsigned Op = 0, Registers = 0;
  /// Its count has changed since it last waited for anything.
  bool IsFresh = false;

  auto operator<=>(const State &) const = default;
};

/// What a warpgroup may do in one phase.
struct Phase {
  /// The states in which it may begin the next.
  std::set<State> Next;
  unsigned MostAtRest = 0;
  bool Increases = false;
};

class SplitChecker {
public:
  explicit SplitChecker(FlowFunction Kernel) : F(std::move(Kernel)) {}

  /// With no \p FewestGroups, a block's copies tell whether it can work.
  std::optional<SplitFault> run(std::optional<unsigned> FewestGroups);
  std::optional<SplitFault> checkOccupancy() const;

private:
  std::optional<SplitFault> checkBounds();
  void classifyBarriers();
  std::optional<SplitFault> checkCases(unsigned Groups,
                                       const Case &Assumed) const;
  std::optional<SplitFault> checkPhases(ArrayRef<Role> Roles) const;
  std::optional<SplitFault> runPhase(const Role &R, const std::set<State> &From,
                                     Phase &Result) const;
  bool reaches(unsigned Groups, Kind What) const;
  std::vector<bool> markAfter(ArrayRef<unsigned> Roots,
                              unsigned Avoided = ~0U) const;
  bool repeats(unsigned Op) const;
  bool isDecidedOnce(ValueId Condition) const;

  FlowFunction F;
  unsigned Entry = 0;
  /// By warpgroup.
  std::vector<GroupValues> Values;
};

} // namespace

static SplitFault tooComplex() {
  return {"its paths cannot all be followed",
          "pick each role by %tid, with no recursion"};
}

std::vector<bool> SplitChecker::markAfter(ArrayRef<unsigned> Roots,
                                          unsigned Avoided) const {
  return markReachable(F.Ops.size(), Roots, [&](unsigned Op, auto Visit) {
    if (Op != Avoided)
      for (const FlowEdge &Edge : F.Ops[Op].Succs)
        Visit(Edge.To);
  });
}

bool SplitChecker::repeats(unsigned Op) const {
  return any_of(F.Ops[Op].Succs, [&](const FlowEdge &Edge) {
    return bool(markAfter(Edge.To)[Op]);
  });
}

/// A condition in a loop may be loaded anew, and differ from trip to trip.
bool SplitChecker::isDecidedOnce(ValueId Condition) const {
  return none_of(enumerate(F.Ops), [&](auto Op) {
    auto Tests = [&](const FlowEdge &Edge) { return Edge.If == Condition; };
    return any_of(Op.value().Succs, Tests) && repeats(Op.index());
  });
}

unsigned syscall::getEntryCount(const FlowFunction &Kernel) {
  unsigned Largest = 0;
  for (const FlowOp &Op : Kernel.Ops)
    if (Op.What == Kind::Increase)
      Largest = std::max(Largest, Op.Count);
  unsigned Budget = alignTo(getRegisterBudget(Kernel.Bounds), RegisterUnit);
  return Largest ? std::min(Budget, Largest) : Budget;
}

unsigned syscall::getWarpsPerSM(unsigned Registers) {
  return RegistersPerPartition /
         (alignTo(Registers, RegisterUnit) * ThreadsPerWarp) *
         RegisterPartitions;
}

std::optional<SplitFault> SplitChecker::checkBounds() {
  unsigned Threads = F.Bounds.MaxThreads;
  if (!Threads || Threads > MaxThreadsPerBlock || !F.Bounds.fixesRegisters())
    return {{"the kernel does not state both its block size and its registers "
             "at entry",
             "give both launch bounds, as in __launch_bounds__(384, 1)"}};
  for (const FlowOp &Op : F.Ops)
    if (Op.setsRegisters() && !Op.Count)
      return {{"a count is no constant", "make it one"}};
  Entry = getEntryCount(F);
  if (unsigned Most =
          alignTo(getRegisterBudget({.MaxThreads = Threads}), RegisterUnit);
      Entry > Most)
    return {{formatv("a block of {0} threads cannot be launched with {1} "
                     "registers each",
                     Threads, Entry),
             formatv("lower .maxnreg to {0}", Most)}};
  return std::nullopt;
}

/// While it ignored setmaxnreg, ptxas took only the registers that it needed,
/// so an SM may have held more blocks.
std::optional<SplitFault> SplitChecker::checkOccupancy() const {
  unsigned Warps = divideCeil(F.Bounds.MaxThreads, ThreadsPerWarp);
  // The peak is an estimate, so it gets a wide margin.
  unsigned Needed = F.PeakRegisters * 2 / 3 + 1;
  if (getWarpsPerSM(Needed) / Warps <= getWarpsPerSM(Entry) / Warps)
    return std::nullopt;
  for (const FlowOp &Op : F.Ops)
    if (Op.What == Kind::UnseenCall || Op.What == Kind::Poll)
      return {{"an SM may then hold fewer blocks, and one block may wait for "
               "another",
               "write the copy with .shared::cta if the grid allows for that"}};
  return std::nullopt;
}

/// Leaves as a Barrier only what no thread passes until all the others are at
/// one too, or have exited, and as a Poll only what lies in a loop.
void SplitChecker::classifyBarriers() {
  unsigned Threads = F.Bounds.MaxThreads;
  bool MayPassEarly = any_of(F.Ops, [&](const FlowOp &Op) {
    return Op.What == Kind::Arrive && (!Op.Count || Op.Count >= Threads);
  });
  for (auto [Index, Op] : enumerate(F.Ops)) {
    if (Op.What == Kind::Barrier || Op.What == Kind::BarrierFor) {
      bool IsWhole = Op.What == Kind::Barrier || Op.Count == Threads;
      Op.What = IsWhole && !MayPassEarly ? Kind::Barrier : Kind::Wait;
    } else if (Op.What == Kind::ClusterWait) {
      // If each thread passes it once, before any setmaxnreg, then all have
      // arrived by the time that an inc waits.
      std::vector<bool> Early = markAfter(FlowFunction::Entry, Index);
      bool IsFirst = none_of(enumerate(F.Ops), [&](auto Other) {
        return Other.value().setsRegisters() && Early[Other.index()];
      });
      Op.What = IsFirst && !repeats(Index) ? Kind::None : Kind::Wait;
    } else if (Op.What == Kind::Poll && !repeats(Index)) {
      Op.What = Kind::None;
    }
  }
}

std::optional<SplitFault> SplitChecker::runPhase(const Role &R,
                                                 const std::set<State> &From,
                                                 Phase &Result) const {
  std::set<State> Seen;
  for (SmallVector<State> Work(From.begin(), From.end()); !Work.empty();) {
    State S = Work.pop_back_val();
    if (!Seen.insert(S).second)
      continue;
    const FlowOp &Op = F.Ops[S.Op];
    bool Rests = is_contained(
        {Kind::Barrier, Kind::Wait, Kind::Poll, Kind::UnseenCall, Kind::Exit},
        Op.What);
    S.IsFresh &= !Rests;
    if (Op.setsRegisters() && Op.Count != S.Registers) {
      bool Increases = Op.What == Kind::Increase;
      if (Increases != (Op.Count > S.Registers))
        return {{formatv("setmaxnreg.{0} {1} may run in a warpgroup that has "
                         "{2} registers, which is undefined",
                         Increases ? "inc" : "dec", Op.Count, S.Registers),
                 "raise a count with inc, and lower it with dec"}};
      if (S.IsFresh)
        return {{"a warpgroup may change its count twice with no barrier "
                 "between, which is undefined",
                 "synchronize the warpgroup between the two"}};
      S = {S.Op, Op.Count, /*IsFresh=*/true};
      Result.Increases |= Increases;
      Rests = Increases;
    }
    if (Rests)
      Result.MostAtRest = std::max(Result.MostAtRest, S.Registers);
    if (Op.What == Kind::Exit)
      Result.Next.insert(S);
    for (unsigned Succ : R.getSuccs(S.Op)) {
      S.Op = Succ;
      if (Op.What == Kind::Barrier)
        Result.Next.insert(S);
      else
        Work.push_back(S);
    }
  }
  return std::nullopt;
}

std::optional<SplitFault>
SplitChecker::checkPhases(ArrayRef<Role> Roles) const {
  std::vector<std::set<State>> States(Roles.size(),
                                      {{FlowFunction::Entry, Entry}});
  for (std::set<decltype(States)> Seen; Seen.insert(States).second;) {
    if (Seen.size() > MaxPhases)
      return tooComplex();
    SmallVector<unsigned> Held;
    bool Increases = false;
    for (auto [R, From] : zip(Roles, States)) {
      Phase P;
      if (std::optional<SplitFault> Fault = runPhase(R, From, P))
        return Fault;
      Held.push_back(P.MostAtRest);
      Increases |= P.Increases;
      From = std::move(P.Next);
    }
    if (size_t Pool = Entry * Roles.size(); Increases && sum_of(Held) > Pool)
      return {
          {formatv("in a block of {0} threads the warpgroups may hold "
                   "{1:$[ + ]} registers a thread, but have {2} to share, "
                   "so one could wait forever",
                   Roles.size() * WarpgroupSize, iterator_range(Held), Pool),
           formatv("pick roles by %tid, give them counts that sum to at "
                   "most {0}, and run each dec before any wait or exit",
                   Pool)}};
  }
  return std::nullopt;
}

/// A block takes one side of an early exit, say, as a whole. So where the proof
/// fails, it is tried for each side.
std::optional<SplitFault> SplitChecker::checkCases(unsigned Groups,
                                                   const Case &Assumed) const {
  SmallVector<Role, 0> Roles;
  for (const GroupValues &Group : ArrayRef(Values).take_front(Groups))
    Roles.emplace_back(F, Group, Assumed);
  if (any_of(Roles, std::mem_fn(&Role::mayDiverge)))
    return {{"not all threads of a warpgroup are known to run the same one",
             "pick each role by %tid, in whole warpgroups"}};
  std::optional<SplitFault> Fault = checkPhases(Roles);
  if (!Fault || Assumed.size() == MaxAssumed)
    return Fault;
  for (const Role &R : Roles) {
    ValueId Choice = R.findCommonChoice();
    if (Choice == NoValue || Assumed.contains(Choice) || !isDecidedOnce(Choice))
      continue;
    Case Side = Assumed;
    Side[Choice] = false;
    if (std::optional<SplitFault> OnOneSide = checkCases(Groups, Side))
      return OnOneSide;
    Side[Choice] = true;
    return checkCases(Groups, Side);
  }
  return Fault;
}

/// Whether one of the first \p Groups warpgroups may run such an op.
bool SplitChecker::reaches(unsigned Groups, Kind What) const {
  return any_of(ArrayRef(Values).take_front(Groups), [&](const GroupValues &V) {
    Role R(F, V, {});
    return any_of(enumerate(F.Ops), [&](auto Op) {
      return Op.value().What == What && R.reaches(Op.index());
    });
  });
}

std::optional<SplitFault>
SplitChecker::run(std::optional<unsigned> FewestGroups) {
  if (std::optional<SplitFault> Fault = checkBounds())
    return Fault;
  classifyBarriers();
  unsigned Threads = F.Bounds.MaxThreads, Whole = Threads / WarpgroupSize;
  for (unsigned Group : seq(divideCeil(Threads, WarpgroupSize)))
    Values.emplace_back(F.Graph, Group, F.BlockSize);

  if (Whole != Values.size()) {
    Role Rest(F, Values.back(), {});
    for (auto [Index, Op] : enumerate(F.Ops))
      if (Op.setsRegisters() && Rest.reaches(Index))
        return {{"the block's last warpgroup is not whole, and may run one",
                 "make the block size a multiple of 128"}};
  }
  if (std::optional<SplitFault> Fault = checkCases(Whole, {}))
    return Fault;

  // .maxntid allows smaller blocks, which have smaller pools. One that lacks
  // every thread that copies, yet waits, was never the kernel's launch.
  if (F.BlockSize.empty())
    for (unsigned Groups = FewestGroups.value_or(1); Groups < Whole; ++Groups)
      if (FewestGroups || reaches(Groups, Kind::Copy) ||
          !reaches(Groups, Kind::Wait))
        if (std::optional<SplitFault> Fault = checkCases(Groups, {})) {
          Fault->Remedy = "require the whole block with .reqntid, or let the "
                          "first warpgroup give up its registers";
          return Fault;
        }
  return std::nullopt;
}

std::optional<SplitFault> syscall::checkSplit(ArrayRef<FlowFunction> Flows,
                                              unsigned Kernel) {
  std::optional<FlowFunction> Whole = inlineCalls(Flows, Kernel);
  if (!Whole || !Whole->IsComplete)
    return tooComplex();
  SplitChecker Checker(std::move(*Whole));
  std::optional<SplitFault> Fault = Checker.run(std::nullopt);
  return Fault ? Fault : Checker.checkOccupancy();
}

std::optional<SplitFault> syscall::checkCounts(const FlowFunction &Kernel,
                                               unsigned FewestGroups) {
  FlowFunction Whole = Kernel;
  Whole.Ops[FlowFunction::Return].What = Kind::Exit;
  return SplitChecker(std::move(Whole)).run(FewestGroups);
}
