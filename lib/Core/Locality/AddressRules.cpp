//===- AddressRules.cpp - When an address stays an address ----------------===//
//
// Each rule takes the result of an operation on plain numbers and, where it can
// prove more, makes that an address again.
//
//===----------------------------------------------------------------------===//

#include "Provenance.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

namespace {

struct Interval {
  int64_t Lo, Hi;
};

class AddressRules {
public:
  AddressRules(const ValueNode &N, NodeRef At, Operation O, Provenance Number,
               bool Isolated)
      : N(N), At(At), Op(O.Op), A(std::move(O.A)), B(std::move(O.B)),
        Number(std::move(Number)), Isolated(Isolated) {}

  Provenance apply() const;

private:
  Provenance applyToStack() const;
  Provenance combineAddresses() const;
  Provenance addOffset() const;
  Provenance changeBits() const;
  Provenance shift() const;
  Provenance convert() const;

  Provenance keep(Kind What, Interval Bounds, unsigned Shift) const;
  Provenance keep(Interval Bounds) const {
    return keep(A.What, Bounds, A.Shift);
  }
  Provenance refuse(Obstacle Why) const;
  Interval getOffsetBounds() const;

  const ValueNode &N;
  NodeRef At;
  ValueOp Op;
  /// A is the address, if only one of them is.
  Provenance A, B;
  Provenance Number;
  bool Isolated;
};

} // namespace

static int64_t saturate(int64_t Value) {
  return std::clamp(Value, -Unbounded, Unbounded);
}

Provenance AddressRules::keep(Kind What, Interval Bounds,
                              unsigned Shift) const {
  Provenance P = Provenance::local(What, N.Bits);
  P.Shift = Shift;
  P.Ranked >>= Shift;
  P.Lo = Bounds.Lo;
  P.Hi = Bounds.Hi;
  if (P.Lo < 0)
    P.Known.resetAll();
  P.TypeAlone = A.TypeAlone || B.TypeAlone;
  P.Wide = What != Kind::Shared && (A.Wide || B.Wide);
  P.Scale = std::max(A.Scale, B.is(Kind::Number) ? 1 : B.Scale);
  // The next offset may finish what a large one began.
  if (B.isLarge() && Op != ValueOp::And && Bounds.Hi >= 2 * MaxSharedBytes)
    P.Scale = WindowSize;
  return P;
}

Provenance AddressRules::refuse(Obstacle Why) const {
  Provenance P = Number;
  if (Why > P.Blame.Why)
    P.Blame = {Why, At};
  return P;
}

/// What adding or subtracting B does to A's offset.
Interval AddressRules::getOffsetBounds() const {
  auto InBytes = [&](const APInt &Value) {
    return saturate(saturate(Value.getSExtValue()) * (int64_t(1) << A.Shift));
  };
  Interval Bounds{InBytes(B.Known.getSignedMinValue()),
                  InBytes(B.Known.getSignedMaxValue())};
  return Op == ValueOp::Sub ? Interval{-Bounds.Hi, -Bounds.Lo} : Bounds;
}

Provenance AddressRules::addOffset() const {
  Interval Offset = getOffsetBounds();
  bool Small = Offset.Lo > -MaxSharedBytes && Offset.Hi < MaxSharedBytes;
  bool Large = B.Scale >= LargeTerm >> A.Shift;
  bool InBounds = A.Lo < MaxSharedBytes && A.Scale < LargeTerm;
  // An isolated kernel needs no range. One that seems to aim at a peer all the
  // same is left as its author wrote it.
  bool Innocent = InBounds && (Small || (!B.Ranked && !Large));
  if (Isolated && Innocent)
    return keep({0, MaxSharedBytes - 1});

  Interval Sum{A.Lo + Offset.Lo, A.Hi + Offset.Hi};
  if (Sum.Lo >= MinOffset && Sum.Hi < WindowSize)
    return keep(Sum);
  if (Large || !InBounds)
    return refuse(Obstacle::LargeOffset);
  return refuse(B.HoldsAddress || Isolated ? Obstacle::OffsetFromAddress
                                           : Obstacle::UnboundedOffset);
}

Provenance AddressRules::changeBits() const {
  if (A.Shift)
    return Number;
  uint64_t Zero = B.Known.Zero.getZExtValue(), One = B.Known.One.getZExtValue();
  uint64_t Unchanged = Op == ValueOp::And ? One : Zero;
  uint64_t High = RankMask & maskTrailingOnes<uint64_t>(N.Bits);
  Kind What = A.What;
  // Clearing the upper half leaves the address within the shared window.
  if (Op == ValueOp::And && (What == Kind::Shared || Hi_32(Zero) == ~0U)) {
    What = Kind::Shared;
    High = Lo_32(High);
  }
  if ((Unchanged & High) != High)
    return refuse(Obstacle::RankBits);

  int64_t Changed = ~Unchanged & ~RankMask;
  int64_t Lowered = std::max<int64_t>(A.Lo - Changed, 0);
  int64_t Raised = std::min(A.Hi + Changed, WindowSize - 1);
  // Below its window, an address has the rank bits of a peer.
  if (A.Lo < 0)
    return A.Lo - Changed < MinOffset ? refuse(Obstacle::UnboundedOffset)
                                      : keep(What, {A.Lo - Changed, Raised}, 0);
  if (Op == ValueOp::And)
    return keep(What, {Lowered, A.Hi}, 0);
  if (Op == ValueOp::Or)
    return keep({std::max<int64_t>(A.Lo, One), Raised});
  // Above every offset of A, an xor can only set bits.
  int64_t Set = One & ~(NextPowerOf2(A.Hi) - 1);
  return keep({std::max(Lowered, Set), Raised});
}

/// A shift right and back rounds an address down. By 32 bits, it takes a
/// generic address apart for a shuffle.
Provenance AddressRules::shift() const {
  if (!B.is(Kind::Number) || !B.Known.isConstant())
    return Number;
  unsigned Amount = B.Known.getConstant().getLimitedValue(64);
  if (Op == ValueOp::Shl) {
    bool Fits = A.is(Kind::Shared) || N.Bits == 64;
    return Amount == A.Shift && Fits ? keep(A.What, {A.Lo, A.Hi}, 0) : Number;
  }
  if (!A.isAddress() || A.Shift || A.Lo < 0)
    return Number;
  if (A.is(Kind::Generic) && Amount == 32)
    return keep(Kind::Window, {0, 0}, Amount);
  if (int64_t(1) << std::min(Amount, RankShift) >= MaxSharedBytes)
    return Number;
  return keep(A.What, {A.Lo >> Amount << Amount, A.Hi}, Amount);
}

Provenance AddressRules::convert() const {
  if (N.Bits < 32)
    return Number;
  Interval Bounds{A.Lo, A.Hi};
  if (Op == ValueOp::ToGeneric || Op == ValueOp::FromGeneric) {
    bool ToGeneric = Op == ValueOp::ToGeneric;
    if (N.Space != MemorySpace::Shared || A.Shift ||
        !A.is(ToGeneric ? Kind::Shared : Kind::Generic))
      return Number;
    Provenance P = keep(ToGeneric ? Kind::Generic : Kind::Shared, Bounds, 0);
    // cvta.shared is undefined for a peer's address.
    P.TypeAlone &= N.Type != ValueType::SharedPointer;
    return P;
  }
  if (A.is(Kind::Shared) || (A.is(Kind::Window) && A.Shift))
    return keep(Bounds);
  // Truncation is all that cvta.to.shared does.
  if (A.is(Kind::Generic) && Op == ValueOp::Trunc && N.Bits == 32 && !A.Shift)
    return keep(Kind::Shared, Bounds, 0);
  return Number;
}

Provenance AddressRules::combineAddresses() const {
  if (A.Lo < 0 || B.Lo < 0 || A.TypeAlone || B.TypeAlone)
    return refuse(Obstacle::OffsetFromAddress);
  bool Joins = Op == ValueOp::Or || Op == ValueOp::Add;
  for (auto [High, Low] : {std::pair(&A, &B), std::pair(&B, &A)})
    if (Joins && High->is(Kind::Window) && Low->is(Kind::Shared) &&
        !High->Shift && !Low->Shift)
      return keep(Kind::Generic, {Low->Lo, Low->Hi}, 0);
  if (!A.isAddress() || !A.isLike(B) || A.Shift)
    return Number;

  // Two local addresses have one rank, which cancels.
  Provenance Distance = Provenance::number(N.Bits, Obstacle::Arithmetic, At);
  switch (Op) {
  case ValueOp::Xor:
    Distance.Known.Zero.setBitsFrom(Log2_64_Ceil(std::max(A.Hi, B.Hi) + 1));
    [[fallthrough]];
  case ValueOp::Sub:
    if (std::max(A.Hi, B.Hi) >= 4 * MaxSharedBytes)
      Distance.Scale = WindowSize;
    return Distance;
  case ValueOp::UMin:
  case ValueOp::UMax:
  case ValueOp::SMin:
  case ValueOp::SMax:
    return keep({std::min(A.Lo, B.Lo), std::max(A.Hi, B.Hi)});
  default:
    return refuse(Obstacle::OffsetFromAddress);
  }
}

/// An offset that leaves a narrow pointer's range comes back at the other end.
static Provenance allowForWrap(Provenance P) {
  if (!isIntN(P.getBits(), P.Lo) || !isIntN(P.getBits(), P.Hi) ||
      P.Lo == Unbounded || P.Hi == -Unbounded) {
    P.Lo = -Unbounded;
    P.Hi = Unbounded;
  }
  return P;
}

Provenance AddressRules::applyToStack() const {
  Provenance P = A;
  if (N.Operands.size() == 1) {
    bool Casts = Op == ValueOp::ToGeneric || Op == ValueOp::FromGeneric;
    if (N.Bits < 32 || (Casts && N.Space != MemorySpace::Local &&
                        N.Space != MemorySpace::Param))
      return Number;
    P.Known = A.Known.sextOrTrunc(N.Bits);
    return allowForWrap(P);
  }
  if (!B.is(Kind::Number))
    return Number;
  // The code generator adds to an aligned frame address with `or`. Scale holds
  // the object's alignment.
  bool OrAdds = Op == ValueOp::Or && B.Known.getMaxValue().ult(A.Scale) &&
                KnownBits::haveNoCommonBitsSet(A.Known, B.Known);
  if (Op != ValueOp::Add && Op != ValueOp::Sub && !OrAdds)
    return Number;
  Interval Offset = getOffsetBounds();
  P.Lo = saturate(A.Lo + Offset.Lo);
  P.Hi = saturate(A.Hi + Offset.Hi);
  bool Huge = Offset.Lo == -Unbounded || Offset.Hi == Unbounded;
  if (Huge || A.Lo == -Unbounded)
    P.Lo = -Unbounded;
  if (Huge || A.Hi == Unbounded)
    P.Hi = Unbounded;
  P.Known = Op == ValueOp::Sub ? KnownBits::sub(A.Known, B.Known)
                               : KnownBits::add(A.Known, B.Known);
  return allowForWrap(P);
}

Provenance AddressRules::apply() const {
  if (A.is(Kind::Stack))
    return applyToStack();
  if (A.is(Kind::Number) || B.is(Kind::Stack))
    return Number;
  if (N.Operands.size() == 1)
    return convert();
  if (Op == ValueOp::Shl || Op == ValueOp::LShr)
    return shift();
  if (!B.is(Kind::Number))
    return combineAddresses();
  if (!A.isAddress())
    return Number;
  if (Op == ValueOp::Add || Op == ValueOp::Sub)
    return addOffset();
  if (Op == ValueOp::And || Op == ValueOp::Or || Op == ValueOp::Xor)
    return changeBits();
  return Number;
}

Provenance locality::transfer(const ValueNode &N, NodeRef At,
                              const Provenance &A, const Provenance &B,
                              bool Isolated) {
  Provenance Number = transferNumbers(N, At, A, B);
  if (A.is(Kind::Number) && B.is(Kind::Number))
    return Number;
  return AddressRules(N, At, simplify(N.Op, A, B), std::move(Number), Isolated)
      .apply();
}
