//===- RangeTest.cpp - Ranges against the values in them ------------------===//

#include "Core/Analysis/Range.h"
#include "llvm/Support/MathExtras.h"
#include "gtest/gtest.h"
#include <random>

using namespace tilefit;
using enum ValueOp;

namespace {

class RangeTest : public testing::TestWithParam<unsigned> {
protected:
  /// A range, which is often at an end of the type, and a value in it.
  std::pair<Range, int64_t> draw() {
    int64_t Near[] = {0, 0, llvm::maxIntN(Bits), int64_t(Random())};
    Int128 Lo = Int128(Near[Random() % 4]) + int(Random() % 17) - 8;
    Int128 Stride = Int128(Random() % 3 + 1) << Random() % (Bits - 2);
    Int128 Steps = Random() % 5, Value = Lo + Random() % (Steps + 1) * Stride;
    return {Range::wrap(Bits, Lo, Lo + Steps * Stride, Stride),
            llvm::SignExtend64(Value, Bits)};
  }
  std::optional<int64_t> fold(ValueOp Op, unsigned To, int64_t A, int64_t B) {
    ValueGraph G;
    ValueId X = G.addConstant(Bits, 0);
    llvm::SmallVector<uint64_t> Values{uint64_t(A), uint64_t(B)};
    Values.resize(Op >= ZExt ? 1 : 2);
    llvm::SmallVector<ValueId> Operands(Values.size(), X);
    std::optional<uint64_t> Result = G.fold(G.add(Op, To, Operands), Values);
    return Result ? std::optional(llvm::SignExtend64(*Result, To))
                  : std::nullopt;
  }

  unsigned Bits = GetParam();
  std::mt19937_64 Random{Bits};
};

} // namespace

static bool contains(const Range &R, int64_t Value) {
  return R.Lo <= Value && Value <= R.Hi &&
         (Int128(Value) - R.Lo) % std::max<uint64_t>(R.Stride, 1) == 0;
}

TEST_P(RangeTest, HoldsEveryResult) {
  for (unsigned Trial = 0; Trial != 400'000; ++Trial) {
    auto Op =
        ValueOp(unsigned(Add) + Trial % (unsigned(Trunc) - unsigned(Add) + 1));
    auto [A, X] = draw();
    auto [B, Y] = draw();
    ASSERT_TRUE(contains(A.join(B), X) && contains(A.join(B), Y));
    ASSERT_TRUE(!contains(B, X) || contains(A.meet(B), X));
    if (isComparison(Op)) {
      if (*fold(Op, 1, X, Y))
        ASSERT_TRUE(contains(A.satisfy(Op, false, B), X) &&
                    contains(B.satisfy(Op, true, A), Y))
            << "trial " << Trial;
      continue;
    }
    unsigned To = Op == Trunc ? Bits / 2 : Op >= ZExt ? 64 : Bits;
    if (Op == ZExt && Bits == 64)
      continue;
    if (std::optional<int64_t> Result = fold(Op, To, X, Y))
      ASSERT_TRUE(
          contains(computeRange(Op, To, A, Op >= ZExt ? A : B, Bits), *Result))
          << "trial " << Trial;
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, RangeTest, testing::Values(4, 8, 32, 64));
