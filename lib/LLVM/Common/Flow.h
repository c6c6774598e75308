//===- Flow.h - Intrinsics and inline asm on a thread's path ----*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_COMMON_FLOW_H
#define TILEFIT_LIB_LLVM_COMMON_FLOW_H

#include "Core/Analysis/Flow.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilefit::common {

/// The value of a call's argument; NoValue if it has no such integer.
using ArgumentFn = llvm::function_ref<ValueId(unsigned)>;

/// What a call of the intrinsic \p Name, less "llvm.", is. Copies and
/// arithmetic are left to the caller.
FlowOp describeIntrinsic(llvm::StringRef Name, ArgumentFn GetArgument,
                         const FlowFunction &In);

/// What a volatile or atomic read of \p Space is.
inline FlowOp::Kind getPollKind(MemorySpace Space) {
  return Space == MemorySpace::Shared ? FlowOp::Kind::Wait : FlowOp::Kind::Poll;
}

/// Appends inline asm to the op \p From, and returns the op at its end.
unsigned appendAsm(llvm::StringRef Text, llvm::StringRef Constraints,
                   const void *Origin, ArgumentFn GetArgument,
                   FlowFunction &Into, unsigned From);

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_FLOW_H
