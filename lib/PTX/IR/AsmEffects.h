//===- AsmEffects.h - What a piece of inline asm does -----------*- C++ -*-===//
//
// The table of instructions is trusted over clobbers and attributes: frontends
// mark pure asm as having side effects, and stores as not touching memory.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_IR_ASMEFFECTS_H
#define TILEFIT_LIB_PTX_IR_ASMEFFECTS_H

#include "Core/Schedule/DrainModel.h"
#include "Module.h"
#include <memory>

namespace tilefit::ptx {

struct AsmSummary {
  /// As much of the op as the text decides.
  DrainOp Op;
  unsigned NumOutputs = 0;
  /// The instruction, if there is exactly one. The wait behind a tcgen05.ld
  /// does not count.
  const Statement *Only = nullptr;
  /// The instruction that reads or writes memory, if there is exactly one.
  const Statement *OnlyAccess = nullptr;
  /// Owns those statements.
  std::unique_ptr<Module> Body;
};

/// Takes both strings in LLVM's notation. \p Text must outlive the statements.
AsmSummary summarizeAsm(llvm::StringRef Text, llvm::StringRef Constraints);

/// The effects of an instruction such as "bar.sync 0", if the table has it.
/// Operands may be left out.
std::optional<Effect> lookUpEffects(llvm::StringRef Instruction);

/// Whether all threads of a CTA agree on the special register that NVVM calls
/// \p Name, as in "ctaid.x".
bool isUniformRegister(llvm::StringRef Name);

/// What an adapter looks up for any bulk copy that completes on an mbarrier.
inline constexpr llvm::StringLiteral SignallingCopy =
    "cp.async.bulk.mbarrier::complete_tx::bytes";

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_ASMEFFECTS_H
