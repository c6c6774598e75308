//===- Residency.h - Whether blocks need one another ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_RESIDENCY_H
#define TILEFIT_LIB_PTX_VERIFY_RESIDENCY_H

#include "PTX/IR/Module.h"

namespace tilefit::ptx::verify {

/// Whether a kernel is shown to finish whichever of its blocks are resident.
/// \p Reached is the kernel, and then all that it calls by name.
bool hasIndependentBlocks(llvm::ArrayRef<const Function *> Reached);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_RESIDENCY_H
