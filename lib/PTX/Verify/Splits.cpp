//===- Splits.cpp - Whether each setmaxnreg.inc is served -----------------===//
//
// Each warpgroup is walked from the entry to its one setmaxnreg. A dec is sure
// to come if the way there has no wait, but for barriers that each waiting inc
// has passed already. Any other warpgroup keeps what it had at entry. Where a
// branch that a whole block or warpgroup takes alike is in the way of a proof,
// each side gets its own.
//
//===----------------------------------------------------------------------===//

#include "Splits.h"
#include "Core/Analysis/ThreadValues.h"
#include "PTX/Analysis/PeerSigns.h"
#include "PTX/Analysis/ValueBuilder.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include <set>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

static constexpr unsigned GroupSize = 128, WholeBlock = ~0U;
/// A count of barriers that stands for any higher one too.
static constexpr unsigned Many = 8;

namespace {

/// A guard, and the warpgroup that agrees on it, or WholeBlock.
using Question = std::pair<ValueId, unsigned>;
using Answers = DenseMap<Question, bool>;

/// How far a thread has come.
struct Progress {
  /// An index in the body, whose size stands for the exit.
  unsigned At = 0;
  unsigned Barriers = 0, ClusterBarriers = 0;
  bool HasWaited = false;

  auto operator<=>(const Progress &) const = default;
};

struct Group {
  ThreadValues Values;
  /// The values on which its threads agree.
  BitVector Agreed;
  const Statement *Site = nullptr;
};

class PoolProof {
public:
  PoolProof(const Module &M, const Function &F, unsigned Entry);
  std::optional<Failure> run(function_ref<bool(const Statement &)> TookBefore);

private:
  BitVector findAgreed(const ThreadValues *Values) const;
  void forEachNext(const Group &G, unsigned At, std::optional<bool> Runs,
                   function_ref<void(unsigned To, bool HasRun)> Visit) const;
  std::optional<bool> getRuns(const Group &G, unsigned At) const;
  std::optional<Failure> survey(Group &G) const;
  void pass(Progress &P) const;
  std::set<Progress> walk(unsigned Index, const Answers &Given,
                          SetVector<Question> *Open = nullptr);
  bool isServed(ArrayRef<std::set<Progress>> Ends) const;
  bool prove(unsigned Size, const Answers &Given);

  const Function &F;
  unsigned Entry, Threads;
  ValueGraph Graph;
  ValueBuilder Builder;
  /// By statement.
  std::vector<ValueId> Guards, Operands;
  BitVector InLoop, AgreedByBlock;
  std::vector<Group> Groups;
  bool HasEarlyArrivals = false;
  /// The walks that are left, before the proof gives up.
  int Fuel = 1 << 14;
};

} // namespace

static bool isBarrier(const Statement &S) {
  return (S.is("bar") || S.is("barrier")) && !S.has("warp") &&
         !S.has("cluster");
}

static const Operand *getThreadCount(const Statement &Barrier) {
  size_t Size = Barrier.has("red") ? 4 : 2;
  return Barrier.Operands.size() == Size ? &Barrier.Operands[Size / 2]
                                         : nullptr;
}

static bool waitsOnMBarrier(const Statement &S) {
  return S.is("mbarrier.try_wait") || S.is("mbarrier.test_wait");
}

/// Whether a loop around \p S may spin until another thread acts.
static bool maySpin(const Statement &S) {
  if (S.is("membar") || S.is("fence"))
    return !S.has("proxy") && !S.has("mbarrier_init");
  return S.is("atom") || S.is("multimem.ld_reduce") ||
         (S.is("ld") && (S.has("volatile") || S.has("relaxed") ||
                         S.has("acquire") || S.has("cv") || S.has("cg")));
}

PoolProof::PoolProof(const Module &M, const Function &F, unsigned Entry)
    : F(F), Entry(Entry), Threads(F.getProduct("reqntid").value_or(
                              F.getProduct("maxntid").value_or(0))),
      Builder(M, F, Graph), InLoop(F.Body.size()) {
  for (const Statement &S : F.Body) {
    Guards.push_back(S.Guard ? Builder.getOperand(S, *S.Guard, 1) : NoValue);
    const Operand *Number = isBarrier(S) ? getThreadCount(S)
                            : S.is("brx") && !S.Operands.empty()
                                ? S.Operands.data()
                                : nullptr;
    Operands.push_back(Number ? Builder.getOperand(S, *Number, 32) : NoValue);
  }
  SmallVector<unsigned, 3> Shape;
  if (const Attribute *Required = F.getAttribute("reqntid"))
    append_range(Shape, Required->Values);
  AgreedByBlock = findAgreed(nullptr);
  for (unsigned Index : seq(divideCeil(Threads, GroupSize))) {
    Group &G =
        Groups.emplace_back(ThreadValues(Graph, Index, GroupSize, Shape));
    G.Agreed = findAgreed(&G.Values);
  }
}

/// With no \p Values, the values on which the whole block agrees.
BitVector PoolProof::findAgreed(const ThreadValues *Values) const {
  BitVector Agreed(Graph.size());
  for (ValueId V : seq(Graph.size())) {
    const ValueNode &N = Graph[V];
    bool Follows = all_of(N.Operands, [&](ValueId I) { return Agreed[I]; });
    if (N.Op == ValueOp::Load)
      Follows &= is_contained(
          {MemorySpace::Global, MemorySpace::Const, MemorySpace::Param},
          N.Space);
    else if (N.Op == ValueOp::Opaque)
      Follows &=
          !N.Operands.empty() && (N.Source == OpaqueSource::Permutation ||
                                  N.Source == OpaqueSource::BitCount);
    else
      Follows &=
          !is_contained({ValueOp::Undef, ValueOp::ThreadId, ValueOp::LaneId,
                         ValueOp::Phi, ValueOp::Argument, ValueOp::CallResult},
                        N.Op);
    Agreed[V] = Follows || N.Uniform || (Values && Values->getCommon(V));
  }
  return Agreed;
}

std::optional<bool> PoolProof::getRuns(const Group &G, unsigned At) const {
  if (!F.Body[At].Guard)
    return true;
  if (std::optional<uint64_t> Guard = G.Values.getCommon(Guards[At]))
    return *Guard != 0;
  return std::nullopt;
}

void PoolProof::forEachNext(const Group &G, unsigned At,
                            std::optional<bool> Runs,
                            function_ref<void(unsigned, bool)> Visit) const {
  if (Runs != true)
    Visit(At + 1, false);
  if (Runs == false)
    return;
  const Statement &S = F.Body[At];
  if (S.is("ret") || S.is("exit")) {
    Visit(F.Body.size(), true);
  } else if (S.is("bra")) {
    Visit(S.Operands.back().Sym->Index, true);
  } else if (S.is("brx")) {
    std::optional<uint64_t> Chosen = G.Values.getCommon(Operands[At]);
    for (auto [Case, Target] :
         enumerate(F.Body[S.Operands.back().Sym->Index].Operands))
      if (Chosen.value_or(Case) == Case)
        Visit(Target.Sym->Index, true);
  } else if (const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
             !S.is("trap") && !(Callee && Callee->Text == "__assertfail")) {
    Visit(At + 1, true);
  }
}

/// Looks at all that \p G may run.
std::optional<Failure> PoolProof::survey(Group &G) const {
  BitVector Seen(F.Body.size());
  for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
    unsigned At = Work.pop_back_val();
    if (At == F.Body.size() || Seen[At])
      continue;
    Seen.set(At);
    std::optional<bool> Runs = getRuns(G, At);
    forEachNext(G, At, Runs, [&](unsigned To, bool) { Work.push_back(To); });
    const Statement &S = F.Body[At];
    if (Runs == false || !S.is("setmaxnreg"))
      continue;
    if (std::exchange(G.Site, &S) || InLoop[At])
      return Failure{nullptr, &S,
                     "this is not shown to be the only count of its warpgroup"};
    uint64_t Count = S.Operands[0].Value;
    if (S.has("inc") ? Count < Entry : Count > Entry)
      return Failure{nullptr, &S,
                     "this goes the wrong way from the count at entry"};
  }
  return std::nullopt;
}

/// Notes what the statement that \p P runs may wait for.
void PoolProof::pass(Progress &P) const {
  const Statement &S = F.Body[P.At];
  if (S.is("barrier.cluster.wait")) {
    P.ClusterBarriers = std::min(P.ClusterBarriers + 1, Many);
  } else if (isBarrier(S) && !S.has("arrive")) {
    bool IsWhole = !getThreadCount(S) ||
                   Groups[0].Values.getCommon(Operands[P.At]) == Threads;
    if (IsWhole && !HasEarlyArrivals)
      P.Barriers = std::min(P.Barriers + 1, Many);
    else
      P.HasWaited = true;
  } else if (S.is("call")) {
    const Operand *Callee = getCallee(S);
    P.HasWaited |=
        maySynchronize(S) &&
        !(Callee && (Callee->Text == "malloc" || Callee->Text == "free"));
  } else {
    P.HasWaited |= waitsOnMBarrier(S) || (InLoop[P.At] && maySpin(S));
  }
}

/// The ways in which a warpgroup may come to its setmaxnreg, or exit without.
/// \p Open gets the questions that would narrow them down.
std::set<Progress> PoolProof::walk(unsigned Index, const Answers &Given,
                                   SetVector<Question> *Open) {
  const Group &G = Groups[Index];
  std::set<Progress> Seen, Ends;
  --Fuel;
  for (SmallVector<Progress> Work(G.Site ? 1 : 0); !Work.empty();) {
    Progress P = Work.pop_back_val();
    if (P.At == F.Body.size())
      Ends.insert(P);
    if (P.At == F.Body.size() || !Seen.insert(P).second)
      continue;
    std::optional<bool> Runs = getRuns(G, P.At);
    if (ValueId Guard = Guards[P.At];
        !Runs && Guard != NoValue && G.Agreed[Guard] && !InLoop[P.At]) {
      Question Q(Guard, AgreedByBlock[Guard] ? WholeBlock : Index);
      if (auto It = Given.find(Q); It != Given.end())
        Runs = It->second;
      else if (Open)
        Open->insert(Q);
    }
    forEachNext(G, P.At, Runs, [&](unsigned To, bool HasRun) {
      Progress Next = P;
      if (HasRun && &F.Body[P.At] == G.Site)
        return void(Ends.insert(P));
      if (HasRun)
        pass(Next);
      Next.At = To;
      Work.push_back(Next);
    });
  }
  return Ends;
}

/// \p Ends has the result of walk() for each warpgroup of a block.
bool PoolProof::isServed(ArrayRef<std::set<Progress>> Ends) const {
  auto GetCount = [&](const std::set<Progress> &Ways) -> uint64_t {
    return Ways.empty() || Ways.begin()->At == F.Body.size()
               ? Entry
               : F.Body[Ways.begin()->At].Operands[0].Value;
  };
  // What any warpgroup that waits at an inc has passed.
  unsigned Barriers = Many - 1, ClusterBarriers = Many - 1;
  for (const std::set<Progress> &Ways : Ends)
    for (const Progress &P : Ways) {
      if (P.At != Ways.begin()->At)
        return false;
      if (GetCount(Ways) > Entry) {
        Barriers = std::min(Barriers, P.Barriers);
        ClusterBarriers = std::min(ClusterBarriers, P.ClusterBarriers);
      }
    }
  uint64_t Held = 0;
  for (const std::set<Progress> &Ways : Ends) {
    bool MayBeLate = any_of(Ways, [&](const Progress &P) {
      return P.HasWaited || P.Barriers > Barriers ||
             P.ClusterBarriers > ClusterBarriers;
    });
    Held += std::max<uint64_t>(GetCount(Ways), MayBeLate ? Entry : 0);
  }
  return Held <= Entry * Ends.size();
}

/// For a block of \p Size warpgroups.
bool PoolProof::prove(unsigned Size, const Answers &Given) {
  auto WalkAll = [&](const Answers &Known, SetVector<Question> *Open) {
    SmallVector<std::set<Progress>, 0> Ends;
    for (unsigned Index : seq(Size))
      Ends.push_back(walk(Index, Known, Open));
    return Ends;
  };
  SetVector<Question> Open;
  if (isServed(WalkAll(Given, &Open)))
    return true;
  for (Question Q : Open) {
    if (Fuel < 0)
      break;
    Answers Yes = Given, No = Given;
    Yes[Q] = true;
    No[Q] = false;
    if (WalkAll(Yes, nullptr) != WalkAll(No, nullptr))
      return prove(Size, Yes) && prove(Size, No);
  }
  return false;
}

std::optional<Failure>
PoolProof::run(function_ref<bool(const Statement &)> TookBefore) {
  const ControlFlow &CFG = Builder.getControlFlow();
  std::optional<Layout> Blocks = Layout::get(CFG);
  if (!CFG.IsComplete || !Blocks)
    return Failure{.Reason = "this kernel's roles cannot be followed"};
  for (const Layout::Node &Node : Blocks->Nodes)
    if (Node.isHeader() || Node.Loop != Layout::None)
      InLoop.set(CFG.Blocks[Node.Block].Begin, CFG.Blocks[Node.Block].End);
  for (auto [S, Count] : zip(F.Body, Operands))
    HasEarlyArrivals |=
        isBarrier(S) && S.has("arrive") &&
        Groups[0].Values.getCommon(Count).value_or(Threads) >= Threads;
  for (Group &G : Groups)
    if (std::optional<Failure> Why = survey(G))
      return Why;
  if (Threads % GroupSize && Groups.back().Site)
    return Failure{nullptr, Groups.back().Site,
                   "this may run in a warpgroup that is not whole"};

  // .maxntid allows smaller blocks, but one in which all took registers hung.
  unsigned Whole = Threads / GroupSize;
  for (unsigned Size = F.getAttribute("reqntid") ? Whole : 1; Size <= Whole;
       ++Size) {
    auto Took = [&](const Group &G) { return G.Site && TookBefore(*G.Site); };
    if (Size != Whole && all_of(ArrayRef(Groups).take_front(Size), Took))
      continue;
    if (!prove(Size, Answers()))
      return Failure{.Reason = "this kernel's split is not proved to fit the "
                               "block, so a warpgroup may wait forever"};
  }
  return std::nullopt;
}

std::optional<Failure>
verify::checkPool(const Module &M, const Function &Kernel, unsigned Entry,
                  function_ref<bool(const Statement &)> TookBefore) {
  return PoolProof(M, Kernel, Entry).run(TookBefore);
}
