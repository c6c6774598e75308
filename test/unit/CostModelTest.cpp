//===- CostModelTest.cpp - Tests of the cost model ------------------------===//

#include "Pipeline/CostModel.h"
#include "SassListing.h"
#include "gtest/gtest.h"

using namespace llvm;
using namespace tilefit;

namespace {

constexpr Residents OneBlock{1, 4, 200 << 10};

std::string repeat(StringRef Text, unsigned Count) {
  return join(std::vector(Count, Text), "");
}

std::string loop(const std::string &Before, const std::string &Body) {
  return Before + Body + "@P0 BRA 0x" +
         utohexstr(16 * StringRef(Before).count(';')) + "; EXIT;";
}

double getTime(const std::string &Text, const Residents &SM = OneBlock) {
  return estimateCost(readSass(Text), SM).Time;
}

/// A digit for each instruction, or a dash if it never runs.
std::string getDepths(const std::string &Text) {
  std::string Digits;
  for (std::optional<unsigned> Depth : getLoopDepths(readSass(Text)))
    Digits += Depth ? utostr(*Depth) : "-";
  return Digits;
}

const std::string Math = repeat("FFMA R0, R0, R2, R3;", 5);
const std::string Load = ">0 LDG.E R2, [R4];", Use = "<0 FFMA R0, R0, R2, R3;";
const std::string Reload = ">1 LDL R5, [R1]; <1 IADD3 R6, R5, R6, RZ;";

TEST(CostModelTest, LoopDepths) {
  EXPECT_EQ(getDepths("NOP; NOP;" + Math +
                      "@P0 BRA 0x20; @P1 BRA 0x10; EXIT; BRA 0xa0"),
            "0122222210-");
  // A subroutine lies as deep as its call.
  EXPECT_EQ(
      getDepths(loop("", Math + "CALL.REL 0x80;") + "NOP; RET.REL R4 0x0"),
      "1111111011");
  // A loop goes through the cases of a switch.
  EXPECT_EQ(getDepths("@P0 EXIT; BRX R2 -0x20; BRA 0x0;" + Math + "BRA 0x0"),
            "111111111");
}

TEST(CostModelTest, PollingIsNoLoop) {
  // Nor is the way back from the end of the code, where ptxas puts it.
  EXPECT_EQ(getDepths("@P0 BRA 0x70;" + Math +
                      "EXIT; SYNCS.PHASECHK P0, [R0]; @!P0 BRA 0x70; BRA 0x10"),
            "0000000000");
}

TEST(CostModelTest, SpillCostsByItsDepth) {
  double None = getTime(loop("", Math));
  double Outside = getTime(loop(Reload + Reload, Math));
  EXPECT_LT(None, Outside);
  EXPECT_LT(Outside, getTime(loop("", Reload + Math)));
}

TEST(CostModelTest, RecomputingIsNotFree) {
  auto Recompute = [](unsigned Count) {
    return getTime(loop("", repeat("IADD3 R5, R6, R7, RZ;", Count) + Math));
  };
  double Spilled = getTime(loop("", Reload + Math));
  EXPECT_LT(Recompute(2), Spilled);
  EXPECT_GT(Recompute(60), Spilled);
}

TEST(CostModelTest, LoadsInFlightShareALatency) {
  EXPECT_LT(3 * getTime(repeat(Load, 4) + repeat(Use, 4)),
            getTime(repeat(Load + Use, 4)));
}

TEST(CostModelTest, CountsTheBytesInFlight) {
  auto Count = [](const std::string &Text) {
    return estimateCost(readSass(Text), OneBlock).InFlight;
  };
  EXPECT_EQ(Count(repeat(Load, 4) + repeat(Use, 4)), 16U);
  EXPECT_EQ(Count(repeat(Load + Use, 4)), 4U);
}

TEST(CostModelTest, LoadIsAwaitedInTheNextRound) {
  EXPECT_GT(getTime(loop("", Use + Math + Load)),
            3 * getTime(loop("", Math + Math + Load)));
  // Code that a branch may skip counts in full.
  EXPECT_EQ(getTime(loop("", "@P1 BRA 0x20;" + Use + Math + Load)),
            getTime(loop("", "@P1 BRA 0x10;" + Use + Math + Load)));
}

TEST(CostModelTest, ReloadWaitsForEarlierLoads) {
  std::string Copy = "LDGSTS.E [R3], [R4.64];";
  EXPECT_GT(getTime(Copy + Reload), 5 * getTime(Reload + Copy));
}

TEST(CostModelTest, SerializedWgmmaIsSlower) {
  std::string MMA = "HGMMA.64x64x16.F32 R24, gdesc[UR4], R24;";
  std::string Wait = "WARPGROUP.DEPBAR.LE gsb0, 0x0;";
  EXPECT_GT(getTime(repeat(MMA + Wait, 4)), 2 * getTime(repeat(MMA, 4) + Wait));
}

TEST(CostModelTest, BlocksHideWaitsButNotTraffic) {
  auto GetGain = [](const std::string &Text) {
    return getTime(Text) / getTime(Text, {2, 4, OneBlock.L1Bytes});
  };
  EXPECT_GT(GetGain(Load + Use), 1.9);
  EXPECT_LT(GetGain(repeat("STG.E.128 [R2], R4;", 8)), 1.01);
}

TEST(CostModelTest, LessL1SlowsReloadsAndLoads) {
  Residents Roomy{4, 16, 200 << 10}, Tight{4, 16, LeastL1Bytes};
  for (const std::string &Text :
       {repeat(Reload, 8), repeat(">0 LDG.E.128 R4, [R2];", 8) + Use})
    EXPECT_GT(getTime(Text, Tight), 1.05 * getTime(Text, Roomy)) << Text;
}

TEST(CostModelTest, UnrollingAloneChangesLittle) {
  std::string Body = Load + Use + Math;
  EXPECT_NEAR(getTime(loop("", repeat(Body, 4))) / getTime(loop("", Body)), 1,
              0.01);
}

TEST(CostModelTest, SharedMemoryTakesL1InSteps) {
  const DeviceLimits &Hopper = *getDeviceLimits({90});
  auto GetL1 = [&](uint64_t Dynamic, unsigned MaxBlocks) {
    return getResidents(Hopper, {256, 128, 0, 0, Dynamic}, MaxBlocks).L1Bytes >>
           10;
  };
  EXPECT_EQ(GetL1(0, 9), 248U);
  EXPECT_EQ(GetL1(31 << 10, 9), 192U);
  EXPECT_EQ(GetL1(32 << 10, 9), 156U);
  EXPECT_EQ(GetL1(32 << 10, 1), 192U);
  EXPECT_EQ(GetL1(200 << 10, 9), 28U);
}

} // namespace
