//===- Warpgroups.h - Which warpgroups reach a block ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_WARPGROUPS_H
#define TILEFIT_LIB_LLVM_WARPGROUPS_H

#include "llvm/ADT/DenseMap.h"

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace tilefit {

/// For each block, a mask with the bit of every warpgroup that may reach it.
llvm::DenseMap<const llvm::BasicBlock *, uint8_t>
findWarpgroups(llvm::Function &F);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_WARPGROUPS_H
