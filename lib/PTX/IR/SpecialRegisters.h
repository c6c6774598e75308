//===- SpecialRegisters.h - What a special register holds -------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_SPECIALREGISTERS_H
#define TILEFIT_LIB_PTX_IR_SPECIALREGISTERS_H

#include "Core/Analysis/ValueGraph.h"
#include "llvm/ADT/StringRef.h"

namespace tilefit::ptx {

struct Statement;

/// The node, of 32 bits and with no Origin, for a name such as `%tid.x` or
/// `WARP_SZ`. Empty if nothing is known of that name's value.
std::optional<ValueNode> describeSpecialRegister(llvm::StringRef Name);

/// Whether each undeclared name in \p S is known to be the same in all threads.
bool areSpecialRegistersUniform(const Statement &S);

/// What reading the undeclared name \p Name does. Only whole names count: any
/// other may be a register that another piece of inline asm declares.
Effect getSpecialRegisterEffects(llvm::StringRef Name);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_SPECIALREGISTERS_H
