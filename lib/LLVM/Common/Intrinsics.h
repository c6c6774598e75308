//===- Intrinsics.h - What Localize knows of intrinsics ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_COMMON_INTRINSICS_H
#define TILEFIT_LIB_LLVM_COMMON_INTRINSICS_H

#include "Core/Analysis/ValueGraph.h"
#include "llvm/IR/Intrinsics.h"

namespace tilefit::common {

/// The node for `llvm.nvvm.read.ptx.sreg.` followed by \p Name.
ValueNode describeSpecialRegister(llvm::StringRef Name);

/// Whether the intrinsic \p Name can give a result far larger than any of its
/// arguments' coefficients.
bool permutesBits(llvm::StringRef Name);

/// Whether the intrinsic \p Name counts its argument's bits, or finds one.
bool countsBits(llvm::StringRef Name);

/// The arguments of an intrinsic that copies from global memory to
/// `.shared::cluster`. The first two are the destination and the mbarrier.
class CopySignature {
public:
  /// The last arguments. A tensor copy alone has the CTAGroup.
  enum Argument : uint8_t { Mask, Hint, UsesMask, UsesHint, CTAGroup };

  /// Empty unless \p ID is such an intrinsic. The indices hold only for a call
  /// whose signature is known; see Signatures.h.
  static std::optional<CopySignature> get(llvm::Intrinsic::ID ID,
                                          unsigned NumArguments);

  bool hasCTAGroup() const { return IsTensor; }
  unsigned getIndex(Argument Which) const { return FirstTrailing + Which; }

  llvm::Intrinsic::ID getCTAForm() const { return CTAForm; }
  /// The indices of the arguments that the CTA form takes.
  llvm::SmallVector<unsigned> getCTAArguments() const;

private:
  llvm::Intrinsic::ID CTAForm = llvm::Intrinsic::not_intrinsic;
  bool IsTensor = false;
  unsigned FirstTrailing = 0;
};

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_INTRINSICS_H
