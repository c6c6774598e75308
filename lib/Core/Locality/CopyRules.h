//===- CopyRules.h - Whether a copy may take the CTA form -------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_COPYRULES_H
#define TILEFIT_LIB_CORE_LOCALITY_COPYRULES_H

#include "Locality.h"

namespace tilefit::locality {

/// Says that a copy keeps its cluster form.
Finding refuseCopy(llvm::StringRef Code, const llvm::Twine &Reason,
                   llvm::StringRef Remedy = "");

/// What keeps a copy in its cluster form whatever its addresses are.
std::optional<Finding> checkForm(const CopySite &Copy);

/// What keeps \p F from having the CTA form at all.
std::optional<Finding> checkTarget(const AddressFunction &F);

/// The refusal of a copy whose \p Operand is not proved local.
Finding refuseAddress(llvm::StringRef Operand, const Proof &Broken);

Finding acceptCopy(const AddressFunction &F, bool InClone);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_COPYRULES_H
