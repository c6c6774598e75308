//===- ThreadValues.h - What follows from a thread index --------*- C++ -*-===//
//
// A kernel picks a warpgroup's role by a few integer operations on %tid.
// Folding them decides those branches.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_THREADVALUES_H
#define TILEFIT_LIB_CORE_ANALYSIS_THREADVALUES_H

#include "ValueGraph.h"

namespace tilefit {

/// Folds a graph for the first threads of a warpgroup.
class ThreadValues {
public:
  /// \p NumThreads is 1 or WarpgroupSize. One is enough to find the way to an
  /// instruction that all must execute. With no \p BlockSize, %tid.x numbers
  /// the threads, and %tid.y and %tid.z are not known.
  ThreadValues(const ValueGraph &Graph, unsigned Group, unsigned NumThreads = 1,
               llvm::ArrayRef<unsigned> BlockSize = {});

  /// The value of \p V, if it is known and the same in all the threads. Empty
  /// for NoValue.
  std::optional<uint64_t> getCommon(ValueId V) const {
    if (V == NoValue || Known[V].size() != 1)
      return std::nullopt;
    return Known[V][0];
  }
  /// A value for each thread, one for all, or none if it is not known.
  llvm::ArrayRef<uint64_t> get(ValueId V) const { return Known[V]; }

private:
  using Values = llvm::SmallVector<uint64_t, 1>;

  Values fold(const ValueGraph &Graph, ValueId V) const;

  unsigned NumThreads;
  std::vector<Values> Known;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_THREADVALUES_H
