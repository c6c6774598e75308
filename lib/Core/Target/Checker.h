//===- Checker.h - The checks of one kernel ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_TARGET_CHECKER_H
#define TILEFIT_LIB_CORE_TARGET_CHECKER_H

#include "Check.h"
#include "llvm/ADT/Twine.h"

namespace tilefit::fit {

class Checker {
public:
  Checker(llvm::ArrayRef<CheckFunction> Functions, unsigned Kernel,
          const CheckOptions &Options);
  std::vector<CheckFinding> run();

private:
  using Kind = CheckOp::Kind;
  using Loss = CheckFinding::Loss;

  /// The ops of one kind that the kernel reaches.
  llvm::SmallVector<const CheckOp *> getOps(Kind What) const;
  CheckFinding &warn(const void *Origin, Loss Costs, llvm::StringRef Code,
                     const llvm::Twine &Message, const llvm::Twine &Remedy);

  // Check.cpp: whether the kernel fits.
  void checkInstructions();
  void checkSharedMemory();
  void checkThreads();
  void checkRegisterSplit();
  void checkSyscalls();
  void checkIntrinsics();

  // Notes.cpp: what ptxas gives up, with no more than a note.
  void checkSetmaxnreg();
  void checkWgmma();
  bool hasNote(unsigned Note) const;
  void loseSetmaxnreg(unsigned Note, const void *Origin,
                      const llvm::Twine &Reason, const llvm::Twine &Remedy);
  void serialize(unsigned Note, const void *Origin, const llvm::Twine &Reason,
                 const llvm::Twine &Remedy);

  const CheckFunction &Kernel;
  const CheckOptions &Options;
  /// Null if the architecture is not known.
  const DeviceLimits *Device;
  /// 0 if not known.
  unsigned Threads;
  /// Empty unless the kernel uses dynamic shared memory of an unstated size.
  std::optional<uint64_t> LeastDynamic;
  std::vector<const CheckOp *> Ops;
  /// The copies that become syscalls, and the calls that close a cycle.
  llvm::SmallVector<const CheckOp *> Syscalls, RecursiveCalls;
  std::vector<CheckFinding> Findings;
};

} // namespace tilefit::fit

#endif // TILEFIT_LIB_CORE_TARGET_CHECKER_H
