//===- Optimize.cpp - PTX in, better PTX and findings out -----------------===//

#include "Optimize.h"
#include "Measure.h"
#include "PTX/Transforms/Localize/Localize.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;
using namespace tilefit;

static ptx::PassResult runDrains(const ptx::Module &M,
                                 const OptimizeOptions &Options,
                                 std::optional<Finding> &Trouble) {
  std::vector<ptx::PassResult> PerFunction(M.Functions.size());
  auto Schedule = [&](size_t I) {
    PerFunction[I] = ptx::scheduleDrains(M, M.Functions[I], Options.ForDrains);
  };
  DefaultThreadPool Pool(hardware_concurrency(Options.Threads));
  for (size_t I = 0; I != PerFunction.size(); ++I)
    if (Options.Threads > 1)
      Pool.async(Schedule, I);
    else
      Schedule(I);
  Pool.wait();
  if (Options.Measure)
    if (Error E =
            measureDrains(M, Options.ForDrains, Options.Measure, PerFunction))
      Trouble = {Finding::Kind::Warning, "not-measured",
                 "drains are scheduled by the model alone, because " +
                     toString(std::move(E))};

  ptx::PassResult All;
  for (ptx::PassResult &Result : PerFunction) {
    All.Edits.append(Result.Edits);
    append_range(All.Findings, Result.Findings);
  }
  return All;
}

Expected<OptimizeResult> tilefit::optimizePTX(MemoryBufferRef Input,
                                              const OptimizeOptions &Options) {
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX(Input).moveInto(M))
    return E;
  Locator Places(Input);
  OptimizeResult Result;

  ptx::PassResult Localized;
  if (Options.Localize)
    Localized = ptx::localize(*M, Options.ForLocalize, Options.Threads);
  for (ptx::SiteFinding &Found : Localized.Findings)
    Result.Diagnostics.push_back(Places.locate(*M, std::move(Found)));
  Result.PTX = Localized.Edits.apply(M->Text);
  if (Options.Localize && Options.AfterPass)
    Options.AfterPass("Localize", Result.PTX);
  if (!Options.Drain)
    return Result;

  // Drains go second, since a copy that loses setmaxnreg causes spills too.
  if (!Localized.Edits.empty()) {
    M.reset();
    if (Error E =
            readPTX({Result.PTX, Input.getBufferIdentifier()}).moveInto(M))
      return E;
  }
  std::optional<Finding> Trouble;
  ptx::PassResult Drained = runDrains(*M, Options, Trouble);
  if (Trouble)
    Result.Diagnostics.push_back({.Report = std::move(*Trouble),
                                  .At = {{Input.getBufferIdentifier().str()}}});
  for (ptx::SiteFinding &Found : Drained.Findings)
    Result.Diagnostics.push_back(
        Places.locate(*M, std::move(Found), &Localized.Edits));
  if (!Drained.Edits.empty())
    Result.PTX = Drained.Edits.apply(M->Text);
  if (Options.AfterPass)
    Options.AfterPass("Drain", Result.PTX);
  return Result;
}
