//===- PeerSigns.h - What in IR may synchronise with a peer -----*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_COMMON_PEERSIGNS_H
#define TILEFIT_LIB_LLVM_COMMON_PEERSIGNS_H

#include "Core/Locality/AddressProgram.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace tilefit::common {

/// The sign that an intrinsic or an MLIR op gives by its \p Name, less "llvm.".
/// Not for a copy in its cluster form, which is a CopySite.
PeerSign getPeerSign(llvm::StringRef Name);

/// The sign that \p I gives, which is no such copy. Neither a callee nor inline
/// asm is looked into.
PeerSign getPeerSign(const llvm::Instruction &I);

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_PEERSIGNS_H
