//===- Counts.h - Share a block's registers among its roles -----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_COUNTS_H
#define TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_COUNTS_H

#include "Roles.h"

namespace tilefit::ptx {

/// The registers of each role.
using Counts = llvm::SmallVector<unsigned, 4>;

/// What ptxas may need for a role, which its pressure tells only roughly.
struct Need {
  explicit Need(const Role &R);

  unsigned Least, Likely, Most;
};

/// The splits of \p Budget registers a thread that are worth a trial, from the
/// one that is likely to spill least. No dec becomes an inc, nor the reverse.
std::vector<Counts> rankCounts(llvm::ArrayRef<Role> Roles, unsigned Budget);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_COUNTS_H
