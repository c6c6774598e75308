//===- RoundTrips.cpp - Terms that go to generic addresses and back -------===//
//
// A generic address of shared memory is the shared one plus a base whose low 24
// bits are zero. Offsets, choices and masks of those bits commute with adding
// it, so `cvta.to.shared(cvta.shared(a) + n)` is `a + n`.
//
//===----------------------------------------------------------------------===//

#include "Terms.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;
using namespace tilefit::ptx::verify;
using Role = Term::Role;

static bool carries(const Term &T, unsigned Operand) {
  return Operand < 8 && (T.Carriers >> Operand & 1);
}

/// The terms that are some shared address plus the base, on every path.
static BitVector findGeneric(const Terms &All) {
  DenseMap<TermId, SmallVector<TermId, 2>> Users;
  SmallVector<TermId> Worklist;
  for (TermId T = 0; T != All.size(); ++T) {
    if (All[T].What == Role::ToGeneric)
      Worklist.push_back(T);
    for (auto [I, Operand] : enumerate(All[T].Operands))
      if (carries(All[T], I))
        Users[Operand].push_back(T);
  }
  BitVector Generic(All.size());
  auto Spread = [&](bool Value) {
    while (!Worklist.empty())
      if (TermId T = Worklist.pop_back_val(); Generic[T] != Value) {
        Generic[T] = Value;
        append_range(Worklist, Users.lookup(T));
      }
  };
  Spread(true);

  // A register that was never written may count as anything, and so may a
  // choice among such.
  BitVector Written(All.size());
  std::swap(Generic, Written);
  for (TermId T = 0; T != All.size(); ++T)
    if (All[T].What != Role::Unwritten && All[T].What != Role::Passes)
      Worklist.push_back(T);
  Spread(true);
  std::swap(Generic, Written);

  for (TermId T : Generic.set_bits()) {
    unsigned Addresses = 0, Others = 0;
    for (auto [I, Operand] : enumerate(All[T].Operands))
      if (carries(All[T], I)) {
        Addresses += Generic[Operand];
        Others += !Generic[Operand] && Written[Operand];
      }
    if (All[T].What == Role::Adds ? Addresses != 1 : Others != 0)
      Worklist.push_back(T);
  }
  Spread(false);
  return Generic;
}

void Terms::foldRoundTrips() {
  if (none_of(All, [](const Term &T) { return T.What == Role::ToGeneric; }))
    return;
  BitVector Generic = findGeneric(*this);
  // Each gets a twin that does the same steps on the shared address.
  DenseMap<TermId, TermId> Twins;
  for (TermId T : Generic.set_bits()) {
    Twins[T] = All[T].What == Role::ToGeneric ? All[T].Operands[0] : size();
    if (All[T].What != Role::ToGeneric)
      All.push_back(Term(All[T]));
  }
  for (TermId T : Generic.set_bits())
    if (All[T].What != Role::ToGeneric)
      for (auto [I, Operand] : enumerate(All[Twins[T]].Operands))
        if (carries(All[T], I))
          Operand = Twins.lookup_or(Operand, Operand);
  for (Term &T : All)
    if (T.What == Role::ToShared)
      T.Forward = Twins.lookup_or(T.Operands[0], NoTerm);
}
