//===- Range.cpp - The values that an integer may have --------------------===//

#include "Range.h"
#include "llvm/Support/MathExtras.h"
#include <numeric>

using namespace llvm;
using namespace tilefit;

static Int128 getPowerOfTwo(unsigned Exponent) { return Int128(1) << Exponent; }

static uint64_t getDistance(int64_t A, int64_t B) {
  return uint64_t(std::max(A, B)) - uint64_t(std::min(A, B));
}

/// \p Value modulo \p Modulus, never negative.
static Int128 getResidue(Int128 Value, Int128 Modulus) {
  return (Value % Modulus + Modulus) % Modulus;
}

Range Range::full(unsigned Bits) { return {minIntN(Bits), maxIntN(Bits), 1}; }

Range Range::wrap(unsigned Bits, Int128 Lo, Int128 Hi, Int128 Stride) {
  if (Lo > Hi)
    return {};
  int64_t First = SignExtend64(uint64_t(Lo), Bits);
  if (Hi - Lo > Int128(maxIntN(Bits)) - First)
    return full(Bits);
  Stride = std::max<Int128>(Stride, 1);
  Int128 Span = (Hi - Lo) / Stride * Stride;
  return {First, int64_t(First + Span), uint64_t(Span ? Stride : 0)};
}

std::pair<Int128, Int128> Range::getUnsigned(unsigned Bits) const {
  if (Lo >= 0)
    return {Lo, Hi};
  Int128 Modulus = getPowerOfTwo(Bits);
  if (Hi < 0)
    return {Lo + Modulus, Hi + Modulus};
  return {0, Modulus - 1};
}

Range Range::join(const Range &Other) const {
  if (isEmpty() || Other.isEmpty())
    return isEmpty() ? Other : *this;
  return {std::min(Lo, Other.Lo), std::max(Hi, Other.Hi),
          std::gcd(std::gcd(Stride, Other.Stride), getDistance(Lo, Other.Lo))};
}

Range Range::meet(const Range &Other) const {
  if (isEmpty() || Other.isEmpty())
    return {};
  return Stride >= Other.Stride ? clamp(Other.Lo, Other.Hi)
                                : Other.clamp(Lo, Hi);
}

Range Range::clamp(Int128 Min, Int128 Max) const {
  return extend(std::max<Int128>(Min, Lo), std::min<Int128>(Max, Hi));
}

Range Range::extend(Int128 Min, Int128 Max) const {
  Int128 Step = std::max<uint64_t>(Stride, 1);
  return wrap(64, Min + getResidue(Lo - Min, Step), Max, Step);
}

Range Range::add(unsigned Bits, Int128 Addend) const {
  return wrap(Bits, Lo + Addend, Hi + Addend, Stride);
}

Range Range::satisfy(ValueOp Test, bool Swapped, const Range &Other) const {
  if (isEmpty() || Other.isEmpty())
    return {};
  if (Test == ValueOp::Eq)
    return meet(Other);
  if (Test == ValueOp::Ne)
    return Other.isConstant() ? clamp(Int128(Lo) + (Lo == Other.Lo),
                                      Int128(Hi) - (Hi == Other.Lo))
                              : *this;
  bool Signed = Test == ValueOp::SLt || Test == ValueOp::SLe;
  Int128 Gap = Test == ValueOp::SLt || Test == ValueOp::ULt;
  // Read as unsigned, the negative values are the greatest.
  if (!Signed && (Other.Lo < 0 || (Swapped && Lo < 0)))
    return Other.Hi < 0 && Swapped ? clamp(Other.Lo + Gap, -1) : *this;
  return Swapped ? clamp(Other.Lo + Gap, Hi)
                 : clamp(Signed ? Lo : 0, Other.Hi - Gap);
}

bool tilefit::isArithmetic(ValueOp Op) {
  return (Op >= ValueOp::Add && Op <= ValueOp::SMax) ||
         (Op >= ValueOp::ZExt && Op <= ValueOp::Trunc);
}

/// The range of \p Fn, which is monotonic in either argument.
template <typename Function>
static Range fromCorners(unsigned Bits, const Range &A, const Range &B,
                         Function Fn, Int128 Stride = 1) {
  auto [Lo, Hi] = std::minmax<Int128>(
      {Fn(A.Lo, B.Lo), Fn(A.Lo, B.Hi), Fn(A.Hi, B.Lo), Fn(A.Hi, B.Hi)});
  return Range::wrap(Bits, Lo, Hi, Stride);
}

/// The greatest power of two that divides every value.
static Int128 getAlignment(const Range &R) {
  return getPowerOfTwo(std::min(countr_zero(uint64_t(R.Lo) | R.Stride), 63));
}

static Range computeBitwise(ValueOp Op, unsigned Bits, const Range &A,
                            const Range &B) {
  if (Op == ValueOp::And) {
    Int128 Stride = std::max(getAlignment(A), getAlignment(B));
    // A mask such as -1024 rounds down.
    if (B.isConstant() && B.Lo == -getAlignment(B))
      return Range::wrap(Bits, A.Lo & B.Lo, A.Hi & B.Lo, Stride);
    if (A.Lo < 0 && B.Lo < 0)
      return Range::full(Bits);
    return Range::wrap(Bits, 0,
                       std::min(A.Lo < 0 ? B.Hi : A.Hi, B.Lo < 0 ? A.Hi : B.Hi),
                       Stride);
  }
  // With no bit in common, these add.
  if ((B.Lo >= 0 && B.Hi < getAlignment(A)) ||
      (A.Lo >= 0 && A.Hi < getAlignment(B)))
    return computeRange(ValueOp::Add, Bits, A, B, Bits);
  if (A.Lo < 0 || B.Lo < 0)
    return Range::full(Bits);
  return Range::wrap(
      Bits, 0,
      std::min(Int128(NextPowerOf2(A.Hi | B.Hi)) - 1, Int128(A.Hi) + B.Hi),
      std::min(getAlignment(A), getAlignment(B)));
}

Range tilefit::computeRange(ValueOp Op, unsigned Bits, const Range &A,
                            const Range &B, unsigned FromBits) {
  if (A.isEmpty() || B.isEmpty())
    return {};
  Range Any = Range::full(Bits);
  auto Wrap = [&](Int128 Lo, Int128 Hi, Int128 Stride = 1) {
    return Range::wrap(Bits, Lo, Hi, Stride);
  };
  auto [ALo, AHi] = A.getUnsigned(FromBits);
  auto [BLo, BHi] = B.getUnsigned(FromBits);
  bool ShiftsWithin = B.Lo >= 0 && B.Hi < Bits;

  switch (Op) {
  case ValueOp::Add:
    return fromCorners(Bits, A, B, std::plus<Int128>(),
                       std::gcd(A.Stride, B.Stride));
  case ValueOp::Sub:
    return fromCorners(Bits, A, B, std::minus<Int128>(),
                       std::gcd(A.Stride, B.Stride));
  case ValueOp::Mul:
    return fromCorners(Bits, A, B, std::multiplies<Int128>(),
                       B.isConstant() ? Int128(A.Stride) * getDistance(B.Lo, 0)
                       : A.isConstant()
                           ? Int128(B.Stride) * getDistance(A.Lo, 0)
                           : 1);
  case ValueOp::Shl:
    if (!ShiftsWithin)
      return Any;
    return fromCorners(
        Bits, A, B, [](Int128 X, int64_t By) { return X * getPowerOfTwo(By); },
        getPowerOfTwo(B.Lo) * (B.isConstant() ? A.Stride : 1));
  case ValueOp::LShr:
    return ShiftsWithin ? Wrap(ALo >> B.Hi, AHi >> B.Lo) : Wrap(0, AHi);
  case ValueOp::AShr:
    if (!ShiftsWithin)
      return Any;
    return fromCorners(Bits, A, B,
                       [](Int128 X, int64_t By) { return X >> By; });
  case ValueOp::MulHiU:
    return Wrap(__uint128_t(ALo) * BLo >> Bits, __uint128_t(AHi) * BHi >> Bits);
  case ValueOp::MulHiS:
    return fromCorners(Bits, A, B,
                       [&](Int128 X, Int128 Y) { return X * Y >> Bits; });
  case ValueOp::UDiv:
    return BLo ? Wrap(ALo / BHi, AHi / BLo) : Any;
  case ValueOp::SDiv:
    return B.Lo > 0 ? fromCorners(Bits, A, B, std::divides<Int128>()) : Any;
  case ValueOp::URem:
    return BLo ? Wrap(0, std::min(AHi, BHi - 1)) : Any;
  case ValueOp::SRem:
    if (B.Lo <= 0)
      return Any;
    return Wrap(std::clamp<int64_t>(A.Lo, 1 - B.Hi, 0),
                std::clamp<int64_t>(A.Hi, 0, B.Hi - 1));
  case ValueOp::And:
  case ValueOp::Or:
  case ValueOp::Xor:
    return A.isConstant() ? computeBitwise(Op, Bits, B, A)
                          : computeBitwise(Op, Bits, A, B);
  case ValueOp::UMin:
    return Wrap(std::min(ALo, BLo), std::min(AHi, BHi));
  case ValueOp::UMax:
    return Wrap(std::max(ALo, BLo), std::max(AHi, BHi));
  case ValueOp::SMin:
    return Wrap(std::min(A.Lo, B.Lo), std::min(A.Hi, B.Hi));
  case ValueOp::SMax:
    return Wrap(std::max(A.Lo, B.Lo), std::max(A.Hi, B.Hi));
  case ValueOp::ZExt:
    return A.Lo >= 0 ? A : Wrap(ALo, AHi);
  case ValueOp::SExt:
  case ValueOp::Trunc:
    return Wrap(A.Lo, A.Hi, A.Stride);
  default:
    return Any;
  }
}
