//===- Split.h - Whether setmaxnreg may take effect -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SYSCALL_SPLIT_H
#define TILEFIT_LIB_CORE_SYSCALL_SPLIT_H

#include "Core/Analysis/Flow.h"

namespace tilefit::syscall {

struct SplitFault {
  std::string Reason, Remedy;
};

/// Why a launch of \p Kernel that works while ptxas ignores its setmaxnreg may
/// fail once it does not. Empty if none can.
std::optional<SplitFault> checkSplit(llvm::ArrayRef<FlowFunction> Flows,
                                     unsigned Kernel);

/// Likewise for the split alone, in each block of at least \p FewestGroups
/// warpgroups that \p Kernel allows. It may have no Call.
std::optional<SplitFault> checkCounts(const FlowFunction &Kernel,
                                      unsigned FewestGroups);

/// ptxas gives a kernel with setmaxnreg its whole budget, but no more than its
/// largest inc.
unsigned getEntryCount(const FlowFunction &Kernel);

/// As far as registers decide.
unsigned getWarpsPerSM(unsigned Registers);

} // namespace tilefit::syscall

#endif // TILEFIT_LIB_CORE_SYSCALL_SPLIT_H
