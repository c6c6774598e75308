//===- FootprintTest.cpp - Tests of the disjointness proofs ---------------===//

#include "Core/Schedule/Footprint.h"
#include "gtest/gtest.h"
#include <random>
#include <set>

using namespace llvm;
using namespace tilefit;

namespace {

class FootprintTest : public testing::Test {
protected:
  ValueId constant(uint64_t Value) { return G.addConstant(32, Value); }
  ValueId apply(ValueOp Op, ValueId A, ValueId B) {
    return G.add(Op, 32, {A, B});
  }
  ValueId unknown(bool Uniform) {
    return G.addOpaque(32, OpaqueSource::Instruction, nullptr, {}, Uniform);
  }
  bool areDisjoint(ValueId A, ValueId B, int64_t OffsetOfB = 0,
                   unsigned Threads = 32) {
    return Footprints(G, {Threads, true})
        .areDisjoint({A, 0, 16}, {B, OffsetOfB, 16});
  }

  ValueGraph G;
  ValueId Thread = G.add(ValueOp::ThreadId, 32);
};

TEST_F(FootprintTest, OtherThreadsCount) {
  ValueId At = apply(ValueOp::Add, unknown(true),
                     apply(ValueOp::Mul, Thread, constant(16)));
  EXPECT_FALSE(areDisjoint(At, At, 16));
  EXPECT_TRUE(areDisjoint(At, At, 512));
  EXPECT_FALSE(areDisjoint(At, At, 512, /*Threads=*/64));
}

TEST_F(FootprintTest, AnUnknownRowStillLeavesItsColumns) {
  ValueId Row = apply(ValueOp::Shl, unknown(false), constant(7));
  EXPECT_TRUE(areDisjoint(Row, apply(ValueOp::Xor, Row, constant(16))));
  EXPECT_FALSE(areDisjoint(Row, Row, 128));
  EXPECT_FALSE(areDisjoint(Row, Row, 120));
}

TEST_F(FootprintTest, SixteenBitsNeedNotWrap) {
  auto GetHighByte = [&](uint64_t Addend) {
    ValueId Sum = G.add(ValueOp::Add, 16,
                        {G.resize(Thread, 16), G.addConstant(16, Addend)});
    return G.resize(G.add(ValueOp::LShr, 16, {Sum, constant(8)}), 32);
  };
  EXPECT_TRUE(areDisjoint(GetHighByte(0xFF00), constant(0x120)));
  EXPECT_FALSE(areDisjoint(GetHighByte(0xFFF0), constant(0x120)));
}

TEST_F(FootprintTest, DifferentPointersProveNothing) {
  EXPECT_FALSE(areDisjoint(unknown(true), unknown(true), 4096));
}

TEST_F(FootprintTest, StridedAccessesAreJudgedExactly) {
  constexpr unsigned Threads = 3, Row = 64;
  ValueId Base = apply(ValueOp::Mul, unknown(false), constant(Row));
  for (unsigned Stride : {0, 4, 20, 44}) {
    ValueId At = apply(ValueOp::Add, Base,
                       apply(ValueOp::Mul, Thread, constant(Stride)));
    Footprints Prints(G, {Threads, true});
    auto GetColumns = [&](int Offset, unsigned Bytes) {
      uint64_t Columns = 0;
      for (unsigned T = 0; T != Threads; ++T)
        for (unsigned Byte = 0; Byte != Bytes; ++Byte)
          Columns |= uint64_t(1) << (T * Stride + Offset + Byte) % Row;
      return Columns;
    };
    for (int Offset = -70; Offset != 70; ++Offset)
      for (unsigned First : {1, 4, 16, 128})
        for (unsigned Second : {1, 8, 64})
          ASSERT_EQ(Prints.areDisjoint({At, 5, First}, {At, Offset, Second}),
                    !(GetColumns(5, First) & GetColumns(Offset, Second)))
              << Stride << ' ' << Offset << ' ' << First << ' ' << Second;
  }
}

TEST_F(FootprintTest, NoRandomProofIsWrong) {
  constexpr unsigned Threads = 4;
  constexpr ValueOp Ops[] = {ValueOp::Add, ValueOp::Sub, ValueOp::Mul,
                             ValueOp::And, ValueOp::Or,  ValueOp::Xor,
                             ValueOp::Shl, ValueOp::LShr};
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  unsigned Proved = 0;
  for (unsigned Round = 0; Round != 3000; ++Round) {
    G = ValueGraph();
    G.add(ValueOp::ThreadId, 32);
    ValueId Shared = unknown(true), Own = unknown(false);
    while (G.size() < 14) {
      ValueId A = Random() % G.size(), B = Random() % G.size();
      ValueOp Op = Ops[Random() % std::size(Ops)];
      if (Op == ValueOp::Shl || Op == ValueOp::LShr)
        B = constant(Random() % 8);
      else if (Random() % 2)
        B = constant(16 * (Random() % 16));
      apply(Op, A, B);
    }
    ValueId A = G.size() - 1, B = Random() % G.size();
    int64_t Offset = int64_t(Random() % 8) * 16;
    if (!areDisjoint(A, B, Offset, Threads))
      continue;
    ++Proved;
    for (unsigned Trial = 0; Trial != 8; ++Trial) {
      std::set<uint32_t> OfA, OfB;
      uint32_t Common = Random() % 64;
      for (unsigned T = 0; T != Threads; ++T) {
        std::vector<uint64_t> Values(G.size());
        Values[0] = T;
        Values[Shared] = Common;
        Values[Own] = Random() % 64;
        for (ValueId V = Own + 1; V != G.size(); ++V)
          Values[V] = G[V].Op == ValueOp::Constant
                          ? G[V].Imm
                          : G.fold(V, {Values[G[V].Operands[0]],
                                       Values[G[V].Operands[1]]})
                                .value_or(0);
        OfA.insert(Values[A]);
        OfB.insert(Values[B] + Offset);
      }
      for (uint32_t X : OfA)
        for (uint32_t Y : OfB)
          ASSERT_TRUE(X - Y >= 16 && Y - X >= 16) << "round " << Round;
    }
  }
  EXPECT_GT(Proved, 300U);
}

} // namespace
