//===- Registers.cpp - How many registers a thread may use ----------------===//

#include "tilefit/Core/Registers.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>

using namespace llvm;
using namespace tilefit;

unsigned tilefit::getRegisterBudget(const LaunchBounds &Bounds) {
  uint64_t Budget = MaxRegistersPerThread;
  if (Bounds.MaxThreads) {
    uint64_t Warps = uint64_t(divideCeil(Bounds.MaxThreads, ThreadsPerWarp)) *
                     std::max(Bounds.MinBlocks, 1U);
    uint64_t Threads = divideCeil(Warps, RegisterPartitions) * ThreadsPerWarp;
    Budget = std::min(
        Budget, std::max<uint64_t>(
                    alignDown(RegistersPerPartition / Threads, RegisterUnit),
                    RegisterUnit));
  }
  if (Bounds.MaxRegisters)
    Budget = std::min<uint64_t>(Budget, Bounds.MaxRegisters);
  return Budget;
}
