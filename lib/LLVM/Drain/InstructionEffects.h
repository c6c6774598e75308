//===- InstructionEffects.h - What an LLVM instruction does -----*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_INSTRUCTIONEFFECTS_H
#define TILEFIT_LIB_LLVM_DRAIN_INSTRUCTIONEFFECTS_H

#include "PTX/IR/AsmEffects.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

namespace tilefit {

/// What one thread reads or writes: Bytes from Address + Offset. The address is
/// a pointer or, in inline asm, perhaps an integer.
struct MemoryAccess {
  const llvm::Value *Address = nullptr;
  int64_t Offset = 0;
  uint64_t Bytes = 0;
};

class EffectReader {
public:
  /// The op for \p I, without its uses and definitions.
  DrainOp describe(const llvm::Instruction &I);

  /// The access of \p I, if it makes exactly one of a known size.
  std::optional<MemoryAccess> getAccess(const llvm::Instruction &I);

  /// The instruction of the inline asm \p Call, if it has exactly one. The
  /// wait after a tcgen05.ld does not count.
  const ptx::Statement *getOnlyStatement(const llvm::CallInst &Call);

private:
  const ptx::AsmSummary &summarize(const llvm::CallInst &Asm);
  DrainOp describeEffects(const llvm::Instruction &I);
  DrainOp describeAsm(const llvm::CallInst &Call);
  DrainOp describeNVVM(const llvm::CallInst &Call);

  llvm::DenseMap<const llvm::InlineAsm *, ptx::AsmSummary> Summaries;
  llvm::DenseMap<llvm::Intrinsic::ID, DrainOp> NVVMOps;
};

/// Whether \p I only renames or repacks its operands.
bool isCopy(const llvm::Instruction &I);

/// Whether \p I reads a special register that never changes.
bool readsFixedRegister(const llvm::Instruction &I);

/// Whether \p I is inline asm with outputs that are all tied to inputs. If so,
/// \p Inputs gets those inputs, in the order of the outputs.
bool getTiedInputs(const llvm::Instruction &I,
                   llvm::SmallVectorImpl<llvm::Value *> &Inputs);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_INSTRUCTIONEFFECTS_H
