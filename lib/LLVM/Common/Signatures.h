//===- Signatures.h - What arguments an intrinsic takes ---------*- C++ -*-===//
//
// NVVM's intrinsics gain arguments from one LLVM to the next, and MLIR does not
// check a call of one at all. So an adapter asks here before it takes an
// argument by its position.
//
// A signature has a letter for each argument: `p` for a pointer, `b`, `h`, `r`
// and `l` for 1, 16, 32 and 64 bits, `f` for a float, and `?` for the rest.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_COMMON_SIGNATURES_H
#define TILEFIT_LIB_LLVM_COMMON_SIGNATURES_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class CallBase;
} // namespace llvm

namespace tilefit::common {

char getIntegerLetter(unsigned Bits);

/// Whether an adapter reads the arguments of the intrinsic `llvm.nvvm.`\p Name
/// by position, and expects others than \p Signature.
bool isUnknownSignature(llvm::StringRef Name, llvm::StringRef Signature);
bool hasUnknownSignature(const llvm::CallBase &Call);

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_SIGNATURES_H
