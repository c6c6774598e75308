//===- Syscall.h - What goes with a copy's syscall --------------*- C++ -*-===//
//
// On sm_120 and sm_121, ptxas expands a copy in its cluster form into a branch
// around a syscall. The call makes it ignore the kernel's setmaxnreg, and the
// branch keeps it from fusing some multiplies and adds. The CTA form has
// neither, so a kernel could hang, or compute other bits. These rules keep it
// as it was; docs/syscall.md has the measurements behind them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SYSCALL_SYSCALL_H
#define TILEFIT_LIB_CORE_SYSCALL_SYSCALL_H

#include "Core/Analysis/Flow.h"
#include "Core/Locality/Locality.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace tilefit {

/// Ops are named by their Origin, and each entry holds for clones too.
struct SyscallPlan {
  /// The copies that need `pmevent.mask 0` after their CTA form.
  llvm::DenseSet<const void *> Fenced;
  /// The setmaxnreg ops to replace with that fence, since one that ptxas
  /// ignores still keeps pairs apart. The first of each kernel has a finding.
  llvm::MapVector<const void *, std::optional<Finding>> Dropped;
};

/// Whether any copy takes the CTA form. If none does, there is nothing to plan.
bool localizesCopy(llvm::ArrayRef<FunctionVersion> Versions);

/// \p Flows has an entry for each function of \p Program. A copy whose CTA form
/// nothing can make safe is refused in \p Versions. With \p DropAll, even a
/// safe setmaxnreg that ptxas ignored is dropped.
SyscallPlan planSyscallRemoval(llvm::ArrayRef<FlowFunction> Flows,
                               const AddressProgram &Program,
                               llvm::MutableArrayRef<FunctionVersion> Versions,
                               bool DropAll = false);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_SYSCALL_SYSCALL_H
