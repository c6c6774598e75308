//===- Registers.cpp - How many registers a thread may use ----------------===//

#include "Registers.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>

using namespace llvm;
using namespace tilefit;

/// The least that ptxas gives a thread, whatever .maxnreg says.
static constexpr unsigned MinRegistersPerThread = 24;

static bool fitsSomeSM(uint64_t Warps, unsigned Blocks) {
  return any_of(getKnownDevices(), [=](const DeviceLimits &Device) {
    return Blocks <= Device.BlocksPerSM &&
           Warps * Blocks <= Device.ThreadsPerSM / ThreadsPerWarp;
  });
}

unsigned tilefit::getRegisterBudget(const LaunchBounds &Bounds) {
  uint64_t Budget = MaxRegistersPerThread;
  if (Bounds.MaxRegisters)
    Budget = std::min<uint64_t>(Budget, Bounds.MaxRegisters);

  // .maxnreg overrides the size of a block, but not a number of blocks. ptxas
  // ignores a number that no SM has room for.
  uint64_t Warps = divideCeil(Bounds.MaxThreads, ThreadsPerWarp);
  bool HasBlocks = Bounds.MinBlocks && fitsSomeSM(Warps, Bounds.MinBlocks);
  if (Warps && (HasBlocks || !Bounds.MaxRegisters)) {
    uint64_t Threads = divideCeil(Warps * (HasBlocks ? Bounds.MinBlocks : 1),
                                  RegisterPartitions) *
                       ThreadsPerWarp;
    Budget = std::min(Budget,
                      alignDown(RegistersPerPartition / Threads, RegisterUnit));
  }
  return std::max<uint64_t>(Budget, MinRegistersPerThread);
}
