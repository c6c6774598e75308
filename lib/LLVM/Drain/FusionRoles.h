//===- FusionRoles.h - An instruction's part in a multiply-add --*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_FUSIONROLES_H
#define TILEFIT_LIB_LLVM_DRAIN_FUSIONROLES_H

#include "Core/Schedule/DrainModel.h"
#include "llvm/IR/Instruction.h"

namespace tilefit {

/// The roles of \p I, but for those that the text of asm or the name of an
/// NVVM intrinsic gives it.
FusionRole getFusionRole(const llvm::Instruction &I);

/// Whether a product that \p I takes can still be fused with a sum after it.
bool handsOn(const llvm::Instruction &I);

/// Whether \p I adds or subtracts floating-point values.
bool isSum(const llvm::Instruction &I);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_FUSIONROLES_H
