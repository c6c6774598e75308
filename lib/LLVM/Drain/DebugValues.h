//===- DebugValues.h - Variables whose value is cut up ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_DEBUGVALUES_H
#define TILEFIT_LIB_LLVM_DRAIN_DEBUGVALUES_H

#include "Drain/Slicing.h"

namespace tilefit {

/// Describes each variable that \p Whole holds by fragments, before \p Whole is
/// erased. \p GetHome says where each of its lanes now lies. Lanes that fill
/// only part of another vector get no fragment, since naming them takes code.
void splitDebugValues(llvm::Instruction &Whole,
                      llvm::function_ref<Lane(unsigned)> GetHome);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_DEBUGVALUES_H
