//===- Plan.cpp - From proofs to rewrites and clones ----------------------===//
//
// Two contexts of a function can share a body if they agree on every site and
// their calls can share bodies too. That is the minimisation of an automaton,
// done here by refining a partition. Each class but one becomes a clone.
//
//===----------------------------------------------------------------------===//

#include "AccessRules.h"
#include "CopyRules.h"
#include "Isolation.h"
#include "Solver.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;

static constexpr unsigned MaxVersions = 8;
/// Clones may add as much as the program's own size, or this if it is more.
static constexpr size_t MinGrowthBudget = 20'000;
static constexpr unsigned MaxRefinements = 64;

namespace {

/// Why a site's addresses are not all local.
struct Verdict {
  Proof Broken;
  bool InBarrier = false;
  PeerSign Sign = PeerSign::None;

  void meet(const Verdict &Other) {
    if (Other.Broken.Why > Broken.Why)
      *this = Other;
  }
};

class Planner {
public:
  explicit Planner(const Solver &S)
      : S(S), Functions(S.getProgram().Functions), Contexts(S.getContexts()),
        Single(Functions.size()), CopiesOnly(Functions.size()) {}

  std::vector<FunctionVersion> run();

private:
  void judge();
  void keepSingle(unsigned Function);
  bool partition();
  bool limitGrowth();
  bool settle();
  std::vector<bool> findLiveClasses() const;
  Verdict combine(ArrayRef<unsigned> Members, unsigned Site) const;
  FunctionVersion decide(ArrayRef<unsigned> Members, unsigned Clone) const;
  /// The contexts of \p Function by class, with the open one's class first.
  std::vector<std::vector<unsigned>> getClasses(unsigned Function) const;

  const Solver &S;
  ArrayRef<AddressFunction> Functions;
  ArrayRef<Context> Contexts;
  /// By context and site: its copies, then its accesses.
  std::vector<std::vector<Verdict>> Verdicts;
  /// The functions that get one body for all their callers.
  std::vector<bool> Single;
  /// The functions that are not cloned for the sake of an access.
  std::vector<bool> CopiesOnly;
  std::vector<unsigned> ClassOf;
};

} // namespace

void Planner::judge() {
  for (auto [C, Ctx] : enumerate(Contexts)) {
    const AddressFunction &F = Functions[Ctx.Function];
    for (auto [Copy, V] :
         zip(F.Copies, Verdicts.emplace_back(F.Copies.size()))) {
      if (checkForm(Copy))
        continue;
      auto Prove = [&](ValueId Address) {
        return S.prove(C, Address, Provenance::Kind::Shared, Copy.When);
      };
      Proof To = Prove(Copy.Destination), Barrier = Prove(Copy.Barrier);
      // The ISA wants both in one CTA, so a proof of either bears out the type
      // of the other.
      if (std::min(To.Why, Barrier.Why) == Obstacle::None &&
          std::max(To.Why, Barrier.Why) == Obstacle::TypeAlone)
        continue;
      V = {To, false, S.getSign(C)};
      V.meet({Barrier, true, S.getSign(C)});
    }
    for (const AccessSite &Access : F.Accesses)
      Verdicts.back().push_back(
          {Access.Address == NoValue
               ? Proof{Obstacle::Instruction, {}}
               : S.prove(C, Access.Address, Provenance::Kind::Generic,
                         Access.When, Access.takesAnyMemory()),
           false, S.getSign(C)});
  }
  // A parameter's type is not believed once a caller is seen to belie it.
  for (auto [C, Ctx] : enumerate(Contexts))
    if (Ctx.Open)
      for (unsigned Other : S.getContextsOf(Ctx.Function))
        for (auto [Mine, Theirs] : zip(Verdicts[C], Verdicts[Other]))
          if (Mine.Broken.isLocal() && !Theirs.Broken.isLocal())
            Mine = Theirs;
}

/// One body can only call one body, so this propagates to the callees.
void Planner::keepSingle(unsigned Function) {
  SmallVector<unsigned> Worklist{Function};
  while (!Worklist.empty()) {
    unsigned F = Worklist.pop_back_val();
    if (F == CallSite::Unknown || Single[F])
      continue;
    Single[F] = true;
    for (const CallSite &Call : Functions[F].Calls)
      Worklist.push_back(Call.Callee);
  }
}

/// Fails if the partition takes too long to settle.
bool Planner::partition() {
  ClassOf.assign(Contexts.size(), 0);
  size_t Count = 0;
  for (unsigned Round = 0; Round != MaxRefinements; ++Round) {
    std::map<std::vector<unsigned>, unsigned> Classes;
    std::vector<unsigned> Refined;
    for (auto [C, Ctx] : enumerate(Contexts)) {
      std::vector<unsigned> Key{Ctx.Function};
      if (!Single[Ctx.Function]) {
        const AddressFunction &F = Functions[Ctx.Function];
        ArrayRef<Verdict> Sites = Verdicts[C];
        if (!F.Copies.empty() && checkTarget(F))
          Sites = Sites.drop_front(F.Copies.size());
        if (CopiesOnly[Ctx.Function])
          Sites = Sites.drop_back(F.Accesses.size());
        for (const Verdict &V : Sites)
          Key.push_back(V.Broken.isLocal());
        for (unsigned Callee : Ctx.Callees)
          Key.push_back(Callee == Context::None ? 0 : ClassOf[Callee]);
      }
      Refined.push_back(
          Classes.try_emplace(std::move(Key), Classes.size()).first->second);
    }
    ClassOf = std::move(Refined);
    if (std::exchange(Count, Classes.size()) == Classes.size())
      return true;
  }
  return false;
}

std::vector<std::vector<unsigned>>
Planner::getClasses(unsigned Function) const {
  SmallVector<unsigned> Sorted(S.getContextsOf(Function));
  sort(Sorted, [&](unsigned A, unsigned B) {
    return std::pair(!Contexts[A].Open, A) < std::pair(!Contexts[B].Open, B);
  });
  std::vector<std::vector<unsigned>> Classes;
  DenseMap<unsigned, unsigned> Positions;
  for (unsigned C : Sorted) {
    auto [It, IsNew] = Positions.try_emplace(ClassOf[C], Classes.size());
    if (IsNew)
      Classes.emplace_back();
    Classes[It->second].push_back(C);
  }
  return Classes;
}

/// Says whether any function had to give up its clones.
bool Planner::limitGrowth() {
  size_t Budget = 0;
  std::vector<std::pair<size_t, unsigned>> Growth;
  bool Changed = false;
  for (auto [I, F] : enumerate(Functions)) {
    Budget += getSize(F);
    size_t Versions = getClasses(I).size();
    if (Versions > (F.Cloneable ? MaxVersions : 1)) {
      keepSingle(I);
      Changed = true;
    } else if (Versions > 1) {
      Growth.emplace_back((Versions - 1) * getSize(F), I);
    }
  }
  Budget = std::max(Budget, MinGrowthBudget);
  sort(Growth);
  for (auto [Cost, F] : Growth) {
    if (Cost <= Budget) {
      Budget -= Cost;
      continue;
    }
    keepSingle(F);
    Changed = true;
  }
  return Changed;
}

/// A copy gains far more than an access, so where there would be too many
/// clones, those for accesses go first.
bool Planner::settle() {
  if (!partition())
    CopiesOnly.flip();
  else if (limitGrowth())
    CopiesOnly.swap(Single);
  else
    return true;
  return partition() && (!limitGrowth() || partition());
}

/// A discardable function counts as a way in only if nothing here calls it.
std::vector<bool> Planner::findLiveClasses() const {
  std::vector<bool> Live(Contexts.size());
  std::vector<unsigned> Worklist;
  auto Reach = [&](unsigned C) {
    if (C == Context::None || Live[ClassOf[C]])
      return;
    Live[ClassOf[C]] = true;
    Worklist.push_back(C);
  };
  for (auto [C, Ctx] : enumerate(Contexts)) {
    const AddressFunction &F = Functions[Ctx.Function];
    if (Ctx.Open && (!F.Discardable || F.AddressTaken ||
                     S.getContextsOf(Ctx.Function).size() == 1))
      Reach(C);
  }
  auto Propagate = [&] {
    while (!Worklist.empty()) {
      unsigned C = Worklist.back();
      Worklist.pop_back();
      for_each(Contexts[C].Callees, Reach);
    }
  };
  Propagate();
  // What was unused before is not this pass's to remove.
  for (unsigned F = 0; F != Functions.size(); ++F)
    if (none_of(S.getContextsOf(F),
                [&](unsigned C) { return Live[ClassOf[C]]; })) {
      Reach(getClasses(F).front().front());
      Propagate();
    }
  return Live;
}

Verdict Planner::combine(ArrayRef<unsigned> Members, unsigned Site) const {
  Verdict All;
  // What a kernel or a visible caller gets wrong says more than that other
  // callers may exist.
  for (unsigned C : reverse(Members))
    if (Contexts[C].Kernel != Context::None)
      All.meet(Verdicts[C][Site]);
  if (!All.Broken.isLocal())
    return All;
  for (unsigned C : reverse(Members))
    if (!Contexts[C].Open || All.Broken.isLocal())
      All.meet(Verdicts[C][Site]);
  return All;
}

FunctionVersion Planner::decide(ArrayRef<unsigned> Members,
                                unsigned Clone) const {
  FunctionVersion Version;
  Version.Function = Contexts[Members.front()].Function;
  Version.Clone = Clone;
  const AddressFunction &F = Functions[Version.Function];
  auto Elaborate = [&](unsigned Site, const Verdict &All, Finding &Report) {
    if (All.Broken.Why == Obstacle::UnboundedOffset)
      Report.append(", and needs one since " + explain(All.Sign));
    if ((Single[Version.Function] || CopiesOnly[Version.Function]) &&
        any_of(Members,
               [&](unsigned C) { return Verdicts[C][Site].Broken.isLocal(); }))
      Report.Remedy = "some callers pass local addresses, but '" + F.Name +
                      "' cannot be cloned for them: inline it";
  };
  for (auto [I, Copy] : enumerate(F.Copies)) {
    Verdict All = combine(Members, I);
    FunctionVersion::Decision &D = Version.Copies.emplace_back();
    if (std::optional<Finding> Form = checkForm(Copy)) {
      D.Report = *Form;
    } else if (!All.Broken.isLocal()) {
      D = {
          refuseAddress(All.InBarrier ? "mbarrier" : "destination", All.Broken),
          All.Broken.Cause};
      Elaborate(I, All, D.Report);
    } else {
      D.Report = checkTarget(F).value_or(acceptCopy(F, Clone != 0));
    }
  }
  for (auto [I, Access] : enumerate(F.Accesses)) {
    unsigned Site = F.Copies.size() + I;
    Verdict All = combine(Members, Site);
    const Proof &Broken = All.Broken;
    FunctionVersion::Decision &D = Version.Accesses.emplace_back();
    if (Broken.isLocal()) {
      D.Report = acceptAccess(Access, F, Clone != 0);
    } else if (Broken.Why == Obstacle::NoAddress &&
               S.prove(Members.front(), Access.Address,
                       Provenance::Kind::Shared)
                   .isLocal()) {
      D.Report = keepWindowAccess(Access);
    } else {
      D = {refuseAccess(Access, Broken), Broken.Cause};
      Elaborate(Site, All, D.Report);
    }
  }
  return Version;
}

std::vector<FunctionVersion> Planner::run() {
  judge();
  if (!settle()) {
    Single.assign(Functions.size(), true);
    partition();
  }

  std::vector<bool> Live = findLiveClasses();
  std::vector<FunctionVersion> Versions;
  std::vector<unsigned> Representatives, CloneOf(Contexts.size());
  for (unsigned F = 0; F != Functions.size(); ++F) {
    unsigned Clone = 0;
    for (const std::vector<unsigned> &Members : getClasses(F)) {
      unsigned First = Members.front();
      if (Live[ClassOf[First]]) {
        CloneOf[ClassOf[First]] = Clone;
        Versions.push_back(decide(Members, Clone++));
      } else if (Contexts[First].Open) {
        Versions.push_back({F, Clone++, /*Dead=*/true, {}, {}, {}});
      } else {
        continue;
      }
      Representatives.push_back(First);
    }
  }
  for (auto [Version, C] : zip(Versions, Representatives))
    if (!Version.Dead)
      for (unsigned Callee : Contexts[C].Callees)
        Version.CalleeClones.push_back(
            Callee == Context::None ? 0 : CloneOf[ClassOf[Callee]]);
  return Versions;
}

LocalityAnalysis::LocalityAnalysis(const AddressProgram &Program,
                                   const LocalizeOptions &Options)
    : Impl(std::make_unique<Solver>(Program, Options)) {}

LocalityAnalysis::~LocalityAnalysis() = default;

static Proof proveEverywhere(const Solver &S, NodeRef Address,
                             Provenance::Kind Wanted) {
  Verdict All;
  for (unsigned C : S.getContextsOf(Address.Function))
    All.meet({S.prove(C, Address.Node, Wanted)});
  return All.Broken;
}

Proof LocalityAnalysis::proveShared(NodeRef Address) const {
  return proveEverywhere(*Impl, Address, Provenance::Kind::Shared);
}

Proof LocalityAnalysis::proveGeneric(NodeRef Address) const {
  return proveEverywhere(*Impl, Address, Provenance::Kind::Generic);
}

std::vector<FunctionVersion> LocalityAnalysis::plan() const {
  return Planner(*Impl).run();
}
