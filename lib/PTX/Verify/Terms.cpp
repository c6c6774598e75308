//===- Terms.cpp - Values as uninterpreted operations ---------------------===//

#include "Terms.h"
#include "llvm/ADT/bit.h"

using namespace llvm;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

TermId Terms::add(StringRef Key, ArrayRef<TermId> Operands,
                  const Statement *Source) {
  Term T{.Key = Keys.try_emplace(Key, Keys.size()).first->second,
         .Source = Source};
  for (TermId Operand : Operands) {
    T.Operands.push_back(Operand);
    T.HasData |= All[Operand].HasData;
  }
  All.push_back(std::move(T));
  return All.size() - 1;
}

TermId Terms::addSelect(TermId Condition, TermId IfTrue, TermId IfFalse,
                        const Statement *Source) {
  TermId T = add("?:", {Condition, IfTrue, IfFalse}, Source);
  All[T].What = Term::Role::Passes;
  All[T].Carriers = 0b110;
  return T;
}

TermId Terms::resolve(TermId T) const {
  while (All[T].Forward != NoTerm)
    T = All[T].Forward;
  return T;
}

TermId Terms::getOriginal(TermId Root) {
  Root = resolve(Root);
  for (SmallVector<TermId> Stack{Root}; !Stack.empty();) {
    TermId Id = Stack.back();
    const Term &T = All[Id];
    if (T.Serial || T.IsCyclic)
      Originals[Id] = Id;
    if (!Originals.contains(Id)) {
      SmallVector<unsigned> Operation{T.Key, T.Fusible};
      for (TermId Operand : T.Operands)
        if (auto It = Originals.find(resolve(Operand)); It != Originals.end())
          Operation.push_back(It->second);
        else
          Stack.push_back(resolve(Operand));
      if (Stack.back() != Id)
        continue;
      StringRef Bytes(reinterpret_cast<const char *>(Operation.data()),
                      Operation.size_in_bytes());
      Originals[Id] = ByOperation.try_emplace(Bytes, Id).first->second;
    }
    Stack.pop_back();
  }
  return Originals.at(Root);
}

/// Much cheaper than hash_combine, and a collision only makes a bad guess.
static uint64_t mix(uint64_t Hash, uint64_t More) {
  return (rotl(Hash, 27) ^ More) * 0x9E3779B97F4A7C15;
}

/// Its operands are its loop, its first value and its next.
static bool isPhi(const Term &T) {
  return T.IsCyclic && T.Operands.size() == 3;
}

/// The last operands of \p T that add to its hash, where others are mixed in.
/// That way a rebased induction has the hash that it had.
static unsigned getNumAddends(const Term &T) {
  return T.SumBits ? T.Operands.size() : isPhi(T);
}

uint64_t Terms::getHash(TermId Root) {
  Hashes.resize(All.size());
  Root = resolve(Root);
  for (SmallVector<TermId> Stack{Root}; !Stack.empty();) {
    const Term &T = All[Stack.back()];
    size_t Depth = Stack.size();
    if (!Hashes[Stack.back()]) {
      ArrayRef<TermId> Operands = ArrayRef(T.Operands).drop_back(T.IsCyclic);
      unsigned Addends = getNumAddends(T);
      uint64_t Hash = T.ZeroBits || Addends == 2 ? 0 : mix(1, T.Key), Sum = 0;
      for (auto [I, Given] : enumerate(Operands)) {
        TermId Operand = resolve(Given);
        if (I + Addends < Operands.size())
          Hash = mix(Hash, Hashes[Operand]);
        else
          Sum += Hashes[Operand] - 1;
        if (!Hashes[Operand])
          Stack.push_back(Operand);
      }
      if (Stack.size() != Depth)
        continue;
      Hashes[Stack.back()] = (Hash | 1) + Sum;
    }
    Stack.pop_back();
  }
  return Hashes[Root];
}

TermId Terms::findLeader(TermId T) {
  while (Leaders[T] != T)
    T = Leaders[T] = Leaders[Leaders[T]];
  return T;
}

std::optional<Terms::Induction> Terms::getInduction(TermId T) const {
  auto Match = [&](TermId Phi) -> std::optional<Induction> {
    if (!isPhi(All[Phi]))
      return std::nullopt;
    TermId Next = resolve(All[Phi].Operands[2]);
    if (All[Next].SumBits && (T == Phi || T == Next))
      for (auto [Own, Operand] : enumerate(All[Next].Operands))
        if (resolve(Operand) == Phi)
          return Induction{All[Phi].Operands[0], resolve(All[Phi].Operands[1]),
                           Next, unsigned(Own), T == Next};
    return std::nullopt;
  };
  if (!All[T].SumBits)
    return Match(T);
  for (TermId Operand : All[T].Operands)
    if (std::optional<Induction> Found = Match(resolve(Operand)))
      return Found;
  return std::nullopt;
}

/// Sums are associative, so an induction is its first value plus one that takes
/// the same steps from zero. If \p After has that form, gives what must hold.
Terms::Equations Terms::matchRebased(TermId Before, TermId After) const {
  const Term &Sum = All[After];
  if (!Sum.SumBits || Sum.Operands.size() != 2)
    return {};
  std::optional<Induction> Old = getInduction(Before);
  if (!Old)
    return {};
  Equations Needed;
  // What T adds the old step to. That sum may be computed in several places.
  auto TakeStep = [&](TermId T) {
    const Term &X = All[Old->Next], &Y = All[T];
    if (X.Key != Y.Key || Y.SumBits != Sum.SumBits)
      return NoTerm;
    if (X.Operands.size() == 2)
      Needed.emplace_back(X.Operands[!Old->Own], Y.Operands[!Old->Own]);
    return resolve(Y.Operands[Old->Own]);
  };
  TermId Counter = resolve(Sum.Operands[1]);
  if (Old->IsAdvanced)
    Counter = TakeStep(Counter);
  if (Counter == NoTerm || !isPhi(All[Counter]))
    return {};
  ArrayRef<TermId> Phi = All[Counter].Operands;
  // Not an induction that is as it was, and whose step comes from a counter.
  if (const Term &First = All[resolve(Sum.Operands[0])];
      (isPhi(First) && First.Operands[0] == Phi[0]) ||
      All[resolve(Phi[1])].ZeroBits != Sum.SumBits ||
      TakeStep(resolve(Phi[2])) != Counter)
    return {};
  Needed.append({{Old->Loop, Phi[0]}, {Old->First, Sum.Operands[0]}});
  return Needed;
}

/// Hopcroft and Karp's test: take the two for equal, and check what follows
/// from that. Around a loop, that is an induction over its trips.
std::optional<Terms::Difference> Terms::compare(TermId Before, TermId After) {
  while (Leaders.size() != All.size())
    Leaders.push_back(Leaders.size());
  struct Goal {
    TermId Before, After;
    Difference Near;
  };
  for (SmallVector<Goal> Stack{{Before, After}}; !Stack.empty();) {
    Goal G = Stack.pop_back_val();
    TermId A = resolve(G.Before), B = resolve(G.After);
    if (findLeader(A) == findLeader(B))
      continue;
    if (Equations Needed = matchRebased(A, B); !Needed.empty()) {
      Leaders[findLeader(B)] = findLeader(A);
      for (auto [Old, New] : Needed)
        Stack.push_back({Old, New, G.Near});
      continue;
    }
    const Term &X = All[A], &Y = All[B];
    bool Alike = X.Key == Y.Key && X.Serial == Y.Serial &&
                 X.Operands.size() == Y.Operands.size();
    // If either text has the other's statement too, then a user took the wrong
    // register. If not, the statement itself was changed.
    if (Alike || !G.Near.After || !G.Near.Before ||
        G.Near.After->Text == G.Near.Before->Text) {
      G.Near.Before = X.Source ? X.Source : G.Near.Before;
      G.Near.After = Y.Source ? Y.Source : G.Near.After;
    }
    G.Near.InFusionAlone = Alike;
    if (!Alike || X.Fusible != Y.Fusible)
      return G.Near;
    Leaders[findLeader(B)] = findLeader(A);
    for (auto [Old, New] : reverse(zip(X.Operands, Y.Operands)))
      Stack.push_back({Old, New, G.Near});
  }
  return std::nullopt;
}
