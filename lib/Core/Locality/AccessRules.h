//===- AccessRules.h - Findings on generic accesses -------------*- C++ -*-===//
//
// An access takes its shared form if its address is proved to be a generic
// address in this CTA's shared memory. No target or PTX version has one of
// these generic forms without the shared one, so nothing else is asked.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_ACCESSRULES_H
#define TILEFIT_LIB_CORE_LOCALITY_ACCESSRULES_H

#include "Locality.h"

namespace tilefit::locality {

Finding acceptAccess(const AccessSite &Access, const AddressFunction &F,
                     bool InClone);

Finding refuseAccess(const AccessSite &Access, const Proof &Broken);

/// For a generic form that is given an address in the shared window, as Triton
/// gives tcgen05.commit.
Finding keepWindowAccess(const AccessSite &Access);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_ACCESSRULES_H
