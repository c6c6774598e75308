//===- Passes.h - Registering the LLVM passes -------------------*- C++ -*-===//

#ifndef TILEFIT_LLVM_PASSES_H
#define TILEFIT_LLVM_PASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace tilefit {

/// Makes the pipeline `tilefit` and each of its passes known by name, and adds
/// it to the end of the default pipelines, which is how clang runs it.
void registerPasses(llvm::PassBuilder &PB);

} // namespace tilefit

#endif // TILEFIT_LLVM_PASSES_H
