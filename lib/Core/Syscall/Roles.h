//===- Roles.h - The paths of each warpgroup --------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SYSCALL_ROLES_H
#define TILEFIT_LIB_CORE_SYSCALL_ROLES_H

#include "Core/Analysis/Flow.h"
#include "GroupValues.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <map>

namespace tilefit::syscall {

/// \p Kernel with each call replaced by its callee, and an Exit at its end.
/// Empty if that is too large, as it is with recursion.
std::optional<FlowFunction> inlineCalls(llvm::ArrayRef<FlowFunction> Flows,
                                        unsigned Kernel);

/// Values for conditions on which a whole block agrees.
using Case = std::map<ValueId, bool>;

/// The part of a kernel that one warpgroup may run.
class Role {
public:
  Role(const FlowFunction &Kernel, const GroupValues &Values,
       const Case &Assumed);

  bool reaches(unsigned Op) const { return Reached[Op]; }
  llvm::ArrayRef<unsigned> getSuccs(unsigned Op) const { return Succs[Op]; }

  /// Whether some of its threads may come to a setmaxnreg that others miss.
  bool mayDiverge() const;
  /// A condition on which the block agrees, and which decides what setmaxnreg
  /// or barrier comes next; NoValue if there is none.
  ValueId findCommonChoice() const;

private:
  /// The branches that decide which Exit, or op that \p IsEvent, comes next.
  llvm::SmallVector<unsigned>
  findChoices(llvm::function_ref<bool(const FlowOp &)> IsEvent) const;
  Scope getScope(unsigned Branch) const;

  const FlowFunction &Kernel;
  const GroupValues &Values;
  std::vector<bool> Reached;
  std::vector<llvm::SmallVector<unsigned, 2>> Succs, Preds;
};

} // namespace tilefit::syscall

#endif // TILEFIT_LIB_CORE_SYSCALL_ROLES_H
