//===- Comparison.cpp - Pair the effects of two functions -----------------===//
//
// Anchors are paired in order, and accesses by a hash of what they are given.
// That is only a guess. What counts is that each pair is then shown to have the
// same condition and operands, and that the new order is allowed.
//
//===----------------------------------------------------------------------===//

#include "Comparison.h"
#include "Flags.h"
#include "Splits.h"
#include "llvm/ADT/Hashing.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

static constexpr unsigned Unpaired = ~0U;

/// Pairs in order the events that have no partner yet and get one key.
template <typename KeyFn>
static void pairBy(Pairing &Pairs, std::vector<unsigned> &Olds, KeyFn GetKey) {
  DenseMap<uint64_t, SmallVector<unsigned, 1>> Waiting;
  // DenseMap keeps the highest keys for itself.
  auto Find = [&](const Event &E) -> auto & { return Waiting[GetKey(E) >> 1]; };
  for (unsigned I = Olds.size(); I--;)
    if (Olds[I] == Unpaired)
      Find(Pairs.After.Events[I]).push_back(I);
  for (auto [I, Partner] : enumerate(Pairs.Partners))
    if (Partner == Unpaired)
      if (auto &Same = Find(Pairs.Before.Events[I]); !Same.empty())
        Olds[Partner = Same.pop_back_val()] = I;
}

/// For each event of After, the index of its partner.
static std::vector<unsigned> pairEvents(Pairing &Pairs, Terms &All) {
  Pairs.Partners.assign(Pairs.Before.Events.size(), Unpaired);
  std::vector<unsigned> Olds(Pairs.After.Events.size(), Unpaired);
  for (auto [Old, New] : zip(Pairs.Before.Anchors, Pairs.After.Anchors))
    Olds[Pairs.Partners[Old] = New] = Old;
  auto GetHash = [&](const Event &E) {
    return hash_combine(E.What, All.getHash(E.Value));
  };
  pairBy(Pairs, Olds,
         [&](const Event &E) { return hash_combine(GetHash(E), E.Hint); });
  pairBy(Pairs, Olds, GetHash);
  // The rest differ, and a likely partner helps to say where.
  pairBy(Pairs, Olds, [](const Event &E) {
    return hash_combine(E.What, E.Source ? E.Source->Text : "");
  });
  pairBy(Pairs, Olds, [](const Event &E) { return hash_value(E.What); });

  for (auto [New, Old] : enumerate(Olds))
    All[Pairs.After.Events[New].Value].Serial = New + 1;
  for (auto [Old, New] : zip(Pairs.Before.Events, Pairs.Partners))
    All[Old.Value].Serial = New == Unpaired ? Unpaired : New + 1;
  return Olds;
}

static bool hasSetmaxnreg(const Function &F) {
  return any_of(F.Body, [](const Statement &S) { return S.is("setmaxnreg"); });
}

/// The variables of \p F, which take memory even if nothing uses them.
static SmallVector<const Statement *> getDeclarations(const Function &F) {
  SmallVector<const Statement *> Found;
  for (const Statement &S : F.Body)
    if (S.What == Statement::Kind::Declaration && !S.Operands.empty() &&
        S.Operands[0].Sym->Space != MemorySpace::Param &&
        S.Operands[0].Sym->Space != MemorySpace::Local)
      Found.push_back(&S);
  return Found;
}

static std::optional<Failure> compareDeclarations(const Function &Old,
                                                  const Function &New) {
  for (auto [A, B] : zip_longest(getDeclarations(Old), getDeclarations(New)))
    if (!A || !B || (*A)->Text != (*B)->Text)
      return Failure{A.value_or(nullptr), B.value_or(nullptr),
                     "the variables are not declared as they were"};
  return std::nullopt;
}

static std::optional<Failure> compareEvents(const Event &Old, const Event &New,
                                            Terms &All, Obligations &Into) {
  std::optional<Terms::Difference> Found = All.compare(Old.Value, New.Value);
  if (!Found && Old.GenericAddress != NoTerm && New.GenericAddress != NoTerm)
    Found = All.compare(Old.GenericAddress, New.GenericAddress);
  if (Found)
    return Failure{Found->Before ? Found->Before : Old.Source,
                   Found->After ? Found->After : New.Source,
                   Found->InFusionAlone
                       ? "this may be fused with a multiply in only one version"
                       : "this is not shown to do what it did"};
  if (Old.Form != New.Form)
    Into.Forms.emplace_back(Old.Source, New.Source);
  if (Old.What == Event::Kind::Anchor && Old.Source &&
      statesCount(*Old.Source) &&
      Old.Source->Operands[0].Value != New.Source->Operands[0].Value)
    Into.Counts.emplace_back(Old.Source, New.Source);
  if (Old.What == Event::Kind::Anchor && Old.Source && Old.Source->is("call"))
    if (const Operand *Callee = getCallee(*Old.Source);
        Callee && Callee->Sym->What == Symbol::Kind::Function)
      Into.Calls.emplace_back(Old.Source, New.Source);
  return std::nullopt;
}

std::optional<Failure>
verify::compareFunctions(const Module &OldModule, const Function &Old,
                         const Module &NewModule, const Function &New,
                         SpareMemory Spare, Obligations &Into) {
  if (std::optional<Failure> Found = compareDeclarations(Old, New))
    return Found;
  Terms All;
  Into.DropsSetmaxnreg = hasSetmaxnreg(Old) && !hasSetmaxnreg(New);
  std::optional<Trace> Before =
      execute(OldModule, Old, All, Into.DropsSetmaxnreg);
  std::optional<Trace> After = execute(NewModule, New, All, false, Spare);
  if (!Before || !After)
    return Failure{.Reason =
                       "this function's control flow cannot be followed: "
                       "a loop has two ways in, or loops nest too deeply"};
  All.foldRoundTrips();

  Pairing Pairs{*Before, *After};
  std::vector<unsigned> Olds = pairEvents(Pairs, All);
  for (auto [Partner, E] : zip(Olds, After->Events)) {
    if (Partner == Unpaired)
      return Failure{nullptr, E.Source, "this has an effect that is new"};
    if (std::optional<Failure> Found =
            compareEvents(Before->Events[Partner], E, All, Into))
      return Found;
  }
  for (auto [Partner, E] : zip(Pairs.Partners, Before->Events))
    if (Partner == Unpaired)
      return Failure{E.Source, nullptr, "the effect of this is lost"};
  Pairs.Flags = findFlags(*Before, All);
  if (std::optional<Failure> Found = checkTensorWaits(Pairs, All))
    return Found;
  return checkOrder(Pairs, OldModule, NewModule, All);
}
