//===- Check.h - What a kernel loses on its target --------------*- C++ -*-===//
//
// An adapter lists the ops of each function that matter here. Core follows the
// calls from a kernel, and says what the kernel loses and what would mend it.
// None of this needs ptxas, but where ptxas has run, it has the last word.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_TARGET_CHECK_H
#define TILEFIT_LIB_CORE_TARGET_CHECK_H

#include "Registers.h"
#include "tilefit/Core/Finding.h"
#include "tilefit/Core/Resources.h"
#include <vector>

namespace tilefit {

inline constexpr unsigned WarpgroupSize = 128;
inline constexpr unsigned MaxWarpgroups = MaxThreadsPerBlock / WarpgroupSize;

struct CheckOp {
  enum class Kind : uint8_t {
    /// Name is the PTX mnemonic, or as much of its start as the adapter knows:
    /// "wgmma.mma_async", "tcgen05.ld". Any instruction may be listed; those
    /// for which isCheckedInstruction is false may be left out.
    Instruction,
    /// A setmaxnreg to Value registers.
    SetRegisters,
    /// A bulk copy from global memory to `.shared::cluster`.
    ClusterCopy,
    /// A call of the function whose index is Value.
    Call,
    /// A call of Name, which has no body in the module.
    ExternalCall,
    IndirectCall,
    /// Takes the address of Name, a function that is no kernel.
    FunctionAddress,
    /// A use of the shared variable Name, which is Value bytes long.
    SharedVariable,
    /// Writes the accumulator of a wgmma that may be in flight. It only gives
    /// a note of ptxas its line.
    AccumulatorWrite,
    /// A call of the intrinsic Name, with a signature that is not known.
    UnknownIntrinsic,
  };

  Kind What = Kind::Instruction;
  /// The adapter's own op, which a finding hands back.
  const void *Origin = nullptr;
  std::string Name;
  uint64_t Value = 0;
  /// For SetRegisters: bit N is clear if warpgroup N is known not to run it.
  uint8_t Warpgroups = UINT8_MAX;
};

struct CheckFunction {
  /// For the findings about a kernel as a whole.
  const void *Origin = nullptr;
  LaunchBounds Bounds;
  /// Whether Bounds.MaxThreads is the only size allowed, as with `.reqntid`.
  bool RequiresThreads = false;
  /// In the order of the text.
  std::vector<CheckOp> Ops;
  bool IsKernel = false;
  /// What findDynamicExtent gives. An adapter may leave it out if the launch's
  /// size is stated.
  std::optional<uint64_t> DynamicExtent;
};

/// What ptxas made of a kernel.
struct CheckMeasurement {
  unsigned Registers = 0;
  /// Empty if only the linker will know.
  std::optional<uint64_t> StaticShared;
  /// Whether the binary has any syscall in it.
  bool HasSyscall = false;
  /// 7506 for C7506.
  llvm::SmallVector<unsigned, 2> Notes;
};

struct CheckOptions {
  /// For one that is not known, no finding depends on the target.
  Architecture Arch;
  /// The threads of a block; 0 takes them from the kernel's bounds.
  unsigned Threads = 0;
  /// Empty if it is not stated.
  std::optional<uint64_t> DynamicShared;
  /// Whether ptxas gets -g, and whether it gets -c.
  bool IsDebug = false, IsRelocatable = false;
  std::optional<CheckMeasurement> Measured;
};

struct CheckFinding {
  /// The worst that follows from it.
  enum class Loss : uint8_t {
    Speed,      ///< At most.
    Setmaxnreg, ///< ptxas drops every setmaxnreg of the kernel.
    Fit,        ///< The kernel does not assemble, launch or finish.
  };

  Finding Report;
  /// That of an op, or of the kernel.
  const void *Origin = nullptr;
  Loss Costs = Loss::Speed;
  /// The code under which ptxas reports it, or 0.
  unsigned Note = 0;
};

/// Checks Functions[\p Kernel] and all that it calls.
std::vector<CheckFinding> checkKernel(llvm::ArrayRef<CheckFunction> Functions,
                                      unsigned Kernel,
                                      const CheckOptions &Options);

/// The indices of \p Kernel and of all that it calls, the kernel first.
std::vector<unsigned> findReachable(llvm::ArrayRef<CheckFunction> Functions,
                                    unsigned Kernel);

/// The dynamic shared bytes that \p Kernel needs at least. Empty if it can use
/// none.
std::optional<uint64_t>
getLeastDynamicShared(llvm::ArrayRef<CheckFunction> Functions, unsigned Kernel);

/// Whether some target is known to lack the instruction \p Mnemonic.
bool isCheckedInstruction(llvm::StringRef Mnemonic);

/// Whether \p Arch is known to lack the instruction \p Mnemonic.
bool lacksInstruction(Architecture Arch, llvm::StringRef Mnemonic);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_TARGET_CHECK_H
