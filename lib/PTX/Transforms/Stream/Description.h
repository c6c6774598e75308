//===- Description.h - A PTX function in the planner's terms ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DESCRIPTION_H
#define TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DESCRIPTION_H

#include "Branches.h"
#include "Core/Schedule/DrainModel.h"

namespace tilefit::ptx {

struct DrainDescription {
  DrainFunction Model;
  /// The statement of each op. Those that are no op mean nothing to the
  /// program: labels for debug info, and braces that scope no name.
  std::vector<unsigned> StatementOf;
  /// How many pairs of such braces lie around each op.
  std::vector<unsigned> BracesAround;
  /// The branch of each of Model.Arms but the first. It is no op either.
  std::vector<SplitBranch> Branches;
};

/// Leaves Model.AreDisjoint empty.
DrainDescription describeForDrains(FunctionAnalyses &Analyses,
                                   llvm::ArrayRef<SplitBranch> Branches);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_STREAM_DESCRIPTION_H
