//===- InstructionsTest.cpp - The table of instructions against the ISA ---===//

#include "PTX/IR/Instructions.h"
#include "PTX/IR/Reader.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static Effect getEffects(const std::string &Asm) {
  return describe(cantFail(readInlineAsm(Asm))->Functions[0].Body[0]).Effects;
}

TEST(InstructionsTest, HintsLeaveAnAccessWeak) {
  for (std::string Hint : {"weak", "ca", "cg", "cs", "lu", "cv", "nc",
                           "L1::no_allocate", "L2::128B", "proxy::readonly"})
    EXPECT_EQ(getEffects("ld.global." + Hint + ".b32 $0, [$1];"), Effect::Read)
        << Hint;
  for (std::string Hint : {"weak", "wb", "wt", "L2::evict_last.v8"})
    EXPECT_EQ(getEffects("st." + Hint + ".b32 [$0], $1;"), Effect::Write)
        << Hint;
}

TEST(InstructionsTest, StrongAccessesOrder) {
  for (std::string Order : {"volatile", "relaxed.cta", "acquire.cluster",
                            "acquire.gpu", "mmio.relaxed.sys"})
    EXPECT_EQ(getEffects("ld." + Order + ".b32 $0, [$1];"),
              Effect::Read | Effect::Order)
        << Order;
  EXPECT_TRUE(hasAny(
      getEffects("cp.async.bulk.relaxed.gpu.global.shared::cta.bulk_group.b128 "
                 "[$0], [$1], 16;"),
      Effect::Release));
}

TEST(InstructionsTest, AnUnknownQualifierMayMeanAnything) {
  EXPECT_EQ(getEffects("ld.novel.b32 $0, [$1];"), UnknownEffects);
  EXPECT_EQ(getEffects("st.novel.b32 [$0], $1;"), UnknownEffects);
  EXPECT_EQ(
      getEffects("tcgen05.ld.novel.sync.aligned.32x32b.x1.b32 {$0}, [$1];"),
      UnknownEffects | Effect::TensorRead);
}

TEST(InstructionsTest, AnUnknownQualifierIsNoPlainAccessOrWait) {
  for (const char *Asm :
       {"ldu.novel.b32 $0, [$1];",
        "ldmatrix.sync.aligned.m8n32.x1.b16 {$0}, [$1];",
        "stmatrix.sync.aligned.m8n8.x1.b32 [$0], {$1, $2};",
        "wmma.store.d.sync.aligned.row.m8n8k4.novel.f64 [$0], {$1, $2};",
        "mbarrier.test_wait.novel.b64 $0, [$1], $2;",
        "tcgen05.wait::ld.novel.sync.aligned;"})
    EXPECT_EQ(getEffects(Asm), UnknownEffects) << Asm;
}

TEST(InstructionsTest, NoRowCoversAWordThatItDoesNotList) {
  static constexpr const char *Rows[] = {
#define INSTRUCTION(Mnemonic, Result, Effects) Mnemonic,
#define READS_CARRY(Mnemonic) Mnemonic,
#include "PTX/IR/Instructions.def"
  };
  auto IsKnown = [](const std::string &Asm) {
    return describe(cantFail(readInlineAsm(Asm))->Functions[0].Body[0]).Known;
  };
  for (std::string Row : Rows) {
    for (const char *Operands : {";", " $0, $1;"}) {
      EXPECT_TRUE(IsKnown(Row + Operands)) << Row;
      EXPECT_FALSE(IsKnown(Row + ".novel" + Operands)) << Row;
    }
  }
}

TEST(InstructionsTest, AQueryOfATensorMapMayHaveAResult) {
  EXPECT_EQ(getEffects("tensormap.query.alloc_class_large.pred $0, $1;"),
            UnknownEffects);
  EXPECT_EQ(getEffects("tensormap.replace.tile.rank.global.b1024.b32 [$0], 1;"),
            Effect::Read | Effect::Write | Effect::Order);
}

TEST(InstructionsTest, OnlyAPlainBarrierIsOneOfTheWholeCTA) {
  for (const char *Asm : {"bar.cta.sync 1;", "barrier.aligned.sync 0;"})
    EXPECT_EQ(getEffects(Asm), Effect::CTABarrier) << Asm;
  for (const char *Asm : {"bar.sync 0, 64;", "barrier.sync 0;"})
    EXPECT_EQ(getEffects(Asm), PartialBarrierEffects) << Asm;
  EXPECT_EQ(getEffects("barrier.cluster.wait.aligned;"),
            Effect::Order | Effect::Release);
}

TEST(InstructionsTest, AnyCompletionOnAnMBarrierIsARelease) {
  EXPECT_TRUE(
      hasAny(getEffects("cp.reduce.async.bulk.shared::cluster.shared::cta."
                        "mbarrier::novel.add.u32 [$0], [$1], 16, [$2];"),
             Effect::Release));
}

TEST(InstructionsTest, AMatrixRowHasSixteenBytesAtMost) {
  auto BytesOf = [](const std::string &Form) {
    std::string Asm = "ldmatrix.sync.aligned.x1." + Form + " {$0}, [$1];";
    return describe(cantFail(readInlineAsm(Asm))->Functions[0].Body[0]).Bytes;
  };
  for (const char *Form :
       {"m8n8.b16", "m8n8.trans.b16", "m16n16.trans.b8", "m8n16.s8.s4",
        "m8n16.b8x16.b6x16_p32", "m16n16.trans.b8x16.b4x16_p64"})
    EXPECT_EQ(BytesOf(Form), 16U) << Form;
  // The ISA has both words, but not together.
  EXPECT_EQ(BytesOf("m16n16.trans.b16"), 0U);
}

TEST(InstructionsTest, SpecialRegistersAreKnownByTheirWholeNames) {
  auto EffectsOf = [](const std::string &Name) {
    return getEffects("mov.b32 $0, " + Name + ";");
  };
  for (const char *Name :
       {"WARP_SZ", "%cluster_ctaid.y", "%envreg31", "%lanemask_lt",
        "%reserved_smem_offset_1", "%dynamic_smem_size", "%perctamemorysize"})
    EXPECT_EQ(EffectsOf(Name), Effect::None) << Name;
  for (const char *Name : {"%smid", "%clock_hi", "%globaltimer_lo"})
    EXPECT_EQ(EffectsOf(Name), Effect::Sequenced) << Name;
  // Another piece of asm may declare these, and write them.
  for (const char *Name : {"%cluster_base", "%tile_smem_size", "%clock_start",
                           "%lanemask_mine", "%envregs"})
    EXPECT_EQ(EffectsOf(Name), UnknownEffects) << Name;
}

TEST(InstructionsTest, ALoadWithTwoResultsStillNeedsItsWait) {
  EXPECT_EQ(getEffects("tcgen05.ld.red.sync.aligned.32x32b.x2.max.u32 "
                       "{$0, $1}, $2, [$3];"),
            UnknownEffects | Effect::TensorRead);
}
