//===- Optimize.cpp - PTX in, better PTX and findings out -----------------===//

#include "Optimize.h"
#include "Search.h"

using namespace llvm;
using namespace tilefit;

Expected<OptimizeResult> tilefit::optimizePTX(MemoryBufferRef Input,
                                              const OptimizeOptions &Options) {
  SmallVector<Transform, 2> Transforms;
  if (Options.Localize)
    Transforms.push_back({"Localize", proposeLocalize});
  // Drains go second, since a copy that loses setmaxnreg causes spills too.
  if (Options.Drain)
    Transforms.push_back({"Drain", proposeDrains});
  return runSearch(Input, Transforms, Options);
}
