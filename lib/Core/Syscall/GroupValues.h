//===- GroupValues.h - What one warpgroup computes --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H
#define TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H

#include "Core/Analysis/ThreadValues.h"

namespace tilefit::syscall {

/// The threads that are sure to agree on a value, from most to fewest.
enum class Scope : uint8_t { Block, Warpgroup, Warp, Thread };

/// The values in each thread of a warpgroup, and which threads agree on them.
class GroupValues : public ThreadValues {
public:
  GroupValues(const ValueGraph &Graph, unsigned Group,
              llvm::ArrayRef<unsigned> BlockSize);

  Scope getScope(ValueId V) const { return Scopes[V]; }

private:
  Scope findScope(const ValueGraph &Graph, ValueId V) const;

  std::vector<Scope> Scopes;
};

} // namespace tilefit::syscall

#endif // TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H
