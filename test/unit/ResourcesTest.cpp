//===- ResourcesTest.cpp - Limits, occupancy and pressure -----------------===//

#include "tilefit/Core/Resources.h"
#include "Core/Target/Registers.h"
#include "gtest/gtest.h"

#ifdef TILEFIT_CUDA_OCCUPANCY
#include <cuda.h>
#include <cuda_occupancy.h>
#endif

using namespace tilefit;

static Architecture arch(const char *Name) {
  return Architecture::parse(Name).value();
}

TEST(Resources, ReadsTargets) {
  EXPECT_EQ(arch("compute_120a").str(), "sm_120a");
  EXPECT_EQ(arch("sm_100f").str(), "sm_100f");
  for (const char *Name : {"", "sm_", "sm_0", "90", "sm_90b", "sm_90af"})
    EXPECT_FALSE(Architecture::parse(Name)) << Name;
  for (const char *Name : {"sm_70", "sm_108", "sm_80a", "sm_90f"})
    EXPECT_FALSE(getDeviceLimits(arch(Name))) << Name;
}

TEST(Resources, SuffixesNarrowWherePTXCompiles) {
  EXPECT_TRUE(arch("sm_80").compilesFor(arch("sm_120a")));
  EXPECT_FALSE(arch("sm_90").compilesFor(arch("sm_89")));
  EXPECT_TRUE(arch("sm_100f").compilesFor(arch("sm_103a")));
  EXPECT_FALSE(arch("sm_100f").compilesFor(arch("sm_110f")));
  EXPECT_FALSE(arch("sm_100a").compilesFor(arch("sm_103a")));
  EXPECT_TRUE(arch("sm_101a").compilesFor(arch("sm_110a")));
  EXPECT_TRUE(arch("sm_101f").compilesFor(arch("sm_110")));
  EXPECT_FALSE(arch("sm_101f").compilesFor(arch("sm_103f")));
}

/// Each figure is what ptxas 13.0 gives a kernel that needs more.
TEST(Resources, DirectivesBoundRegistersAsInPtxas) {
  // .maxnreg, the threads, .minnctapersm.
  EXPECT_EQ(getRegisterBudget({0, 416, 1}), 128U);
  EXPECT_EQ(getRegisterBudget({0, 160, 3}), 128U);
  EXPECT_EQ(getRegisterBudget({0, 512, 4}), 32U);
  EXPECT_EQ(getRegisterBudget({0, 0, 8}), 255U);
  EXPECT_EQ(getRegisterBudget({100, 0, 0}), 100U);
  EXPECT_EQ(getRegisterBudget({232, 384, 0}), 232U);
  EXPECT_EQ(getRegisterBudget({232, 384, 1}), 168U);
  EXPECT_EQ(getRegisterBudget({256, 384, 0}), 255U);
  EXPECT_EQ(getRegisterBudget({8, 0, 0}), 24U);
  // ptxas ignores what no SM has room for.
  EXPECT_EQ(getRegisterBudget({0, 1024, 3}), 64U);
  EXPECT_EQ(getRegisterBudget({0, 32, 40}), 255U);
  EXPECT_EQ(getRegisterBudget({128, 1024, 3}), 128U);
}

TEST(Resources, SharedMemoryFitsUpToTheLimit) {
  for (const DeviceLimits &D : getKnownDevices()) {
    EXPECT_EQ(D.SharedOptIn + D.SharedReserved, D.SharedPerSM) << D.SM;
    EXPECT_TRUE(fitsSharedMemory(D, 16, D.getSharedLimit() - 16)) << D.SM;
    EXPECT_FALSE(fitsSharedMemory(D, 16, D.getSharedLimit() - 15)) << D.SM;
    EXPECT_FALSE(fitsSharedMemory(D, 16, UINT64_MAX)) << D.SM;
  }
}

/// Each figure is what CUDA 13.5's calculator gives, which older ones do not.
TEST(Resources, NewerDevicesHaveFewerBarriers) {
  auto Blocks = [](const char *Name, const BlockUsage &Block) {
    return getOccupancy(*getDeviceLimits(arch(Name)), Block).BlocksPerSM;
  };
  EXPECT_EQ(Blocks("sm_100", {128, 16, 4}), 16U);
  EXPECT_EQ(Blocks("sm_103", {128, 16, 4}), 8U);
  EXPECT_EQ(Blocks("sm_107", {128, 16, 4}), 4U);
  EXPECT_EQ(Blocks("sm_107", {32, 16, 0}), 16U);
  EXPECT_EQ(Blocks("sm_107", {32, 16, 0, 0, 334848}), 1U);
  EXPECT_EQ(Blocks("sm_107", {32, 16, 0, 0, 334849}), 0U);
}

#ifdef TILEFIT_CUDA_OCCUPANCY
/// The toolkit takes some limits from its caller, and knows the others itself.
static cudaOccResult askToolkit(const DeviceLimits &D, const BlockUsage &B) {
  cudaOccDeviceProp Device;
  Device.computeMajor = D.SM / 10;
  Device.computeMinor = D.SM % 10;
  Device.maxThreadsPerBlock = MaxThreadsPerBlock;
  Device.maxThreadsPerMultiprocessor = D.ThreadsPerSM;
  Device.regsPerBlock = Device.regsPerMultiprocessor = 65536;
  Device.warpSize = 32;
  Device.numSms = 1;
  Device.sharedMemPerBlock = DefaultSharedLimit;
  Device.sharedMemPerBlockOptin =
      B.StaticShared + B.DynamicShared > D.SharedOptIn ? D.getSharedLimit()
                                                       : D.SharedOptIn;
  Device.sharedMemPerMultiprocessor =
      Device.sharedMemPerBlockOptin + D.SharedReserved;
  Device.reservedSharedMemPerBlock = D.SharedReserved;

  cudaOccFuncAttributes Kernel;
  Kernel.maxThreadsPerBlock = MaxThreadsPerBlock;
  Kernel.numRegs = B.Registers;
  Kernel.numBlockBarriers = B.Barriers;
  Kernel.sharedSizeBytes = B.StaticShared;
  Kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  Kernel.maxDynamicSharedSizeBytes = B.DynamicShared;

  cudaOccDeviceState State;
  cudaOccResult Result = {};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(
                &Result, &Device, &Kernel, &State, B.Threads, B.DynamicShared),
            CUDA_OCC_SUCCESS);
  return Result;
}

static bool agreesWithToolkit(const DeviceLimits &D, const BlockUsage &B) {
  // In the order of Resource.
  constexpr unsigned Factors[] = {OCC_LIMIT_REGISTERS, OCC_LIMIT_SHARED_MEMORY,
                                  OCC_LIMIT_WARPS, OCC_LIMIT_BLOCKS,
                                  OCC_LIMIT_BARRIERS};
  Occupancy Ours = getOccupancy(D, B);
  cudaOccResult Theirs = askToolkit(D, B);
  unsigned Limits = 0;
  for (Resource What : Ours.LimitedBy)
    Limits |= Factors[unsigned(What)];
  // Where barriers lower the count, the toolkit still lists the earlier limits.
  unsigned Expected = Theirs.limitingFactors;
  if (Theirs.blockLimitBarriers <
      std::min({Theirs.blockLimitRegs, Theirs.blockLimitSharedMem,
                Theirs.blockLimitWarps, Theirs.blockLimitBlocks}))
    Expected = OCC_LIMIT_BARRIERS;
  if (int(Ours.BlocksPerSM) == Theirs.activeBlocksPerMultiprocessor &&
      Limits == Expected)
    return true;
  ADD_FAILURE() << "sm_" << D.SM << ", " << B.Threads << " threads, "
                << B.Registers << " registers, " << B.Barriers << " barriers, "
                << B.StaticShared << " + " << B.DynamicShared
                << " bytes: " << Ours.BlocksPerSM << " blocks, limits "
                << Limits << "; the toolkit has "
                << Theirs.activeBlocksPerMultiprocessor << " and " << Expected;
  return false;
}

using OccupancyOn = testing::TestWithParam<unsigned>;

TEST_P(OccupancyOn, AgreesWithTheToolkit) {
  const DeviceLimits &D = getKnownDevices()[GetParam()];
  // CUDA 13.3 corrected the barriers of sm_103, and 13.4 added sm_107.
  if (CUDA_VERSION < (D.SM == 103 ? 13030 : D.SM == 107 ? 13040 : 0))
    GTEST_SKIP() << "this cuda_occupancy.h is too old for sm_" << D.SM;
  // Every register count, at both ends of every number of warps.
  for (unsigned Warps = 1; Warps <= 33; ++Warps)
    for (unsigned Threads : {32 * Warps - 31, 32 * Warps})
      for (unsigned Registers = 0; Registers <= 255; ++Registers)
        ASSERT_TRUE(agreesWithToolkit(
            D, {Threads, Registers, Registers % 17, 0, Warps % 4 * 9000}));
  // Both sides of every step in shared memory, to beyond the limit.
  for (uint64_t Static : {0, 24, 40000})
    for (uint64_t Total = 0; Total <= D.getSharedLimit() + 1280; Total += 128)
      for (uint64_t Extra : {0, 1})
        if (Total >= Static)
          ASSERT_TRUE(agreesWithToolkit(
              D, {32, 16, 0, Static, Total - Static + Extra}));
  for (unsigned Barriers = 0; Barriers <= 16; ++Barriers)
    ASSERT_TRUE(agreesWithToolkit(D, {32, 16, Barriers}));
}

INSTANTIATE_TEST_SUITE_P(
    Resources, OccupancyOn,
    testing::Range<unsigned>(0, getKnownDevices().size()),
    [](const auto &Info) {
      return Architecture{getKnownDevices()[Info.param].SM}.str();
    });
#else
TEST(Resources, OccupancyAgreesWithTheToolkit) {
  GTEST_SKIP() << "cuda_occupancy.h was not found";
}
#endif
