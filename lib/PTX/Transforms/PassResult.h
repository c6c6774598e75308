//===- PassResult.h - What a PTX pass hands back ----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_PASSRESULT_H
#define TILEFIT_LIB_PTX_TRANSFORMS_PASSRESULT_H

#include "PTX/IR/Module.h"
#include "PTX/IR/TextEdits.h"
#include "tilefit/Core/Finding.h"
#include <vector>

namespace tilefit::ptx {

/// A finding about one statement of the module that the pass read.
struct SiteFinding {
  Finding Report;
  const Function *Parent = nullptr;
  const Statement *Site = nullptr;
  /// The statement where a proof broke, if that is another one.
  const Statement *Cause = nullptr;
};

struct PassResult {
  TextEdits Edits;
  std::vector<SiteFinding> Findings;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_PASSRESULT_H
