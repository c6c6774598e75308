//===- ReaderTest.cpp - Tests of the PTX reader and its table -------------===//

#include "PTX/IR/Reader.h"
#include "PTX/Analysis/ControlFlow.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/TextEdits.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class ReaderTest : public testing::Test {
protected:
  const Function &readBody(StringRef Body) {
    Text = (".version 8.8\n.target sm_100a\n.entry k() {\n"
            ".reg .b32 %r<200>; .reg .pred %p;\n" +
            Body + "\n}")
               .str();
    M = cantFail(readModule(Text));
    return M->Functions[0];
  }
  const Statement &readOne(StringRef Body) {
    return readBody(Body).Body.back();
  }

  std::string Text;
  std::unique_ptr<Module> M;
};

TEST_F(ReaderTest, ReadsEachKindOfOperand) {
  const Statement &S = readOne(
      "@!%p op.a::b.2d{%r1,_}, [%r2+-8, {0x10}], %r3|%p, %tid.x, 1<<2;");
  EXPECT_TRUE(S.is("op.a::b"));
  EXPECT_FALSE(S.is("op.a"));
  EXPECT_TRUE(S.Guard->Negated);
  ASSERT_EQ(S.Operands.size(), 5U);
  EXPECT_TRUE(S.Operands[0].Elements[1].is(Operand::Kind::Sink));
  EXPECT_EQ(S.Operands[1].Elements[0].Value, -8);
  EXPECT_EQ(S.Operands[1].Elements[1].Elements[0].Value, 16);
  EXPECT_TRUE(S.Operands[2].is(Operand::Kind::Pair));
  EXPECT_EQ(S.Operands[3].Sym->Name, "%tid.x");
  EXPECT_TRUE(S.Operands[4].is(Operand::Kind::Other));
}

TEST_F(ReaderTest, InnerScopesShadowRegisters) {
  const Function &F =
      readBody("{ .reg .b32 %r1; mov.b32 %r1, %r2; } mov.b32 %r1, %r2;");
  const Statement &Inner = F.Body[4], &Outer = F.Body[6];
  EXPECT_NE(Inner.Operands[0].Sym, Outer.Operands[0].Sym);
  EXPECT_EQ(Inner.Operands[1].Sym, Outer.Operands[1].Sym);
}

TEST_F(ReaderTest, BranchesFindTheNearestLabelEvenAhead) {
  const Function &F = readBody("L: { bra L; L: } { @%p bra L; }");
  EXPECT_EQ(F.Body[4].Operands[0].Sym->Index, 5U);
  EXPECT_EQ(F.Body[8].Operands[0].Sym->Index, 2U);
}

TEST_F(ReaderTest, IndexedBranchesReachEveryTarget) {
  ControlFlow Flow(
      readBody("T: .branchtargets A, B; brx.idx %r0, T; A: trap; B: ret;"));
  EXPECT_TRUE(Flow.IsComplete);
  ASSERT_EQ(Flow.Blocks.size(), 4U);
  EXPECT_EQ(Flow.Blocks[0].Succs, (SmallVector<unsigned, 2>{1, 2}));
  EXPECT_TRUE(Flow.Blocks[1].Succs.empty());
  EXPECT_EQ(Flow.Blocks[2].Succs, (SmallVector<unsigned, 2>{3}));
}

TEST_F(ReaderTest, QualifiersAndOperandsRefineEffects) {
  auto EffectsOf = [&](StringRef Line) {
    return describe(readOne(Line)).Effects;
  };
  EXPECT_EQ(EffectsOf("bar.sync 0;"), Effect::CTABarrier);
  EXPECT_EQ(EffectsOf("bar.sync 0, 128;"), PartialBarrierEffects);
  EXPECT_EQ(EffectsOf("barrier.sync 0;"), PartialBarrierEffects);
  EXPECT_EQ(EffectsOf("bar.warp.sync -1;"), Effect::Order);
  EXPECT_EQ(EffectsOf("st.shared.b32 [%r0], 1;"), Effect::Write);
  EXPECT_TRUE(
      hasAny(EffectsOf("st.volatile.shared.b32 [%r0], 1;"), Effect::Release));
  EXPECT_EQ(EffectsOf("mov.u32 %r0, %tid.x;"), Effect::None);
  EXPECT_EQ(EffectsOf("mov.u32 %r0, %clock;"), Effect::Sequenced);
  EXPECT_EQ(EffectsOf("frobnicate %r0;"), UnknownEffects);
}

TEST_F(ReaderTest, AnUnknownInstructionMayWriteAnyOperand) {
  const Statement &S = readOne("frobnicate %r0, [%r1];");
  std::string Written;
  forEachDef(S, describe(S), [&](const Symbol &Reg, bool Whole) {
    Written += Reg.Name;
    EXPECT_FALSE(Whole);
  });
  EXPECT_EQ(Written, "%r0%r1");
}

TEST_F(ReaderTest, SpellsAChunkByItsShape) {
  const Statement &S = readOne("tcgen05.ld.sync.aligned.16x128b.x2.pack::16b."
                               "b32 {%r0,%r1,%r2,%r3}, [%r9+4];");
  TensorLoad Load = getTensorLoad(S).value_or(TensorLoad());
  EXPECT_EQ(
      spellChunk(S, getChunk(Load, 2, 2)),
      "tcgen05.ld.sync.aligned.16x128b.x1.pack::16b.b32 {%r2, %r3}, [%r9+12];");
}

TEST_F(ReaderTest, ALabelIsSpelledWhereItIsDefined) {
  const Statement &Label = readOne("bra L; L:");
  EXPECT_EQ(Label.Operands[0].Text.begin(), Label.Text.begin());
}

TEST(ModuleTest, AFunctionThatSkippedTextNamesEscapes) {
  std::unique_ptr<Module> M = cantFail(readModule(
      ".version 8.8 .target sm_90 .func a() {} .func b() {} .func c() {}"
      ".align 8 .global .u64 table = a; .novelty b;"
      ".entry k { .func d(); call d; } .func d() {}"));
  std::string Escaping;
  for (const Function &F : M->Functions)
    Escaping += F.Sym->InInitializer ? F.Name : "";
  EXPECT_EQ(Escaping, "abd");
}

TEST(InlineAsmTest, OperandsAreRegisters) {
  std::unique_ptr<Module> M =
      cantFail(readInlineAsm("@$2 st.shared.b32 [ ${0:r} + 4 ], $1;"));
  const Statement &S = M->Functions[0].Body[0];
  EXPECT_EQ(S.Guard->Sym->AsmOperand, 2U);
  EXPECT_EQ(describe(S).Address->Elements[0].Sym->AsmOperand, 0U);
  EXPECT_EQ(describe(S).Bytes, 4U);
}

TEST(InlineAsmTest, FragmentsAreErrors) {
  for (StringRef Text :
       {"{ .reg .b32 t;", "}", "ld.v$1.b32 $0, [$2];", "mov.b32 $0, 1"})
    EXPECT_TRUE(errorToBool(readInlineAsm(Text).takeError())) << Text.str();
}

TEST(TextEditsTest, MapsOffsetsBack) {
  StringRef Text = "one two three";
  TextEdits Edits;
  Edits.replace(Text.substr(4, 3), "2");
  Edits.insertBefore(Text, "zero ");
  EXPECT_EQ(Edits.apply(Text), "zero one 2 three");
  EXPECT_EQ(Edits.getOriginalOffset(Text, 9), 4U);
  EXPECT_EQ(Edits.getOriginalOffset(Text, 11), 8U);
}

} // namespace
