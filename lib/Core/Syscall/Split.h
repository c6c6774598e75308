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

} // namespace tilefit::syscall

#endif // TILEFIT_LIB_CORE_SYSCALL_SPLIT_H
