//===- Copies.h - Bulk copies in LLVM IR ------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_COPIES_H
#define TILEFIT_LIB_LLVM_LOCALIZE_COPIES_H

#include "llvm/ADT/ArrayRef.h"
#include <optional>

namespace llvm {
class CallBase;
} // namespace llvm

namespace tilefit {

/// An intrinsic that copies from global memory to `.shared::cluster`. Its first
/// two arguments are the destination and the mbarrier.
struct CopyIntrinsic {
  bool Multicast = false;
  bool CTAPair = false;
  /// If so, none of its arguments may be read.
  bool UnknownSignature = false;
};
std::optional<CopyIntrinsic> matchCopyIntrinsic(const llvm::CallBase &Call);

/// Whether \p Call is such an intrinsic, or inline asm that seems to have such
/// a copy in it. This is a cheap test, which comments can fool.
bool mayBeClusterCopy(const llvm::CallBase &Call);

/// Gives the CTA form to the copies in \p Call that are \p Chosen, which has an
/// entry for each. May erase \p Call.
void rewriteToCTAForm(llvm::CallBase &Call, llvm::ArrayRef<bool> Chosen);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_COPIES_H
