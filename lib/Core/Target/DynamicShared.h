//===- DynamicShared.h - How much dynamic shared memory ---------*- C++ -*-===//
//
// Only the launch says how much dynamic shared memory a block has. The code
// says whether it uses any, and its offsets say how much it needs at least.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_TARGET_DYNAMICSHARED_H
#define TILEFIT_LIB_CORE_TARGET_DYNAMICSHARED_H

#include "Core/Locality/AddressProgram.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace tilefit {

/// The bytes of dynamic shared memory that the furthest access of \p F needs at
/// least, taking an index of unknown origin to be no less than 0. Empty if \p F
/// names none of \p Arrays, which are Origins of Symbol nodes. \p MaxThreads is
/// 0 if it is not known.
std::optional<uint64_t>
findDynamicExtent(const AddressFunction &F,
                  const llvm::SmallPtrSetImpl<const void *> &Arrays,
                  unsigned MaxThreads);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_TARGET_DYNAMICSHARED_H
