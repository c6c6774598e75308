//===- Forwarding.h - Loads that read one known store -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_FORWARDING_H
#define TILEFIT_LIB_CORE_LOCALITY_FORWARDING_H

#include "AddressProgram.h"
#include "llvm/ADT/DenseMap.h"

namespace tilefit::locality {

/// Maps each Load of a stack slot that straight-line code has just written to
/// the value written. The solver itself takes no notice of order, so this is
/// what lets a slot hold null or a peer's address at other times.
llvm::DenseMap<ValueId, ValueId> forwardStores(const AddressFunction &F);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_FORWARDING_H
