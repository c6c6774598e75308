//===- Range.h - The values that an integer may have ------------*- C++ -*-===//
//
// LLVM's ConstantRange has no stride, without which `p + 2048 != end` bounds
// nothing, and it is not part of LLVMSupport.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_RANGE_H
#define TILEFIT_LIB_CORE_ANALYSIS_RANGE_H

#include "ValueGraph.h"

namespace tilefit {

/// Holds any sum or product of two values of 64 bits.
using Int128 = __int128_t;

/// Lo, Lo + Stride, ..., Hi, read as signed. The default is the empty range.
struct Range {
  int64_t Lo = 0, Hi = -1;
  /// 0 unless there are several values.
  uint64_t Stride = 0;

  static Range of(int64_t Value) { return {Value, Value, 0}; }
  static Range full(unsigned Bits);
  /// What becomes of Lo, Lo + Stride, ... up to Hi when they wrap to \p Bits.
  static Range wrap(unsigned Bits, Int128 Lo, Int128 Hi, Int128 Stride = 1);

  bool isEmpty() const { return Lo > Hi; }
  bool isConstant() const { return Lo == Hi; }
  bool operator==(const Range &) const = default;
  /// The least and the greatest value, read as unsigned.
  std::pair<Int128, Int128> getUnsigned(unsigned Bits) const;

  Range join(const Range &Other) const;
  /// At least the values that both have.
  Range meet(const Range &Other) const;
  /// The values from \p Min to \p Max.
  Range clamp(Int128 Min, Int128 Max) const;
  /// The values from \p Min to \p Max that are in step with these.
  Range extend(Int128 Min, Int128 Max) const;
  /// Each value plus \p Addend.
  Range add(unsigned Bits, Int128 Addend) const;

  /// At least the values for which `value Test Other`, or `Other Test value` if
  /// \p Swapped, can hold.
  Range satisfy(ValueOp Test, bool Swapped, const Range &Other) const;
};

/// Whether \p Op is one of those whose result depends on its operands alone,
/// in a way that computeRange() knows.
bool isArithmetic(ValueOp Op);

/// The results of such an operation. \p A has \p FromBits, and is also \p B if
/// there is one operand.
Range computeRange(ValueOp Op, unsigned Bits, const Range &A, const Range &B,
                   unsigned FromBits);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_RANGE_H
