//===- Optimize.cpp - PTX in, better PTX and findings out -----------------===//

#include "Optimize.h"
#include "PTX/IR/LaunchSize.h"
#include "Search.h"

using namespace llvm;
using namespace tilefit;

static Error addLaunchSizes(OptimizeResult &Result, StringRef Name,
                            uint64_t Given) {
  if (!ptx::mentionsLaunchSize(Result.PTX))
    return Error::success();
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX({Result.PTX, Name}).moveInto(M))
    return E;
  for (const ptx::Function &F : M->Functions)
    if (F.IsKernel && F.HasBody && ptx::readLaunchSize(*M, F))
      Result.LaunchSizes.push_back(
          {F.Name.str(), ptx::getLaunchSize(*M, F, Given)});
  return Error::success();
}

Expected<OptimizeResult> tilefit::optimizePTX(MemoryBufferRef Input,
                                              const OptimizeOptions &Options) {
  SmallVector<Transform> Transforms;
  if (Options.Localize)
    Transforms.push_back({"Localize", proposeLocalize});
  if (Options.Split)
    Transforms.push_back({"Split", proposeSplits});
  // Drains go later, since a copy that loses setmaxnreg causes spills too.
  if (Options.Drain)
    Transforms.push_back({"Drain", proposeDrains});
  // A schedule costs no instructions, so evictions get what it leaves. The
  // model alone cannot tell whether they are needed.
  if ((Options.Recompute || Options.Park) &&
      (Options.Measure || Options.RegisterLimit))
    Transforms.push_back({"Evict", proposeEvictions});
  Expected<OptimizeResult> Result = runSearch(Input, Transforms, Options);
  if (Result)
    if (Error E = addLaunchSizes(*Result, Input.getBufferIdentifier(),
                                 Options.DynamicShared.value_or(0)))
      return E;
  return Result;
}
