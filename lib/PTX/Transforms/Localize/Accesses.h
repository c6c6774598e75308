//===- Accesses.h - Generic accesses and their shared forms -----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_ACCESSES_H
#define TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_ACCESSES_H

#include "Core/Locality/AddressProgram.h"
#include "PTX/IR/Module.h"
#include "PTX/IR/TextEdits.h"

namespace tilefit::ptx {

/// What \p S is, if it takes a generic address and also has a shared form.
std::optional<AccessSite::Kind> matchGenericAccess(const Statement &S);

/// The register or variable that an address starts with.
struct AddressBase {
  /// Null if the address has some other shape.
  const Symbol *Sym = nullptr;
  /// The name alone, without any offset.
  llvm::StringRef Text;
  /// The operand that it is in.
  const Operand *Address = nullptr;
};
AddressBase getAddressBase(const Statement &Access);

/// Adds the state space to \p Access. The caller sees to its address.
void addSharedQualifier(const Statement &Access, TextEdits &Edits);

/// The mnemonic that puts the shared address of \p Access's base in a new
/// register. Empty if the base can stay as it is.
llvm::StringRef getBaseConversion(const Statement &Access);

/// The register that \p S converts, if \p S is `cvta.to.shared.u64`.
const Symbol *getConverted(const Statement &S);

/// Turns \p Conversion, a 64-bit `cvta`, into a `mov`.
void rewriteToMove(const Statement &Conversion, TextEdits &Edits);

/// A prefix for new registers that nothing in \p Text has.
std::string makeRegisterPrefix(llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_LOCALIZE_ACCESSES_H
