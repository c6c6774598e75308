//===- GroupValues.h - What one warpgroup computes --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H
#define TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H

#include "Core/Analysis/ValueGraph.h"

namespace tilefit::syscall {

/// The threads that are sure to agree on a value, from most to fewest.
enum class Scope : uint8_t { Block, Warpgroup, Warp, Thread };

/// Folds a graph for each thread of a warpgroup.
class GroupValues {
public:
  /// With no \p BlockSize, %tid.x numbers the threads, and %tid.y and %tid.z
  /// are not known.
  GroupValues(const ValueGraph &Graph, unsigned Group,
              llvm::ArrayRef<unsigned> BlockSize);

  /// The value of \p V, if it is known and the same in all the threads.
  std::optional<uint64_t> getCommon(ValueId V) const {
    return Known[V].size() == 1 ? std::optional(Known[V][0]) : std::nullopt;
  }
  Scope getScope(ValueId V) const { return Scopes[V]; }

private:
  /// A value for each thread, one for all, or none if it is not known.
  using Values = llvm::SmallVector<uint64_t, 1>;

  Values fold(const ValueGraph &Graph, ValueId V) const;
  Scope findScope(const ValueGraph &Graph, ValueId V) const;

  std::vector<Values> Known;
  std::vector<Scope> Scopes;
};

} // namespace tilefit::syscall

#endif // TILEFIT_LIB_CORE_SYSCALL_GROUPVALUES_H
