//===- Budgets.cpp - Changes to a kernel's registers ----------------------===//
//
// No header says how many registers ptxas will take, so any new cap may change
// how many blocks share an SM, either way. It is accepted only for a kernel
// that works with any number.
//
//===----------------------------------------------------------------------===//

#include "Budgets.h"
#include "PTX/Analysis/PeerSigns.h"
#include "Residency.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

using Functions = SmallVector<const Function *>;

static StringRef checkBound(const Module &M, const Function &Old,
                            const Function &New) {
  uint64_t Blocks = New.getProduct("minnctapersm").value_or(0);
  if (Blocks <= Old.getProduct("minnctapersm").value_or(0) ||
      count_if(New.Attributes, [](const Attribute &A) {
        return A.Name.ends_with("nctapersm");
      }) != 1)
    return "this kernel loses a bound on its blocks per SM";
  uint64_t Threads =
      New.getProduct("reqntid").value_or(New.getProduct("maxntid").value_or(0));
  const DeviceLimits *Device =
      getDeviceLimits(Architecture::parse(M.Target).value_or(Architecture()));
  if (!Threads || Threads > MaxThreadsPerBlock || !Device ||
      Blocks > Device->BlocksPerSM ||
      Blocks * alignTo(Threads, 32) > Device->ThreadsPerSM)
    return "this kernel asks for blocks that are not known to fit an SM";
  if (Blocks > 1 && any_of(New.Body, [](const Statement &S) {
        return S.is("call") && maySynchronize(S);
      }))
    return "this kernel has a lower cap, which a callee may exceed";
  return "";
}

std::optional<Failure> verify::checkBudget(const Module &After,
                                           ArrayRef<FunctionPair> Pairs,
                                           unsigned Kernel) {
  const Function &Old = *Pairs[Kernel].Old, &New = *Pairs[Kernel].New;
  if (Old.getProduct("minnctapersm") == New.getProduct("minnctapersm"))
    return std::nullopt;
  if (StringRef Why = checkBound(After, Old, New); !Why.empty())
    return Failure{.Reason = Why};

  SetVector<unsigned> Reached;
  Reached.insert(Kernel);
  Functions Olds, News;
  for (size_t I = 0; I != Reached.size(); ++I) {
    const FunctionPair &Pair = Pairs[Reached[I]];
    Reached.insert_range(Pair.Callees);
    Olds.push_back(Pair.Old);
    News.push_back(Pair.New);
  }
  for (const Function *F : News)
    for (const Statement &S : F->Body)
      if (S.is("setmaxnreg"))
        return Failure{nullptr, &S, "this draws on another pool of registers"};
  // The bodies behave alike, so a proof for either will do.
  if (!hasIndependentBlocks(Olds) && !hasIndependentBlocks(News))
    return Failure{.Reason = "this kernel may have another number of blocks on "
                             "an SM, and one may wait for another"};
  return std::nullopt;
}
