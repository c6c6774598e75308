//===- Instructions.h - What each PTX instruction does ----------*- C++ -*-===//
//
// The one table of instructions. One that is not in it has every effect, and
// both reads and writes every register that it names.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_INSTRUCTIONS_H
#define TILEFIT_LIB_PTX_IR_INSTRUCTIONS_H

#include "Core/Schedule/DrainModel.h"
#include "Core/Target/Effects.h"
#include "Core/Target/TensorLoad.h"
#include "Module.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilefit::ptx {

struct InstructionInfo {
  bool Known = false;
  /// Whether the first operand is a result.
  bool HasResult = false;
  Effect Effects = UnknownEffects;
  /// For a Read or a Write: where it goes and, if it is a single access, the
  /// address operand and the bytes that one thread's address stands for.
  MemorySpace Space = MemorySpace::Generic;
  const Operand *Address = nullptr;
  unsigned Bytes = 0;
  /// Whether it reads or writes the carry flag, which no operand names.
  bool TouchesCarry = false;
};

InstructionInfo describe(const Statement &S);

/// The effects of an intrinsic or an MLIR op whose name was read as \p S. Such
/// a name begins with a mnemonic, and may end in words of its own.
std::optional<Effect> getEffectsByName(const Statement &S);

/// Visits the registers that \p S writes. \p Whole is false if the old value
/// may survive: under a guard, in a partial write, or in an unknown
/// instruction.
void forEachDef(const Statement &S, const InstructionInfo &Info,
                llvm::function_ref<void(const Symbol &, bool Whole)> Visit);

/// Visits the registers that \p S reads, its guard included.
void forEachUse(const Statement &S, const InstructionInfo &Info,
                llvm::function_ref<void(const Symbol &)> Visit);

/// The width of a type qualifier such as "u32" or "bf16x2"; 0 for any other.
unsigned getTypeBits(llvm::StringRef Qualifier);

/// The state space that a qualifier such as "shared::cta" names.
std::optional<MemorySpace> getSpace(llvm::StringRef Qualifier);

/// The callee operand of a `call`; null if it has none.
const Operand *getCallee(const Statement &Call);

/// Whether \p S converts floating-point values to a narrower type.
bool isNarrowing(const Statement &S);

/// Whether ptxas may expand \p S into code with a branch or a call, as it does
/// for the slow path of an exact division.
bool hidesBranch(const Statement &S);

/// As much of the op for the instruction \p S as its text decides, without its
/// place, its variables or its tensor load.
DrainOp describeForDrains(const Statement &S, const InstructionInfo &Info);

/// Whether \p S is `pmevent.mask 0`, which signals nothing, but which ptxas
/// moves no load across.
bool isSchedulingFence(const Statement &S);

/// The layout of \p S, if it is a tcgen05.ld that may be split.
std::optional<TensorLoad> getTensorLoad(const Statement &S);

/// The text of the part \p Chunk of such a load. \p Spell gives the text that
/// stands for a register, which lets inline asm renumber its operands.
std::string
spellChunk(const Statement &Load, const TensorChunk &Chunk,
           llvm::function_ref<std::string(const Operand &)> Spell = nullptr);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_INSTRUCTIONS_H
