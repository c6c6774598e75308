//===- SassTest.cpp - Tests of the SASS reader ----------------------------===//

#include "SassListing.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;
using sass::Kind;

namespace {

TEST(SassTest, KindsAndSizes) {
  const std::tuple<StringRef, Kind, unsigned> Rows[] = {
      {"LDG.E.128 R4, desc[UR4][R2.64]", Kind::GlobalLoad, 16},
      {"@!P0 LDG.E.U16.SYS R4, [R2]", Kind::GlobalLoad, 2},
      {"STG.E.ENL2.256 desc[UR4][R2.64], R4, R8", Kind::GlobalStore, 32},
      {"LDGSTS.E.BYPASS.128 [R3], [R4.64]", Kind::AsyncCopy, 16},
      {"LDGDEPBAR", Kind::Other, 0},
      {"LDL.LU.64 R2, [R1+0x10]", Kind::LocalLoad, 8},
      {"LDSM.16.MT88.4 R4, [R2]", Kind::Shared, 16},
      {"LDTM.x32 R4, tmem[UR4]", Kind::Shared, 128},
      {"HGMMA.64x192x16.F32 R24, gdesc[UR4], R24", Kind::AsyncMatrix, 192},
      {"WARPGROUP.DEPBAR.LE gsb0, 0x1", Kind::MatrixWait, 1},
      {"HMMA.16816.F32 R4, R8, R12, R4", Kind::Matrix, 8},
      {"LOP3.LUT R0, R1, 0x7, RZ, 0xc0, !PT", Kind::Integer, 0},
      {"NEXTYEAR.128 R0", Kind::Other, 0}};
  for (auto [Text, What, Size] : Rows) {
    sass::Instruction I = readSass(Text).front();
    EXPECT_EQ(I.What, What) << Text.str();
    EXPECT_EQ(I.Size, Size) << Text.str();
  }
}

TEST(SassTest, OnlyFixedOffsetsAreSlots) {
  sass::Function F = readSass("STL [R1], R2; STL [R1+0x24], R2;"
                              "LDL R2, [R10+0x4]; LDL R1, [R3]");
  EXPECT_EQ(F[0].Slot, 0U);
  EXPECT_EQ(F[1].Slot, 36U);
  EXPECT_FALSE(F[2].Slot);
  EXPECT_FALSE(F[3].Slot);
}

TEST(SassTest, TargetsAreIndicesWhereverTheCodeLay) {
  sass::Function F =
      readSass("BRA 0x520; @P0 BRA 0x500; BRA.U !UP0, 0x510; BRA 0x100;"
               "BRA 0x900; BRX R2 -0x510; CALL.REL.NOINC 0x570; CALL.ABS 0x500",
               0x500);
  EXPECT_EQ(F[0].Target, 2U);
  EXPECT_FALSE(F[0].IsConditional);
  EXPECT_EQ(F[1].Target, 0U);
  EXPECT_TRUE(F[1].IsConditional);
  EXPECT_EQ(F[2].Target, 1U);
  EXPECT_TRUE(F[2].IsConditional);
  EXPECT_EQ(F[6].Target, 7U);
  for (unsigned Index : {3, 4, 5, 7})
    EXPECT_FALSE(F[Index].Target) << Index;
}

TEST(SassTest, ScheduleComesFromTheEncoding) {
  // Stall for 5 cycles, signal scoreboard 2, and await 0 and 5.
  std::string Code(16, '\0');
  support::endian::write64le(&Code[8], 0x021eaa0000000000);
  sass::Instruction I =
      cantFail(sass::readFunction("/*0000*/ LDS R0, [R1] ;", Code)).front();
  EXPECT_EQ(I.Stall, 5);
  EXPECT_EQ(I.Signals, 0b100);
  EXPECT_EQ(I.Awaits, 0b100001);
}

TEST(SassTest, ListingMustMatchTheCode) {
  for (StringRef Listing : {"", "/*0000*/ NOP ;", "/*0*/ NOP ;\n/*20*/ NOP ;",
                            "/*0*/ NOP ;\n/*10*/ NOP ;\n/*20*/ NOP ;"})
    EXPECT_FALSE(
        expectedToOptional(sass::readFunction(Listing, std::string(32, '\0'))))
        << Listing.str();
}

} // namespace
