//===- Search.h - Keep the best of each function's candidates ---*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_SEARCH_H
#define TILEFIT_LIB_PIPELINE_SEARCH_H

#include "Choice.h"

namespace tilefit {

/// Puts \p Input through each of \p Transforms in turn. Fails, with a located
/// message, only if it is not PTX.
llvm::Expected<OptimizeResult> runSearch(llvm::MemoryBufferRef Input,
                                         llvm::ArrayRef<Transform> Transforms,
                                         const OptimizeOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_SEARCH_H
