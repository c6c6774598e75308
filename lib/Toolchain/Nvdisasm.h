//===- Nvdisasm.h - Find NVIDIA's disassembler ------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_NVDISASM_H
#define TILEFIT_LIB_TOOLCHAIN_NVDISASM_H

#include "llvm/Support/Error.h"
#include <string>

namespace tilefit {

/// The program \p Named, or else $TILEFIT_NVDISASM, or the nvdisasm beside the
/// program \p Ptxas, in the places where findCUDATool looks, or installed with
/// this program. Empty if there is none. Fails only if a name is wrong.
llvm::Expected<std::string> findNvdisasm(llvm::StringRef Named,
                                         llvm::StringRef Ptxas);

/// $TILEFIT_CUOBJDUMP, or else the cuobjdump that is installed with this
/// program, or in the places where findCUDATool looks.
llvm::Expected<std::string> findCuobjdump();

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_NVDISASM_H
