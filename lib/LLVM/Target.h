//===- Target.h - What LLVM IR is compiled for ------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_TARGET_H
#define TILEFIT_LIB_LLVM_TARGET_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace tilefit {

/// 90 for the `target-cpu` sm_90a; 0 if \p F names no such target.
unsigned getSM(const llvm::Function &F);

/// The newest version among \p Features: 86 for `+ptx86`, and 0 for none.
unsigned parsePTXVersion(llvm::StringRef Features);

/// Whether \p M lays data out as the proofs assume: little-endian, with
/// pointers of 32 or 64 bits.
bool hasNVPTXLayout(const llvm::Module &M);

/// Whether \p M is for NVPTX: by its layout, and by its triple or, with none,
/// its functions' CPU.
bool isForNVPTX(const llvm::Module &M);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_TARGET_H
