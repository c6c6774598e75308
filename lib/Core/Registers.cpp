//===- Registers.cpp - How many registers a thread may use ----------------===//

#include "tilefit/Core/Registers.h"
#include "llvm/Support/MathExtras.h"
#include <algorithm>

using namespace llvm;
using namespace tilefit;

unsigned tilefit::getRegisterBudget(const LaunchBounds &Bounds) {
  // An SM's 64K registers lie in four partitions that share out its warps, and
  // a thread gets them in eights.
  constexpr uint64_t WarpSize = 32, Partitions = 4, PerPartition = 16384,
                     Unit = 8;
  uint64_t Budget = MaxRegistersPerThread;
  if (Bounds.MaxThreads) {
    uint64_t Warps = divideCeil(Bounds.MaxThreads, WarpSize) *
                     std::max(Bounds.MinBlocks, 1U);
    uint64_t Threads = divideCeil(Warps, Partitions) * WarpSize;
    Budget = std::min(Budget,
                      std::max(alignDown(PerPartition / Threads, Unit), Unit));
  }
  if (Bounds.MaxRegisters)
    Budget = std::min<uint64_t>(Budget, Bounds.MaxRegisters);
  return Budget;
}
