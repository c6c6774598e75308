//===- Inductions.h - One counter for pointers that step alike --*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_INDUCTIONS_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_INDUCTIONS_H

#include "PTX/Analysis/FunctionAnalyses.h"

namespace tilefit::ptx::recompute {

/// Rebases the inductions of each loop, by its header, that \p IsTight.
void rebaseInductions(Editor &E, FunctionAnalyses &Analyses,
                      llvm::function_ref<bool(unsigned Loop)> IsTight);

} // namespace tilefit::ptx::recompute

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_INDUCTIONS_H
