//===- SharedRegisters.h - Shared twins of generic registers ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H
#define TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H

#include "PTX/IR/Editor.h"

namespace tilefit::ptx {

/// Gives \p Accesses, generic accesses in the view of \p E, their shared form
/// and address, and folds round trips. Returns each `cvta.to.shared` that went.
std::vector<const Statement *>
useSharedAddresses(const Module &M, llvm::ArrayRef<const Statement *> Accesses,
                   Editor &E);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_SHAREDREGISTERS_H
