//===- Resources.h - What each GPU holds ------------------------*- C++ -*-===//
//
// The limits of each architecture, and how many blocks of a kernel they allow.
// docs/fit.md gives the source of every figure.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_CORE_RESOURCES_H
#define TILEFIT_CORE_RESOURCES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace tilefit {

inline constexpr unsigned MaxThreadsPerBlock = 1024;
/// The shared bytes that a block gets without opting in to more.
inline constexpr uint64_t DefaultSharedLimit = 49152;

/// A target of ptxas, such as sm_120a.
struct Architecture {
  enum class Suffix : uint8_t { None, Family, Specific };

  /// 120 for sm_120a; 0 if the target is not known.
  unsigned SM = 0;
  Suffix Features = Suffix::None;

  /// Reads "sm_90", "sm_100f", "compute_120a" and the like.
  static std::optional<Architecture> parse(llvm::StringRef Name);
  std::string str() const;

  bool hasSuffix() const { return Features != Suffix::None; }
  /// Whether ptxas takes PTX with this `.target` when it compiles for \p Other.
  bool compilesFor(Architecture Other) const;
  bool operator==(const Architecture &) const = default;
};

/// Shared memory is in bytes.
struct DeviceLimits {
  unsigned SM;
  unsigned SharedPerSM;
  /// The most that a block may have, static and dynamic together.
  unsigned SharedOptIn;
  /// What the driver adds to each block. SharedOptIn has it taken off already.
  unsigned SharedReserved;
  unsigned SharedUnit;
  unsigned ThreadsPerSM;
  unsigned BlocksPerSM;
  /// 0 where named barriers never limit the blocks.
  unsigned BarriersPerSM;
  /// The most that a block may have in the oversized mode, which takes the rest
  /// from L1. 0 where there is no such mode.
  unsigned SharedOversized = 0;

  /// The most that a block may have in any mode.
  unsigned getSharedLimit() const {
    return SharedOversized ? SharedOversized : SharedOptIn;
  }
};

llvm::ArrayRef<DeviceLimits> getKnownDevices();
/// Null for an architecture that is not in the table.
const DeviceLimits *getDeviceLimits(Architecture Arch);

/// The most static shared memory that ptxas accepts for \p Arch.
uint64_t getStaticSharedLimit(const DeviceLimits &Device, Architecture Arch);

/// Whether a block may have this much shared memory, in some mode.
bool fitsSharedMemory(const DeviceLimits &Device, uint64_t Static,
                      uint64_t Dynamic);

struct BlockUsage {
  /// At least 1.
  unsigned Threads = 1;
  /// For each thread.
  unsigned Registers = 0;
  unsigned Barriers = 0;
  uint64_t StaticShared = 0, DynamicShared = 0;
};

enum class Resource : uint8_t {
  Registers,
  SharedMemory,
  Threads,
  Blocks,
  Barriers
};

/// "registers", "shared memory", "threads", "blocks" or "barriers".
llvm::StringRef toString(Resource What);

struct Occupancy {
  /// 0 if a block cannot be launched.
  unsigned BlocksPerSM = 0;
  /// Every resource that allows no further block.
  llvm::SmallVector<Resource, 2> LimitedBy;
};

/// For a kernel that has opted in, and that leaves the carve-out to the driver.
Occupancy getOccupancy(const DeviceLimits &Device, const BlockUsage &Block);

} // namespace tilefit

#endif // TILEFIT_CORE_RESOURCES_H
