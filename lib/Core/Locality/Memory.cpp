//===- Memory.cpp - Following values through the stack --------------------===//
//
// An object is followed for as long as every use of its address is understood.
// After that it has escaped: a read of it may give anything, and whatever is
// written to it has leaked.
//
//===----------------------------------------------------------------------===//

#include "Solver.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

unsigned Solver::getVariable(unsigned C, const void *Origin) {
  auto [It, IsNew] = Variables.try_emplace({C, Origin}, Objects.size());
  if (IsNew) {
    Objects.emplace_back();
    Owners.push_back(C);
  }
  return It->second;
}

unsigned Solver::getParameter(unsigned C, uint64_t Index) {
  auto [It, IsNew] = Parameters.try_emplace({C, Index}, Objects.size());
  if (!IsNew)
    return It->second;
  StackObject &Object = Objects.emplace_back();
  Owners.push_back(C);
  if (Contexts[C].Open && Index == ValueNode::ResultSlot)
    Object.Escaped = true;
  else if (Contexts[C].Open)
    Object.Foreign = getFunction(C).IsKernel ? Obstacle::KernelParameter
                                             : Obstacle::UnseenCaller;
  return It->second;
}

void Solver::expose(const Provenance &Address) {
  if (Address.is(Kind::Stack) &&
      !std::exchange(Objects[Address.Object].Escaped, true))
    NewlyEscaped.push_back(Address.Object);
}

void Solver::leak(unsigned C, const Provenance &Value) {
  expose(Value);
  if (Value.mayNamePeer())
    Seen[getRoot(C)].LeaksPeer = true;
}

/// \p Value is written to \p Address, which is not followed.
void Solver::publish(unsigned C, const Provenance &Address,
                     const Provenance &Value) {
  leak(C, Value);
  if (!Value.mayHoldAddress() || Address.is(Kind::Stack))
    return;
  // To another CTA that reads it, a local address is a peer's. A pointer that
  // has only been lost from sight, such as `this`, is taken for a private one.
  Obstacle Why = Address.Blame.Why;
  bool IsLost = Why == Obstacle::EscapedSlot ||
                (Contexts[C].Kernel == Context::None &&
                 Why >= Obstacle::Memory && Why <= Obstacle::UnseenCaller);
  if (Address.isAddress())
    Seen[getRoot(C)].SharesAddress = true;
  else if (!IsLost || Address.mayNamePeer())
    Seen[getRoot(C)].LeaksPeer = true;
}

/// Memory at \p Address is read, or used in a way that is not described.
void Solver::visit(unsigned C, const Provenance &Address) {
  Seen[getRoot(C)].VisitsPeer |= Address.Blame.getAnswer() == Locality::Peer;
}

void Solver::settleEscapes() {
  while (!NewlyEscaped.empty()) {
    unsigned Index = NewlyEscaped.back();
    NewlyEscaped.pop_back();
    for (const Cell &Held : Objects[Index].getCells())
      leak(Owners[Index], Held.Value);
    for (Task Reader : Objects[Index].getReaders())
      enqueue(Reader);
  }
}

Provenance Solver::read(unsigned C, ValueId V, unsigned Index,
                        const Place &Where, unsigned Bits) {
  StackObject &Object = Objects[Index];
  NodeRef At = getRef(C, V);
  Provenance P;
  if (Object.Foreign != Obstacle::None)
    P = getUnseen(C, V, Object.Foreign);
  if (Object.Escaped)
    merge(P, getUnseen(C, V, Obstacle::EscapedSlot), At);

  for (const Cell &Held : Object.read(Where, FirstTask[C] + V)) {
    const Provenance &Value = Held.Value;
    if (Value.is(Kind::Unreached)) {
      // These bytes may be copied from a parameter or from an escaped slot.
      merge(P, getUnseen(C, V, Obstacle::Memory), At);
      continue;
    }
    if (Held.Where.getOverlap(Where) == Place::Overlap::Whole &&
        Value.getBits() == Bits) {
      merge(P, Value, At);
      continue;
    }
    // Part of a value, or parts of several.
    expose(Value);
    Provenance Part = Provenance::number(Bits, Obstacle::Memory, At);
    Part.Ranked = Value.Ranked || !Value.is(Kind::Number) ? ~uint64_t(0) : 0;
    Part.HoldsAddress = Value.mayHoldAddress();
    Part.Wide = Bits > 32;
    // A field that is copied along with its padding stays where it is.
    bool InPlace =
        Where.isExact() && Held.Where.isExact() && Held.Where.Lo <= Where.Lo;
    Part.Scale = InPlace || Value.Known.isZero() ? Value.Scale : UINT64_MAX;
    if (Value.mayNamePeer())
      Part.Blame = Value.Blame;
    merge(P, Part, At);
  }
  return P;
}

Provenance Solver::evaluateLoad(unsigned C, ValueId V) {
  const ValueNode &N = getFunction(C).Graph[V];
  const DenseMap<ValueId, ValueId> &Forwarded = getShape(C).Forwarded;
  if (auto It = Forwarded.find(V); It != Forwarded.end())
    return get(C, It->second);
  const Provenance &Address = get(C, N.Operands[0]);
  if (Address.is(Kind::Unreached))
    return {};
  visit(C, Address);
  // What a peer calls its own shared memory is not ours.
  if (!Address.is(Kind::Stack))
    return getUnseen(C, V, Obstacle::Memory,
                     /*BelieveType=*/!Address.mayNamePeer());
  return read(C, V, Address.Object, Place::at(Address, divideCeil(N.Bits, 8)),
              N.Bits);
}

/// A warp never spans CTAs, and every lane's stack has the same layout. But
/// once lanes have parted, those at one shuffle may meet those at another.
Provenance Solver::evaluateShuffle(unsigned C, ValueId V) {
  const ValueGraph &G = getFunction(C).Graph;
  const ValueNode &N = G[V];
  NodeRef At = getRef(C, V);
  Provenance Own = getBounded(C, N.Operands[0]);
  if (G.isBeforeBranches(V) || isIsolated(C) || Own.is(Kind::Unreached))
    return Own;

  bool Followed = !RunsAny[getRoot(C)] && N.Bits == 32;
  Exchange &All = Exchanges[{getRoot(C), N.Offset}];
  All.Takers.insert(FirstTask[C] + V);
  if (merge(All.Value,
            Followed ? Own : Provenance::number(32, Obstacle::Shuffle, At), At))
    for (Task Taker : All.Takers)
      enqueue(Taker);
  if (Followed && Own.isLike(All.Value))
    return All.Value;
  expose(Own);
  return Provenance::number(N.Bits, Obstacle::Shuffle, At);
}

/// An Unreached \p Value stands for bytes from outside the graph.
void Solver::write(unsigned C, unsigned Index, const Place &Where,
                   const Provenance &Value) {
  StackObject &Object = Objects[Index];
  if (Object.isCrowded())
    expose(Provenance::stack(Index, 64));
  if (Object.Escaped)
    leak(C, Value);
  if (Object.isCrowded())
    return;

  bool Changed = false;
  Cell &Held = Object.getCell(Where, Value.is(Kind::Unreached), Changed);
  NodeRef Nowhere = getRef(C, NoValue);
  if (Changed || Held.Value.getBits() == Value.getBits()) {
    Changed |= merge(Held.Value, Value, Nowhere);
  } else {
    // A predicate and a byte, say, share the place.
    leak(C, Value);
    expose(Provenance::stack(Index, 64));
  }
  if (Changed)
    Object.forEachReader(Where, [&](Task Reader) { enqueue(Reader); });
}

/// Either end may be memory that is not followed, or Unreached for none.
void Solver::copy(unsigned C, Task Reader, const Provenance &To,
                  const Provenance &From, uint32_t Bytes) {
  visit(C, To);
  visit(C, From);
  bool FromUnseen = true;
  SmallVector<Cell, 4> Cells;
  Place Source;
  if (From.is(Kind::Stack)) {
    StackObject &Object = Objects[From.Object];
    Source = Place::at(From, Bytes);
    Cells = Object.read(Source, Reader);
    FromUnseen = Object.Escaped || Object.Foreign != Obstacle::None;
  }
  if (!To.is(Kind::Stack)) {
    for (const Cell &Held : Cells)
      if (To.is(Kind::Unreached))
        leak(C, Held.Value);
      else
        publish(C, To, Held.Value);
    return;
  }
  // What a peer calls its own shared memory is not ours.
  Seen[getRoot(C)].LeaksPeer |= From.mayNamePeer();

  Place Target = Place::at(To, Bytes);
  if (FromUnseen)
    write(C, To.Object, Target, {});
  for (const Cell &Held : Cells) {
    Place Moved = Held.Where;
    bool Inside =
        Moved.Lo >= Source.Lo && Moved.Hi + Moved.Bytes <= Source.Lo + Bytes;
    bool Lined = Source.isExact() && Target.isExact();
    if (Lined && !Moved.isExact() && Source.Lo == 0 && Target.Lo == 0) {
      write(C, To.Object, Moved, Held.Value);
    } else if (Lined && Inside) {
      int64_t Distance = Target.Lo - Source.Lo;
      Moved.Lo += Distance;
      Moved.Hi += Distance;
      Moved.Residue = (Moved.Residue + Distance) & (Moved.Modulus - 1);
      write(C, To.Object, Moved, Held.Value);
    } else {
      // Somewhere in the target, at no known alignment.
      Moved = {Target.Lo - 7, Target.Hi + Bytes - 1, 1, 0, 8};
      write(C, To.Object, Moved, Held.Value);
    }
  }
}

void Solver::executeCall(unsigned C, unsigned Index, Task Self) {
  const CallSite &Call = getFunction(C).Calls[Index];
  unsigned Callee = Contexts[C].Callees[Index];
  auto GetSlot = [&](uint64_t Param) {
    return Callee == Context::None
               ? Provenance()
               : Provenance::stack(getParameter(Callee, Param), 64);
  };
  for (const CallArgument &Argument : Call.Arguments) {
    const Provenance &Value = get(C, Argument.Value);
    if (Value.is(Kind::Unreached))
      continue;
    if (Argument.Bytes)
      copy(C, Self, GetSlot(Argument.Param), Value, Argument.Bytes);
    else if (Callee == Context::None)
      leak(C, Value);
    else
      store(C, Self,
            Provenance::stack(getParameter(Callee, Argument.Param), 64,
                              Argument.Offset),
            Argument.Value);
  }
  if (Call.ResultAddress == NoValue)
    return;
  const Provenance &Result = get(C, Call.ResultAddress);
  if (Result.is(Kind::Stack) && Callee == Context::None) {
    StackObject &Object = Objects[Result.Object];
    if (std::exchange(Object.Foreign, Obstacle::UnseenCallee) == Obstacle::None)
      for (Task Reader : Object.getReaders())
        enqueue(Reader);
  } else if (!Result.is(Kind::Unreached)) {
    copy(C, Self, Result, GetSlot(ValueNode::ResultSlot), Call.ResultBytes);
  }
}

void Solver::execute(unsigned C, const Step &S, Task Self) {
  for (ValueId V : {S.Address, S.Value})
    if (V != NoValue && get(C, V).is(Kind::Unreached))
      return;
  switch (S.What) {
  case Step::Kind::Load:
  case Step::Kind::Merge:
    return;
  case Step::Kind::Store: {
    const Provenance &Address = get(C, S.Address), &Value = get(C, S.Value);
    if (!Address.is(Kind::Stack))
      return publish(C, Address, Value);
    if (getFunction(C).Graph[S.Value].Op == ValueOp::Undef)
      return;
    return store(C, Self, Address, S.Value);
  }
  case Step::Kind::Copy:
    return copy(C, Self, get(C, S.Address),
                S.Value == NoValue ? Provenance() : get(C, S.Value), S.Bytes);
  case Step::Kind::Call:
    return executeCall(C, S.Index, Self);
  case Step::Kind::Expose:
    visit(C, get(C, S.Address));
    return expose(get(C, S.Address));
  case Step::Kind::Leak:
    if (S.Address != NoValue)
      return publish(C, get(C, S.Address), get(C, S.Value));
    return leak(C, get(C, S.Value));
  }
}
