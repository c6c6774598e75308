//===- Threads.h - Share independent jobs among threads ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_THREADS_H
#define TILEFIT_LIB_CORE_THREADS_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include <cstddef>

namespace tilefit {

/// Calls \p Job for each index below \p Count, on at most \p Threads threads,
/// the caller's among them. Unlike llvm::parallelFor it leaves no pool behind,
/// which a caller that forks or is unloaded could not live with.
void shareJobs(size_t Count, unsigned Threads,
               llvm::function_ref<void(size_t)> Job);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_THREADS_H
