//===- NvccSteps.h - What nvcc runs as cicc and ptxas -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_WRAPPERS_NVCCSTEPS_H
#define TILEFIT_LIB_WRAPPERS_NVCCSTEPS_H

#include "NvccPlan.h"
#include "Pipeline/Settings.h"

namespace tilefit {

/// Rewrites the file \p From, which \p Command is to assemble, into \p To.
/// Returns whether there was anything to write.
llvm::Expected<bool> rewriteForNvcc(const std::string &From, llvm::StringRef To,
                                    PtxasCommand Command, const NvccPlan &Steps,
                                    const Settings &Options,
                                    llvm::StringRef Folder);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_NVCCSTEPS_H
