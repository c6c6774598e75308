//===- Features.h - Which targets have an instruction -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_TARGET_FEATURES_H
#define TILEFIT_LIB_CORE_TARGET_FEATURES_H

#include "tilefit/Core/Resources.h"

namespace tilefit::fit {

/// Instructions that only some targets have.
struct Feature {
  /// The opcode and, in any order, the qualifiers that mark them.
  llvm::StringLiteral Pattern;
  unsigned FirstSM;
  unsigned LastSM = ~0U;
  bool NeedsSuffix = false;
  /// What the other targets have in their place. May be empty.
  llvm::StringLiteral Instead = "";

  bool isIn(Architecture Arch) const;
  /// "sm_90 or later"
  std::string describeTargets() const;
};

/// The feature that \p Mnemonic needs and \p Arch lacks; null if there is none,
/// or if \p Arch is not known.
const Feature *findMissingFeature(Architecture Arch, llvm::StringRef Mnemonic);

} // namespace tilefit::fit

#endif // TILEFIT_LIB_CORE_TARGET_FEATURES_H
