//===- Fatbin.h - Pack a cubin with its PTX ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_FATBIN_H
#define TILEFIT_LIB_TOOLCHAIN_FATBIN_H

#include "llvm/Support/Error.h"

namespace tilefit {

/// Runs the `fatbinary` that lies beside \p Ptxas, or else the one that is
/// found as ptxas is. \p Chip is a name such as sm_90a.
llvm::Expected<std::string> packFatbin(llvm::StringRef Cubin,
                                       llvm::StringRef PTX,
                                       llvm::StringRef Chip,
                                       llvm::StringRef Ptxas);

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_FATBIN_H
