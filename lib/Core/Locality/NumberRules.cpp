//===- NumberRules.cpp - What an operation makes of plain numbers ---------===//
//
// Known bits, the bits that depend on a rank, and the largest coefficient.
// AddressRules.cpp judges an offset by the first or, in an isolated kernel, by
// the other two.
//
//===----------------------------------------------------------------------===//

#include "Provenance.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::locality;
using Kind = Provenance::Kind;

uint64_t locality::getMagnitude(const KnownBits &Known) {
  return std::max(Known.getSignedMinValue().abs().getZExtValue(),
                  Known.getSignedMaxValue().abs().getZExtValue());
}

Operation locality::simplify(ValueOp Op, const Provenance &A,
                             const Provenance &B) {
  auto IsConstant = [](const Provenance &P) {
    return P.is(Kind::Number) && P.Known.isConstant();
  };
  Operation O{Op, A, B};
  bool Commutes =
      is_contained({ValueOp::Add, ValueOp::Mul, ValueOp::MulHiU,
                    ValueOp::MulHiS, ValueOp::And, ValueOp::Or, ValueOp::Xor},
                   Op);
  if (Commutes &&
      (IsConstant(A) || (A.is(Kind::Number) && !B.is(Kind::Number))))
    std::swap(O.A, O.B);

  if (O.A.Known.isNonNegative()) {
    if (Op == ValueOp::AShr)
      O.Op = ValueOp::LShr;
    if (Op == ValueOp::SDiv && B.Known.isNonNegative())
      O.Op = ValueOp::UDiv;
    if (Op == ValueOp::SRem && B.Known.isNonNegative())
      O.Op = ValueOp::URem;
  }
  if (!IsConstant(O.B) || !O.B.Known.getConstant().isPowerOf2())
    return O;

  APInt C = O.B.Known.getConstant();
  if (O.Op == ValueOp::URem) {
    O.Op = ValueOp::And;
    O.B.Known = KnownBits::makeConstant(C - 1);
  } else if (O.Op == ValueOp::Mul || O.Op == ValueOp::UDiv) {
    O.Op = O.Op == ValueOp::Mul ? ValueOp::Shl : ValueOp::LShr;
    O.B.Known = KnownBits::makeConstant(APInt(C.getBitWidth(), C.logBase2()));
  }
  return O;
}

/// KnownBits takes a shift by the width or more for poison. Here it has a
/// result.
static KnownBits shiftBits(ValueOp Op, const KnownBits &A, const KnownBits &B) {
  unsigned Bits = A.getBitWidth();
  if (B.getMaxValue().uge(Bits)) {
    KnownBits Result(Bits);
    if (Op == ValueOp::LShr)
      Result.Zero.setHighBits(A.countMinLeadingZeros());
    return Result;
  }
  KnownBits Amount = B.zextOrTrunc(Bits);
  if (Op == ValueOp::Shl)
    return KnownBits::shl(A, Amount);
  return Op == ValueOp::LShr ? KnownBits::lshr(A, Amount)
                             : KnownBits::ashr(A, Amount);
}

static KnownBits computeBits(ValueOp Op, unsigned Bits, const KnownBits &A,
                             const KnownBits &B) {
  switch (Op) {
  case ValueOp::Add:
    return KnownBits::add(A, B);
  case ValueOp::Sub:
    return KnownBits::sub(A, B);
  case ValueOp::Mul:
    return KnownBits::mul(A, B);
  case ValueOp::MulHiU:
    return KnownBits::mulhu(A, B);
  case ValueOp::MulHiS:
    return KnownBits::mulhs(A, B);
  case ValueOp::UDiv:
    return B.isNonZero() ? KnownBits::udiv(A, B) : KnownBits(Bits);
  case ValueOp::URem:
    return B.isNonZero() ? KnownBits::urem(A, B) : KnownBits(Bits);
  case ValueOp::And:
    return A & B;
  case ValueOp::Or:
    return A | B;
  case ValueOp::Xor:
    return A ^ B;
  case ValueOp::Shl:
  case ValueOp::LShr:
  case ValueOp::AShr:
    return shiftBits(Op, A, B);
  case ValueOp::UMin:
    return KnownBits::umin(A, B);
  case ValueOp::UMax:
    return KnownBits::umax(A, B);
  case ValueOp::SMin:
    return KnownBits::smin(A, B);
  case ValueOp::SMax:
    return KnownBits::smax(A, B);
  case ValueOp::ZExt:
    return A.zext(Bits);
  case ValueOp::SExt:
    return A.sext(Bits);
  case ValueOp::Trunc:
    return A.trunc(Bits);
  default:
    return KnownBits(Bits);
  }
}

/// The amount of a shift, if it is a constant within the width.
static std::optional<unsigned> getAmount(const Operation &O) {
  if (O.B.Known.isConstant() && O.B.Known.getConstant().ult(O.A.getBits()))
    return O.B.Known.getConstant().getZExtValue();
  return std::nullopt;
}

static uint64_t computeRanked(const Operation &O) {
  uint64_t A = O.A.Ranked & maskTrailingOnes<uint64_t>(O.A.getBits());
  uint64_t Either =
      A | (O.B.Ranked & maskTrailingOnes<uint64_t>(O.B.getBits()));
  switch (O.Op) {
  case ValueOp::And:
  case ValueOp::Or:
  case ValueOp::Xor:
  case ValueOp::ZExt:
  case ValueOp::Trunc:
    return Either;
  case ValueOp::Add:
  case ValueOp::Sub:
  case ValueOp::Mul:
  case ValueOp::SExt:
    return Either | -Either; // A carry only moves up.
  case ValueOp::ToGeneric:
  case ValueOp::FromGeneric:
    return Either | RankMask;
  case ValueOp::Shl:
    if (std::optional<unsigned> Amount = getAmount(O))
      return A << *Amount;
    break;
  case ValueOp::LShr:
    if (std::optional<unsigned> Amount = getAmount(O))
      return A >> *Amount;
    break;
  default:
    break;
  }
  return Either ? ~uint64_t(0) : 0;
}

static uint64_t computeScale(const Operation &O) {
  const Provenance &A = O.A, &B = O.B;
  switch (O.Op) {
  case ValueOp::Mul:
    return SaturatingMultiply(A.Scale, B.Scale);
  case ValueOp::Shl:
    return SaturatingMultiply(
        A.Scale, uint64_t(1) << B.Known.getMaxValue().getLimitedValue(63));
  case ValueOp::LShr:
  case ValueOp::AShr:
    return A.Scale >> B.Known.getMinValue().getLimitedValue(63);
  case ValueOp::UDiv:
  case ValueOp::SDiv:
    return B.Known.isConstant()
               ? A.Scale / std::max<uint64_t>(getMagnitude(B.Known), 1)
               : A.Scale;
  case ValueOp::URem:
  case ValueOp::SRem:
    return B.Known.isConstant() ? std::min(A.Scale, B.Scale) : A.Scale;
  case ValueOp::And:
    if (B.Known.isConstant())
      return A.Scale;
    break;
  case ValueOp::MulHiU:
  case ValueOp::MulHiS: {
    if (!B.Known.isConstant())
      return std::min(A.Scale, B.Scale);
    // A division by a constant. Unless the scale shrinks by as much, that of
    // `stage = (stage + 1) % 3` grows with each trip.
    APInt Factor = B.Known.getConstant();
    if (O.Op == ValueOp::MulHiS)
      Factor = Factor.abs();
    return (Factor.zext(128) * A.Scale).lshr(B.getBits()).getLimitedValue();
  }
  default:
    break;
  }
  return std::max(A.Scale, B.Scale);
}

/// These operations' low bits depend only on their operands' low bits.
static void computeLowScale(Operation O, Provenance &Result) {
  unsigned Bits = std::min(O.A.LowBits, O.B.LowBits);
  std::optional<unsigned> Amount = getAmount(O);
  if (Bits == Provenance::NoLowBits)
    return;
  if (O.Op == ValueOp::Shl && Amount && Bits == O.A.LowBits)
    Bits += *Amount;
  else if (!is_contained(
               {ValueOp::Add, ValueOp::Sub, ValueOp::Mul, ValueOp::Trunc},
               O.Op))
    return;
  O.A.Scale = O.A.getLowScale();
  O.B.Scale = O.B.getLowScale();
  if (Bits >= Result.getBits()) {
    Result.Scale = computeScale(O);
  } else {
    Result.LowBits = Bits;
    Result.LowScale = computeScale(O);
  }
}

/// The weight of the lowest bit in the highest run of bits that may be set.
static uint64_t getTopTerm(const KnownBits &Known) {
  uint64_t Possible = Known.getMaxValue().getZExtValue();
  if (!Possible)
    return 1;
  unsigned Run = countl_one(Possible << countl_zero(Possible));
  return uint64_t(1) << (bit_width(Possible) - Run);
}

Provenance locality::transferNumbers(const ValueNode &N, NodeRef At,
                                     const Provenance &A, const Provenance &B) {
  Operation O = simplify(N.Op, A.asNumber(Obstacle::Arithmetic, At),
                         B.asNumber(Obstacle::Arithmetic, At));
  Provenance P = Provenance::number(N.Bits, Obstacle::NoAddress, At);
  P.Known = computeBits(O.Op, N.Bits, O.A.Known, O.B.Known);
  if (P.Known.hasConflict())
    P.Known.resetAll();
  P.Ranked = computeRanked(O) & (~(P.Known.Zero | P.Known.One)).getZExtValue();
  P.Wide = (O.A.Wide || O.B.Wide) && P.Known.countMaxSignificantBits() > 33;
  P.HoldsAddress =
      P.Ranked && N.Bits > 1 && (O.A.HoldsAddress || O.B.HoldsAddress);
  P.Blame = O.A.Blame.Why >= O.B.Blame.Why ? O.A.Blame : O.B.Blame;

  P.Scale = computeScale(O);
  computeLowScale(O, P);
  // A mask scales a value too: what is left of `x & 0xFF000000` is a rank.
  P.Scale = std::max(P.Scale, getTopTerm(P.Known));
  uint64_t Magnitude = getMagnitude(P.Known);
  P.Scale = P.Known.isConstant() ? Magnitude : std::min(P.Scale, Magnitude);
  return P;
}
