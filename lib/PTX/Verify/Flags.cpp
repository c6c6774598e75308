//===- Flags.cpp - Plain stores that another warp may wait for ------------===//
//
// A plain store is no signal by the memory model, but works as one. It may be a
// flag if the function polls its state space, or if it stores no data. Where a
// caller or a callee may poll, `++flag` is no data: only a tile's values are.
//
//===----------------------------------------------------------------------===//

#include "Flags.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;
using Kind = Event::Kind;

using Spaces = SmallSetVector<MemorySpace, 4>;

static bool mayOverlapAny(MemorySpace Space, const Spaces &Others) {
  return any_of(Others,
                [&](MemorySpace Other) { return mayOverlap(Space, Other); });
}

/// Adds the spaces that a volatile or atomic access reads.
static void addStrongPolls(const Trace &T, Spaces &Polled) {
  BitVector Used;
  auto IsUsed = [&](const Symbol &Result) {
    if (Used.empty()) {
      Used.resize(T.F->Registers.size());
      for (const Statement &S : T.F->Body)
        forEachUse(S, T.getInfo(S),
                   [&](const Symbol &Reg) { Used.set(Reg.Index); });
    }
    return Used.test(Result.Index);
  };
  for (unsigned Index : T.Anchors) {
    const Statement *S = T.Events[Index].Source;
    if (!S)
      continue;
    bool Polls = S->is("ld");
    // An atomic whose result goes unused is a reduction.
    if (S->is("atom"))
      forEachDef(*S, T.getInfo(*S),
                 [&](const Symbol &Reg, bool) { Polls |= IsUsed(Reg); });
    if (Polls)
      Polled.insert(T.getInfo(*S).Space);
  }
}

/// Adds the spaces that are read in a loop that only loads and fences.
static void addSpinLoops(const Trace &T, Spaces &Polled) {
  struct Loop {
    Spaces Read;
    bool Fences = false, Works = false;
  };
  SmallVector<Loop> Open(1);
  for (const Event &E : T.Events) {
    if (E.What == Kind::LoopBegin) {
      Open.emplace_back();
    } else if (E.What == Kind::LoopEnd) {
      Loop Inner = Open.pop_back_val();
      if (Inner.Fences && !Inner.Works)
        Polled.insert_range(Inner.Read);
      Open.back().Read.insert_range(Inner.Read);
      Open.back().Fences |= Inner.Fences;
      Open.back().Works |= Inner.Works;
    } else if (E.What == Kind::Load) {
      Open.back().Read.insert(T.getInfo(*E.Source).Space);
    } else {
      Open.back().Fences |= E.Effects == Effect::Order;
      Open.back().Works |=
          E.What == Kind::TensorLoad || hasAny(E.Effects, Effect::Write);
    }
  }
}

/// The terms that only computation separates from a narrowing conversion.
static BitVector findNarrowed(const Trace &T, const Terms &All, TermId End) {
  BitVector Narrowed(End), IsEvent(End);
  for (const Event &E : T.Events)
    IsEvent.set(E.Value);
  for (TermId V = End; V--;) {
    const Term &X = All[V];
    if (!IsEvent[V] && !X.IsCyclic &&
        (Narrowed[V] || (X.Source && isNarrowing(*X.Source))))
      for (TermId Operand : X.Operands)
        Narrowed.set(Operand);
  }
  return Narrowed;
}

/// The terms that take from a tile: from tensor memory, from a load that is
/// narrowed, or from a space to which such a value has been stored.
static BitVector findTileValues(const Trace &T, const Terms &All) {
  // Terms are numbered as they are executed, each after its operands.
  TermId End = T.Events.back().Value + 1;
  BitVector Narrowed = findNarrowed(T, All, End), FromTile(End);
  Spaces Staged;
  ArrayRef<Event> Events = T.Events;
  for (TermId V = 0; V != End; ++V) {
    const Event *E = Events[0].Value == V ? &Events.consume_front() : nullptr;
    if (All[V].IsCyclic || (E && (!E->Source || E->What == Kind::LoopEnd)))
      continue;
    // An event's first operand is the condition under which it happens.
    bool Takes = any_of(drop_begin(All[V].Operands, E != nullptr),
                        [&](TermId Operand) { return FromTile[Operand]; });
    if (E) {
      MemorySpace Space = T.getInfo(*E->Source).Space;
      Takes |= E->What == Kind::TensorLoad ||
               (hasAny(E->Effects, Effect::Read) &&
                (Narrowed[V] || mayOverlapAny(Space, Staged)));
      if (Takes && hasAny(E->Effects, Effect::Write))
        Staged.insert(Space);
    }
    FromTile[V] = Takes;
  }
  return FromTile;
}

BitVector verify::findFlags(const Trace &T, const Terms &All) {
  BitVector Flags(T.Events.size());
  if (T.Events.empty())
    return Flags;
  Spaces Polled;
  addStrongPolls(T, Polled);
  addSpinLoops(T, Polled);
  bool PollsUnseen = !T.F->IsKernel || any_of(T.Events, [](const Event &E) {
    return (E.Effects & CallEffects) == CallEffects;
  });
  BitVector FromTile = PollsUnseen ? findTileValues(T, All) : BitVector();

  for (auto [Index, E] : enumerate(T.Events)) {
    if (E.What != Kind::Store)
      continue;
    MemorySpace Space = T.getInfo(*E.Source).Space;
    bool IsData = PollsUnseen ? FromTile.test(E.Value) : All[E.Value].HasData;
    Flags[Index] = Space != MemorySpace::Local && Space != MemorySpace::Param &&
                   (!IsData || mayOverlapAny(Space, Polled));
  }
  return Flags;
}
