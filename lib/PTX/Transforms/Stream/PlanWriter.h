//===- PlanWriter.h - Spell a drain's new order as PTX ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_PLANWRITER_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_PLANWRITER_H

#include "Core/Schedule/DrainPlanner.h"
#include "Description.h"
#include "PTX/IR/Module.h"
#include "PTX/IR/TextEdits.h"

namespace tilefit::ptx {

/// Adds the edits that carry out \p Plans, whose ops are those of \p D.
void writePlans(const Module &M, const Function &F, const DrainDescription &D,
                llvm::ArrayRef<DrainPlan> Plans, TextEdits &Edits);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_PLANWRITER_H
