//===- NVVMIntrinsics.h - What an NVVM intrinsic does -----------*- C++ -*-===//
//
// An intrinsic has the effects of the PTX that it becomes. Its attributes
// cannot say that it signals another warp, so they are believed only for one
// that is not in the table of instructions, and only if they call it pure.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_NVVMINTRINSICS_H
#define TILEFIT_LIB_LLVM_DRAIN_NVVMINTRINSICS_H

#include "Core/Schedule/DrainModel.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace tilefit {

/// The name of an NVVM intrinsic after "llvm.nvvm."; empty for anything else.
llvm::StringRef getNVVMName(const llvm::Instruction &I);

/// As much of the op for a call of llvm.nvvm.\p Name as the name decides.
/// \p IsPure says whether its attributes let it move anywhere.
DrainOp describeNVVMName(llvm::StringRef Name, bool IsPure);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_NVVMINTRINSICS_H
