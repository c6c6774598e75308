//===- BlockWaits.h - Whether one block may wait for another ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_BLOCKWAITS_H
#define TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_BLOCKWAITS_H

#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// \p F, and then each function with a body that it may call by name.
llvm::SmallVector<const Function *> findCallees(const Module &M,
                                                const Function &F);

/// Whether the kernel \p F may depend on which of its blocks are resident
/// together. If not, it works with any number of them on an SM.
bool mayWaitForOtherBlocks(const Module &M, const Function &F);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_BLOCKWAITS_H
