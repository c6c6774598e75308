//===- TensorWaits.cpp - Tensor-memory loads that are in flight -----------===//
//
// Waits may come and go. What must not happen is that a register is touched, or
// tensor memory is given up, while a load may be in flight that was not before.
//
// Data flow finds the hazards: the touches and releases that some path reaches
// with a load in flight. But no thread need take that path, as when the load
// and its wait stand under two branches on one condition. So a hazard of the
// old text excuses one of the new only if the waits before it are still there.
//
//===----------------------------------------------------------------------===//

#include "Comparison.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SparseBitVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

namespace {

/// A number for each register that a load writes, by name. Callers and callees
/// may have loads of their own, which are number 0.
using Numbering = StringMap<unsigned>;
using Loads = SparseBitVector<>;

/// For each release and each flag, that of the old text.
using Releases = DenseMap<const Statement *, const Statement *>;

/// What befalls one register.
struct Step {
  enum class Kind : uint8_t { Load, Wait, Touch, Release };
  Kind What;
  const Statement *Source;
  unsigned Node;
};

class InFlight {
public:
  InFlight(const Trace &T, Numbering &Numbers, const Releases &Originals);

  /// Visits each load, and each other step that it may be in flight at, in the
  /// order of the layout.
  void forEachStep(function_ref<void(const Step &, const Loads &)> Visit) const;

  TermId getCondition(const Step &S) const { return T.Conditions[S.Node]; }
  bool isInLoop(const Step &S) const {
    const Layout::Node &N = T.Blocks.Nodes[S.Node];
    return N.isHeader() || N.Loop != Layout::None;
  }

private:
  Loads getIssued(const Statement &S) const;
  Loads getTouched(const Statement &S, const Loads &Pending) const;

  const Trace &T;
  const Releases &Originals;
  std::vector<unsigned> NumberOf;
  std::vector<Loads> AtEntry;
};

class WaitChecker {
public:
  WaitChecker(const Pairing &Pairs, Terms &All, const Releases &Originals)
      : All(All), Originals(Originals), Old(Pairs.Before, Numbers, Originals),
        New(Pairs.After, Numbers, Originals) {}
  std::optional<Failure> run();

private:
  Failure blame(const Step &Hazard) const;
  bool isTouchedAtOnce(ArrayRef<Step> Olds) const;
  uint64_t getKey(const InFlight &In, const Step &S);
  const Step *findUnexcused(ArrayRef<Step> Olds, ArrayRef<Step> News);

  Terms &All;
  const Releases &Originals;
  Numbering Numbers;
  InFlight Old, New;
};

} // namespace

using Kind = Step::Kind;

static bool isWait(const Statement &S) { return S.is("tcgen05.wait::ld"); }
static bool isHazard(const Step &S) { return S.What >= Kind::Touch; }

InFlight::InFlight(const Trace &T, Numbering &Numbers,
                   const Releases &Originals)
    : T(T), Originals(Originals), NumberOf(T.F->Registers.size()),
      AtEntry(T.Blocks.Nodes.size()) {
  for (const Statement &S : T.F->Body)
    if (S.is("tcgen05.ld"))
      forEachDef(S, T.getInfo(S), [&](const Symbol &Reg, bool) {
        NumberOf[Reg.Index] =
            Numbers.try_emplace(Reg.Name, Numbers.size() + 1).first->second;
      });
  if (!T.F->IsKernel)
    AtEntry[0].set(0);
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned N : T.Blocks.Order) {
      Loads Pending = AtEntry[N];
      for (const Statement &S : T.getStatements(N))
        if (isWait(S) && !S.Guard)
          Pending.clear();
        else
          for (unsigned Number : getIssued(S))
            Pending.set(Number);
      for (unsigned To : T.Blocks.Nodes[N].Succs)
        Changed |= (AtEntry[To] |= Pending) && T.Blocks.dominates(To, N);
    }
}

Loads InFlight::getIssued(const Statement &S) const {
  Loads Issued;
  if (S.is("call"))
    Issued.set(0);
  else if (S.is("tcgen05.ld"))
    forEachDef(S, T.getInfo(S), [&](const Symbol &Reg, bool) {
      Issued.set(NumberOf[Reg.Index]);
    });
  return Issued;
}

Loads InFlight::getTouched(const Statement &S, const Loads &Pending) const {
  Loads Touched;
  for (const Operand &O : S.Operands)
    O.forEachName([&](const Operand &Name) {
      unsigned Number = Name.Sym->isRegister() ? NumberOf[Name.Sym->Index] : 0;
      if (Number && Pending.test(Number))
        Touched.set(Number);
    });
  return Touched;
}

void InFlight::forEachStep(
    function_ref<void(const Step &, const Loads &)> Visit) const {
  for (unsigned N : T.Blocks.Order) {
    Loads Pending = AtEntry[N];
    for (const Statement &S : T.getStatements(N)) {
      auto Add = [&](Kind What, const Loads &Numbers) {
        if (!Numbers.empty())
          Visit({What, &S, N}, Numbers);
      };
      if (isWait(S)) {
        Add(Kind::Wait, Pending);
        if (!S.Guard)
          Pending.clear();
      } else if (S.isInstruction() && !Pending.empty()) {
        Add(Kind::Touch, getTouched(S, Pending));
        if (Originals.contains(&S)) {
          // A load that is not seen is its own function's to order with flags.
          bool SkipsUnseen =
              T.getInfo(S).Effects == Effect::Write && Pending.test(0);
          if (SkipsUnseen)
            Pending.reset(0);
          Add(Kind::Release, Pending);
          if (SkipsUnseen)
            Pending.set(0);
        }
      }
      Loads Issued = getIssued(S);
      Add(Kind::Load, Issued);
      for (unsigned Number : Issued)
        Pending.set(Number);
    }
  }
}

Failure WaitChecker::blame(const Step &Hazard) const {
  if (Hazard.What == Kind::Touch)
    return {nullptr, Hazard.Source,
            "this uses a register that a tcgen05.ld may not have written yet"};
  return {Originals.at(Hazard.Source), Hazard.Source,
          "this may release tensor memory while a tcgen05.ld is still reading "
          "it"};
}

/// Whether the old text is sure to touch the register with no wait, and so
/// leaves it to ptxas to order its uses.
bool WaitChecker::isTouchedAtOnce(ArrayRef<Step> Olds) const {
  const Step *Load = nullptr;
  for (const Step &S : Olds)
    if (!isHazard(S))
      Load = S.What == Kind::Load && !S.Source->Guard ? &S : nullptr;
    else if (S.What == Kind::Touch && Load && !S.Source->Guard &&
             Old.getCondition(S) == Old.getCondition(*Load))
      return true;
  return false;
}

/// The same for a step of the old text and for its like in the new.
uint64_t WaitChecker::getKey(const InFlight &In, const Step &S) {
  // DenseSet keeps the highest keys for itself.
  if (S.What == Kind::Release)
    return hash_value(Originals.at(S.Source)) >> 1;
  const Operand *Guard = S.Source->Guard;
  return hash_combine(S.What, All.getHash(In.getCondition(S)),
                      Guard ? Guard->Text : "") >>
         1;
}

/// Follows the old steps of a register along its new ones. Returns a hazard
/// that the old text lacks, or had after a wait that is not before it now.
const Step *WaitChecker::findUnexcused(ArrayRef<Step> Olds,
                                       ArrayRef<Step> News) {
  bool ExcusesTouches = isTouchedAtOnce(Olds), LostWait = false;
  DenseSet<uint64_t> Excused;
  auto ExcuseUpToNextWait = [&] {
    while (!Olds.empty() && isHazard(Olds.front()))
      Excused.insert(getKey(Old, Olds.consume_front()));
  };
  const Step *InLoop = nullptr;
  ExcuseUpToNextWait();
  for (const Step &S : News) {
    if (isHazard(S)) {
      if (S.What == Kind::Touch && ExcusesTouches)
        continue;
      if (LostWait || !Excused.contains(getKey(New, S)))
        return &S;
      InLoop = New.isInLoop(S) ? &S : InLoop;
      continue;
    }
    if (S.What == Kind::Load) {
      for (; !Olds.empty() && Olds[0].What != Kind::Load; Olds.consume_front())
        LostWait |= Olds[0].What == Kind::Wait;
      Excused.clear();
    }
    if (LostWait || Olds.empty() || getKey(Old, Olds[0]) != getKey(New, S)) {
      // A new wait does no harm.
      LostWait |= S.What == Kind::Load;
      continue;
    }
    // The key is only a guess.
    if (All.compare(Old.getCondition(Olds.consume_front()),
                    New.getCondition(S)))
      return &*find_if(News, isHazard);
    ExcuseUpToNextWait();
  }
  // A wait after a hazard comes before it in the next trip.
  LostWait |= any_of(Olds, [](const Step &S) { return S.What == Kind::Wait; });
  return LostWait ? InLoop : nullptr;
}

std::optional<Failure> WaitChecker::run() {
  SmallVector<std::pair<Step, Loads>, 0> Hazards;
  New.forEachStep([&](const Step &S, const Loads &Pending) {
    if (isHazard(S))
      Hazards.emplace_back(S, Pending);
  });
  if (Hazards.empty())
    return std::nullopt;

  Loads Touched, Waited, Doubtful;
  DenseMap<const Statement *, Loads> AtRelease;
  Old.forEachStep([&](const Step &S, const Loads &Pending) {
    if (S.What == Kind::Release)
      AtRelease[S.Source] |= Pending;
    else if (S.What != Kind::Load)
      for (unsigned Number : Pending)
        (S.What == Kind::Wait ? Waited : Touched).set(Number);
  });
  for (const auto &[S, Pending] : Hazards) {
    const Loads &Before =
        S.What == Kind::Touch ? Touched : AtRelease[Originals.at(S.Source)];
    for (unsigned Number : Pending) {
      if (!Before.test(Number))
        return blame(S);
      Doubtful.set(Number);
    }
  }

  // A load that nothing waited for was in flight on every path.
  Doubtful &= Waited;
  if (Doubtful.empty())
    return std::nullopt;
  auto GetSteps = [&](const InFlight &In) {
    std::vector<std::vector<Step>> Steps(Numbers.size() + 1);
    In.forEachStep([&](const Step &S, const Loads &Pending) {
      for (unsigned Number : Pending)
        if (Doubtful.test(Number))
          Steps[Number].push_back(S);
    });
    return Steps;
  };
  std::vector<std::vector<Step>> Olds = GetSteps(Old), News = GetSteps(New);
  for (unsigned Number : Doubtful)
    if (const Step *Hazard = findUnexcused(Olds[Number], News[Number]))
      return blame(*Hazard);
  return std::nullopt;
}

std::optional<Failure> verify::checkTensorWaits(const Pairing &Pairs,
                                                Terms &All) {
  if (none_of(Pairs.Before.F->Body, [](const Statement &S) {
        return S.is("tcgen05.ld") || isWait(S);
      }))
    return std::nullopt;
  Releases Originals;
  for (auto [Index, E] : enumerate(Pairs.Before.Events))
    if (E.Source && (Pairs.Flags[Index] ||
                     hasAny(E.Effects, Effect::Release | Effect::CTABarrier))) {
      Originals[E.Source] = E.Source;
      Originals[Pairs.After.Events[Pairs.Partners[Index]].Source] = E.Source;
    }
  return WaitChecker(Pairs, All, Originals).run();
}
