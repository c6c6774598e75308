//===- Registers.h - How many registers a thread may use --------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_TARGET_REGISTERS_H
#define TILEFIT_LIB_CORE_TARGET_REGISTERS_H

namespace tilefit {

inline constexpr unsigned RegisterBits = 32, MaxRegistersPerThread = 255;

/// An SM's 64K registers lie in four partitions that share out its warps, and a
/// thread gets them in eights.
inline constexpr unsigned ThreadsPerWarp = 32, RegisterPartitions = 4,
                          RegistersPerPartition = 16384, RegisterUnit = 8;

/// What a kernel's directives or attributes state; 0 where they are silent.
struct LaunchBounds {
  unsigned MaxRegisters = 0; ///< .maxnreg
  unsigned MaxThreads = 0;   ///< The product of .reqntid or .maxntid.
  unsigned MinBlocks = 0;    ///< .minnctapersm

  /// Whether these alone settle the register count at entry.
  bool fixesRegisters() const {
    return MaxRegisters || (MaxThreads && MinBlocks);
  }
  /// These under ptxas's --maxrregcount=\p Count, which they override.
  LaunchBounds withDefault(unsigned Count) const {
    return fixesRegisters() ? *this
                            : LaunchBounds{Count, MaxThreads, MinBlocks};
  }
};

/// The most registers that ptxas may give a thread at the kernel's entry.
unsigned getRegisterBudget(const LaunchBounds &Bounds);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_TARGET_REGISTERS_H
