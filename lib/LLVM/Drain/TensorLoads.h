//===- TensorLoads.h - Read and make tcgen05.ld in LLVM IR ------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_TENSORLOADS_H
#define TILEFIT_LIB_LLVM_DRAIN_TENSORLOADS_H

#include "Core/Target/TensorLoad.h"
#include "PTX/IR/Module.h"

namespace llvm {
class CallInst;
class IRBuilderBase;
class Value;
} // namespace llvm

namespace tilefit {

/// The layout of \p Call, if the intrinsic llvm.nvvm.\p Name is a tcgen05.ld.
std::optional<TensorLoad> getIntrinsicLoad(const llvm::CallInst &Call,
                                           llvm::StringRef Name);

/// The layout of the inline asm \p Call, if its only instruction \p S is a
/// tcgen05.ld that fills the outputs in order.
std::optional<TensorLoad> getAsmLoad(const llvm::CallInst &Call,
                                     const ptx::Statement &S);

/// Makes the part \p Chunk of such a load, given its arguments. \p S is null
/// for an intrinsic.
llvm::CallInst *createChunk(llvm::IRBuilderBase &Builder,
                            const llvm::CallInst &Load, const ptx::Statement *S,
                            llvm::ArrayRef<llvm::Value *> Args,
                            const TensorChunk &Chunk);

/// Makes a tcgen05.wait::ld. Code that loads through inline asm also waits
/// through it, since the backend may not have been told of the real target.
llvm::CallInst *createWait(llvm::IRBuilderBase &Builder, bool AsAsm);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_TENSORLOADS_H
