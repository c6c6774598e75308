//===- Parallel.h - A loop whose trips may share threads --------*- C++ -*-===//

#ifndef TILEFIT_LIB_SUPPORT_PARALLEL_H
#define TILEFIT_LIB_SUPPORT_PARALLEL_H

#include "llvm/Support/ThreadPool.h"

namespace tilefit {

/// Calls \p Work with each number below \p Count. Unlike llvm::parallelFor, it
/// takes its limit from the caller, and leaves no thread in a host process.
inline void forEachInParallel(size_t Count, unsigned Threads,
                              llvm::function_ref<void(size_t)> Work) {
  if (Count <= 1 || Threads <= 1) {
    for (size_t I = 0; I != Count; ++I)
      Work(I);
    return;
  }
  llvm::DefaultThreadPool Pool(llvm::hardware_concurrency(Threads));
  for (size_t I = 0; I != Count; ++I)
    Pool.async(Work, I);
  Pool.wait();
}

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_PARALLEL_H
