//===- SharedRegisters.h - Shared twins of generic registers ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H
#define TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H

#include "PTX/IR/Module.h"
#include "PTX/IR/TextEdits.h"

namespace tilefit::ptx {

/// Gives \p Accesses, generic accesses in \p F, their shared form and address,
/// and folds the round trips in \p F. Returns each `cvta.to.shared` that went.
std::vector<const Statement *>
useSharedAddresses(const Module &M, const Function &F,
                   llvm::ArrayRef<const Statement *> Accesses,
                   TextEdits &Edits);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H
