//===- IRFlow.h - The paths through LLVM IR ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_IRFLOW_H
#define TILEFIT_LIB_LLVM_LOCALIZE_IRFLOW_H

#include "Core/Analysis/Flow.h"

namespace llvm {
class Function;
} // namespace llvm

namespace tilefit {

/// One entry for each of \p Functions. The Origin of an op is its call.
std::vector<FlowFunction>
describeFlows(llvm::ArrayRef<llvm::Function *> Functions);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_IRFLOW_H
