//===- RoundTrips.h - Folding casts to generic and back ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_ROUNDTRIPS_H
#define TILEFIT_LIB_LLVM_LOCALIZE_ROUNDTRIPS_H

namespace llvm {
class Function;
} // namespace llvm

namespace tilefit {

/// Moves the conversions that will fold out of \p F's inline asm, and gives a
/// remark for each that will. Apart from folding, so that the casts which
/// rewrites add in between share their twins and get no remark. Says whether
/// it moved one.
bool prepareRoundTrips(llvm::Function &F);

/// Replaces each cast to shared whose operand \p F computes from shared
/// addresses. Says whether there was one.
bool foldRoundTrips(llvm::Function &F);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_ROUNDTRIPS_H
