//===- Accesses.h - Generic accesses in LLVM IR -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_ACCESSES_H
#define TILEFIT_LIB_LLVM_LOCALIZE_ACCESSES_H

#include "Core/Locality/AddressProgram.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class CallBase;
class Value;
} // namespace llvm

namespace tilefit {

/// What \p Call is, if it is an intrinsic that has a shared form and whose
/// first argument is a generic address.
std::optional<AccessSite::Kind>
matchAccessIntrinsic(const llvm::CallBase &Call);

/// Whether \p Call is such an intrinsic, or inline asm that seems to have such
/// an access in it.
bool mayBeGenericAccess(const llvm::CallBase &Call);

/// Gives the shared form to the accesses in \p Call that are \p Chosen, which
/// has an entry for each.
void rewriteToSharedForm(llvm::CallBase &Call, llvm::ArrayRef<bool> Chosen);

/// Whether \p Call is inline asm that seems to have a `cvta.to.shared` in it.
bool mayConvertInAsm(const llvm::CallBase &Call);

/// Where the inline asm \p Call does nothing with an argument but convert it to
/// a shared address, and \p IsWorthIt, leaves the conversion to a cast before
/// the call. Says whether it did.
bool hoistConversions(llvm::CallBase &Call,
                      llvm::function_ref<bool(llvm::Value *)> IsWorthIt);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_ACCESSES_H
