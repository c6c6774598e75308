//===- Reorder.h - Give a drain its new order -------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_REORDER_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_REORDER_H

#include "Core/Schedule/DrainPlanner.h"
#include "Description.h"
#include "PTX/IR/Editor.h"

namespace tilefit::ptx {

/// Carries out \p Plans, which between them have every arm. Their ops are those
/// of \p D, which describes \p E's view.
void applyPlans(const DrainDescription &D, llvm::ArrayRef<DrainPlan> Plans,
                Editor &E);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_REORDER_H
