//===- Unit.h - The device code of one file ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_INPUTS_UNIT_H
#define TILEFIT_LIB_INPUTS_UNIT_H

#include "tilefit/Core/Resources.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include <vector>

namespace tilefit::inputs {

/// What machine code shows of a kernel.
struct CubinKernel {
  std::string Name;
  unsigned Registers = 0, Barriers = 0;
  /// 0 if the kernel states no block size.
  unsigned Threads = 0;
  bool RequiresThreads = false;
  std::optional<uint64_t> SpillBytes, StackBytes, StaticShared;
  /// A cubin does not say whether any of it is dynamic.
  bool MayUseShared = false;
  bool HasSetmaxnreg = false;
  /// The bulk copies that are syscalls.
  unsigned Syscalls = 0;
  /// It has several wgmmas, and waits for each before the next.
  bool AwaitsEachWgmma = false;

  bool operator==(const CubinKernel &) const = default;
};

struct Cubin {
  Architecture Arch;
  /// The ptxas that made it, and its arguments, if it records them.
  std::string Tool, ToolVersion, Arguments;
  std::vector<CubinKernel> Kernels;
  /// Of its machine code.
  std::string Digest;
};

struct PTXImage {
  std::unique_ptr<llvm::MemoryBuffer> Text;
  /// The arguments that its build has for ptxas.
  std::string Arguments;
};

/// Code that is loaded together, so that a GPU picks among its versions.
struct Unit {
  /// "a.o", or "a.whl(b.so)" for a file within another.
  std::string Name;
  std::vector<Cubin> Cubins;
  std::vector<PTXImage> Texts;
  /// Every cubin was assembled from one of the texts.
  bool HasAllTexts = false;
  /// What is known of the launch and the build; 0 or empty if nothing is.
  unsigned Threads = 0;
  std::optional<uint64_t> DynamicShared;
  std::string Ptxas, GPU;
};

/// The bytes that one file may yet unpack to.
class Allowance {
public:
  llvm::Error spend(uint64_t Bytes) {
    IsSpent |= Bytes > Left;
    if (IsSpent)
      return llvm::createStringError("it unpacks to more than 16 GiB");
    Left -= Bytes;
    return llvm::Error::success();
  }
  void forfeit() { IsSpent = true; }
  bool isSpent() const { return IsSpent; }

private:
  uint64_t Left = uint64_t(16) << 30;
  bool IsSpent = false;
};

} // namespace tilefit::inputs

#endif // TILEFIT_LIB_INPUTS_UNIT_H
