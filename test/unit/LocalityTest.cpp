//===- LocalityTest.cpp - The solver on graphs with no IR -----------------===//

#include "Core/Locality/Locality.h"
#include "gtest/gtest.h"

using namespace tilefit;
using enum ValueOp;

namespace {

class LocalityTest : public testing::Test {
protected:
  LocalityTest() {
    // The helpers below keep a pointer into this.
    Program.Functions.reserve(256);
    begin().IsKernel = true;
  }

  AddressFunction &begin() {
    F = &Program.Functions.emplace_back();
    F->SM = 120;
    F->PTXVersion = 88;
    return *F;
  }
  ValueId shared() {
    return F->Graph.add(Symbol, 32, {}, this, 16, MemorySpace::Shared);
  }
  ValueId constant(uint64_t Value) { return F->Graph.addConstant(32, Value); }
  ValueId argument(unsigned Index = 0) {
    return F->Graph.add(Argument, 32, {}, nullptr, Index);
  }
  ValueId make(ValueOp Op, ValueId A, ValueId B) {
    return F->Graph.add(Op, 32, {A, B});
  }
  ValueId peer() { return make(MapToPeer, shared(), constant(1)); }
  void copy(ValueId To) { F->Copies.push_back({To, shared()}); }
  void call(unsigned Callee, llvm::ArrayRef<ValueId> Values) {
    CallSite Call{Callee};
    for (ValueId V : Values)
      Call.Arguments.push_back({unsigned(Call.Arguments.size()), 0, V});
    F->addCall(Call);
  }
  Proof prove(ValueId V, bool Strict = false) {
    return LocalityAnalysis(Program, {Strict}).proveShared({0, V});
  }
  std::vector<FunctionVersion> plan() {
    return LocalityAnalysis(Program, {}).plan();
  }

  AddressProgram Program;
  AddressFunction *F = nullptr;
};

} // namespace

TEST_F(LocalityTest, EachRankBitEndsAProof) {
  for (unsigned Bit = 0; Bit != 32; ++Bit) {
    Locality Expected = Bit < 24 ? Locality::Local : Locality::Peer;
    uint32_t Mask = 1U << Bit;
    EXPECT_EQ(prove(make(Xor, shared(), constant(Mask))).getAnswer(), Expected)
        << Bit;
    EXPECT_EQ(prove(make(Or, shared(), constant(Mask))).getAnswer(), Expected)
        << Bit;
    EXPECT_EQ(prove(make(And, shared(), constant(~Mask))).getAnswer(), Expected)
        << Bit;
  }
}

TEST_F(LocalityTest, NamesTheNodeThatBrokeTheProof) {
  ValueId Far = peer();
  Proof P = prove(make(Add, shared(), make(Sub, Far, shared())));
  EXPECT_EQ(P.Why, Obstacle::Mapa);
  EXPECT_EQ(P.Cause.Node, Far);
}

TEST_F(LocalityTest, StrictWantsARange) {
  ValueId Loose = make(Add, shared(), argument());
  EXPECT_TRUE(prove(Loose).isLocal());
  EXPECT_EQ(prove(Loose, /*Strict=*/true).Why, Obstacle::UnboundedOffset);
  ValueId Tight = make(Add, shared(), make(URem, argument(), constant(3000)));
  EXPECT_TRUE(prove(Tight, /*Strict=*/true).isLocal());
}

TEST_F(LocalityTest, AnOffsetThatKeepsDoublingIsLarge) {
  ValueId Offset = make(Phi, constant(1), constant(1));
  ValueId Doubled = make(Shl, Offset, constant(1));
  F->Graph[Offset].Operands[1] = Doubled;
  EXPECT_EQ(prove(make(Add, shared(), Offset)).Why, Obstacle::LargeOffset);
}

TEST_F(LocalityTest, AClusterOfOneSaysNothingOfGenericPointers) {
  F->ClusterOfOne = true;
  ValueId Given = F->Graph.add(Argument, 64);
  ValueId Own =
      F->Graph.add(ToGeneric, 64, shared(), nullptr, 0, MemorySpace::Shared);
  LocalityAnalysis Analysis(Program, {});
  EXPECT_TRUE(Analysis.proveShared({0, Given}).isLocal());
  EXPECT_FALSE(Analysis.proveGeneric({0, Given}).isLocal());
  EXPECT_TRUE(Analysis.proveGeneric({0, Own}).isLocal());
}

TEST_F(LocalityTest, FollowsALongChain) {
  ValueId Address = shared();
  for (unsigned I = 0; I != 100'000; ++I)
    Address = make(I % 2 ? Add : Sub, Address, constant(16));
  EXPECT_TRUE(prove(Address).isLocal());
}

TEST_F(LocalityTest, CallersThatAgreeShareABody) {
  call(1, shared());
  call(1, peer());
  call(1, make(Add, shared(), constant(64)));
  begin();
  copy(argument());
  std::vector<FunctionVersion> Plan = plan();
  ASSERT_EQ(Plan.size(), 3U);
  EXPECT_EQ(Plan[0].CalleeClones, (std::vector<unsigned>{0, 1, 0}));
  EXPECT_TRUE(Plan[1].Copies[0].takesCTAForm());
  EXPECT_FALSE(Plan[2].Copies[0].takesCTAForm());
}

TEST_F(LocalityTest, TooManyKindsOfCallerGetOneBody) {
  for (unsigned Far = 0; Far != 16; ++Far) {
    auto Pick = [&](unsigned Bit) {
      return Far >> Bit & 1 ? peer() : shared();
    };
    call(1, {Pick(0), Pick(1), Pick(2), Pick(3), shared()});
  }
  begin();
  for (unsigned I = 0; I != 5; ++I)
    copy(argument(I));
  std::vector<FunctionVersion> Plan = plan();
  ASSERT_EQ(Plan.size(), 2U);
  for (unsigned I = 0; I != 5; ++I)
    EXPECT_EQ(Plan[1].Copies[I].takesCTAForm(), I == 4);
}

TEST_F(LocalityTest, APeerSurvivesMoreCallChainsThanTheBudget) {
  call(1, peer());
  for (unsigned Level = 1; Level != 200; ++Level) {
    begin();
    call(Level + 1, argument());
    call(Level + 1, shared());
  }
  begin();
  copy(argument());

  // Follow the first call at each level, which passes the peer's address on.
  std::vector<FunctionVersion> Plan = plan();
  unsigned Level = 0, Clone = 0;
  for (const FunctionVersion &Version : Plan) {
    if (Version.Function != Level || Version.Clone != Clone)
      continue;
    if (++Level <= 200)
      Clone = Version.CalleeClones[0];
    else
      EXPECT_FALSE(Version.Copies[0].takesCTAForm());
  }
  EXPECT_EQ(Level, 201U);
}

TEST(ValueGraphTest, FoldsAtTheNodesWidth) {
  ValueGraph G;
  ValueId Byte = G.add(Argument, 8);
  auto Fold = [&](ValueOp Op, uint64_t A, uint64_t B) {
    return G.fold(G.add(Op, Op == SLt ? 1 : 8, {Byte, Byte}), {A, B});
  };
  EXPECT_EQ(Fold(Add, 200, 100), 44U);
  EXPECT_EQ(Fold(Shl, 1, 8), 0U);
  EXPECT_EQ(Fold(AShr, 128, 200), 255U);
  EXPECT_EQ(Fold(SLt, 255, 0), 1U);
  EXPECT_EQ(Fold(UDiv, 1, 0), std::nullopt);
  EXPECT_EQ(Fold(SDiv, 128, 255), std::nullopt);
  EXPECT_EQ(Fold(MapToPeer, 1, 1), std::nullopt);
}
