//===- Candidates.h - Verified builds for a clock to choose from -*- C++
//-*-===//

#ifndef TILEFIT_LIB_PIPELINE_CANDIDATES_H
#define TILEFIT_LIB_PIPELINE_CANDIDATES_H

#include "Optimize.h"

namespace tilefit {

struct Candidate {
  std::string RecipeName;
  OptimizeResult Text;
  Assembly Assembled;
};

/// Builds \p Recipes, or else the stock build, the default one and those most
/// worth timing. It leaves out a recipe that does not apply, and from its own
/// list one that gives the code of an earlier one. \p Options must measure.
llvm::Expected<std::vector<Candidate>>
makeCandidates(llvm::MemoryBufferRef Input, const OptimizeOptions &Options,
               llvm::ArrayRef<Recipe> Recipes = {});

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_CANDIDATES_H
