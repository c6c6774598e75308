//===- Optimize.cpp - PTX in, better PTX and findings out -----------------===//

#include "tilefit/Driver/Optimize.h"
#include "Measure.h"
#include "tilefit/PTX/Drain.h"
#include "tilefit/PTX/Localize.h"
#include "llvm/Support/thread.h"
#include <atomic>

using namespace llvm;
using namespace tilefit;

static std::vector<ptx::PassResult>
scheduleEach(const ptx::Module &M, const OptimizeOptions &Options) {
  std::vector<ptx::PassResult> Results(M.Functions.size());
  std::atomic<size_t> Next = 0;
  auto Work = [&] {
    for (size_t I = Next++; I < Results.size(); I = Next++)
      Results[I] = ptx::scheduleDrains(M, M.Functions[I], Options.ForDrains);
  };
  // Unlike parallelFor's pool, these threads are gone before ptxas is started.
  std::vector<thread> Others;
  while (Others.size() + 1 < std::min<size_t>(Options.Threads, Results.size()))
    Others.emplace_back(Work);
  Work();
  for (thread &Other : Others)
    Other.join();
  return Results;
}

static ptx::PassResult runDrains(const ptx::Module &M,
                                 const OptimizeOptions &Options,
                                 std::optional<Finding> &Trouble) {
  std::vector<ptx::PassResult> PerFunction = scheduleEach(M, Options);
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
    Localized = ptx::localize(*M, Options.ForLocalize);
  for (ptx::SiteFinding &Found : Localized.Findings)
    Result.Diagnostics.push_back(Places.locate(*M, std::move(Found)));
  Result.PTX = Localized.Edits.apply(M->Text);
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
  return Result;
}
