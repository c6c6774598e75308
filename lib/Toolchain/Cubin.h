//===- Cubin.h - Pass on no cubin that is cut short -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_CUBIN_H
#define TILEFIT_LIB_TOOLCHAIN_CUBIN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace tilefit {

/// Calls \p Run, in which ptxas writes \p Output in place, and gives its
/// status. If a full disk or a signal leaves a part of a cubin there, that is
/// removed: a build tool would take it for an up-to-date file.
llvm::Expected<int> guardCubin(llvm::StringRef Output,
                               llvm::function_ref<llvm::Expected<int>()> Run);

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_CUBIN_H
