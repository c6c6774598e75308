//===- Roles.h - The warpgroups of a split, and their needs -----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_ROLES_H
#define TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_ROLES_H

#include "Core/Analysis/Flow.h"
#include "Core/Analysis/RegisterPressure.h"
#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// The warpgroups that run one setmaxnreg, and the code that follows it.
struct Role {
  /// Null for those that run none.
  const Statement *Site = nullptr;
  /// Its index in FlowFunction::Ops.
  unsigned Op = 0;
  unsigned Count = 0;
  bool Increases = false;
  unsigned FirstGroup = 0, Groups = 0;
  RegisterPressure Peak;
};

/// The roles of the kernel \p F, by their first warpgroup. Empty unless %tid
/// leaves each warpgroup one setmaxnreg at most, outside any loop.
llvm::SmallVector<Role> findRoles(const Function &F, const FlowFunction &Flow);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_BUDGET_ROLES_H
