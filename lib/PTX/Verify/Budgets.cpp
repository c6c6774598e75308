//===- Budgets.cpp - Changes to a kernel's registers ----------------------===//
//
// No header says how many registers ptxas will take, so any new cap may change
// how many blocks share an SM, either way. It is accepted only for a kernel
// that works with any number. A split fixes the count at entry, so there the
// text shows whether the number changes.
//
//===----------------------------------------------------------------------===//

#include "Budgets.h"
#include "Core/Target/Registers.h"
#include "PTX/Analysis/PeerSigns.h"
#include "Residency.h"
#include "Splits.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

using Functions = SmallVector<const Function *>;

static uint64_t getThreads(const Function &F) {
  return F.getProduct("reqntid").value_or(F.getProduct("maxntid").value_or(0));
}

static bool setsRegisters(const Statement &S) { return S.is("setmaxnreg"); }

static StringRef checkBound(const Module &M, const Function &Old,
                            const Function &New) {
  uint64_t Blocks = New.getProduct("minnctapersm").value_or(0);
  if (Blocks <= Old.getProduct("minnctapersm").value_or(0) ||
      count_if(New.Attributes, [](const Attribute &A) {
        return A.Name.ends_with("nctapersm");
      }) != 1)
    return "this kernel loses a bound on its blocks per SM";
  uint64_t Threads = getThreads(New);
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

/// The registers with which a thread of \p F starts; 0 if that is not stated.
static unsigned getEntryCount(const Function &F) {
  auto Narrow = [](uint64_t N) {
    return unsigned(std::min<uint64_t>(N, 4096));
  };
  LaunchBounds Bounds{Narrow(F.getProduct("maxnreg").value_or(0)),
                      Narrow(getThreads(F)),
                      Narrow(F.getProduct("minnctapersm").value_or(0))};
  if (!Bounds.fixesRegisters() || !Bounds.MaxThreads ||
      Bounds.MaxThreads > MaxThreadsPerBlock)
    return 0;
  uint64_t Largest = 0;
  for (const Statement &S : F.Body)
    if (statesCount(S) && S.has("inc"))
      Largest = std::max<uint64_t>(Largest, S.Operands[0].Value);
  return alignTo(std::min<uint64_t>(getRegisterBudget(Bounds),
                                    Largest ? Largest : MaxRegistersPerThread),
                 RegisterUnit);
}

static unsigned getWarpsPerSM(unsigned Registers) {
  return RegisterPartitions * (RegistersPerPartition / ThreadsPerWarp /
                               alignTo(Registers, RegisterUnit));
}

/// Whether an SM holds as many blocks of a kernel with a split as it did.
static bool keepsBlocks(const Function &Old, const Function &New) {
  unsigned Warps = getWarpsPerSM(getEntryCount(New));
  if (unsigned Before = getEntryCount(Old))
    return getWarpsPerSM(Before) == Warps;
  // ptxas was free to choose, and may spill all but the registers of a wgmma.
  size_t Least = 0;
  for (const Statement &S : Old.Body)
    if (S.is("wgmma.mma_async") && !S.Operands.empty())
      Least = std::max(Least, S.Operands[0].Elements.size());
  uint64_t PerBlock = divideCeil(getThreads(Old), ThreadsPerWarp);
  return getWarpsPerSM(Least + 1) / PerBlock <= Warps / PerBlock;
}

static std::optional<Failure> checkSplit(const Module &After,
                                         const FunctionPair &Pair) {
  unsigned Before = getEntryCount(*Pair.Old), Entry = getEntryCount(*Pair.New);
  if (!Entry)
    return Failure{.Reason =
                       "this kernel does not state the pool of its split"};
  if (getWarpsPerSM(Entry) * ThreadsPerWarp < getThreads(*Pair.New))
    return Failure{.Reason = "this kernel's block has too many registers"};
  for (const Statement &S : make_filter_range(Pair.New->Body, setsRegisters))
    if (int64_t Count = statesCount(S) ? S.Operands[0].Value : 0;
        Count < 24 || Count > 256 || Count % RegisterUnit)
      return Failure{nullptr, &S, "this has no valid count"};
  return checkPool(After, *Pair.New, Entry, [&](const Statement &New) {
    auto It = find_if(Pair.Left.Counts,
                      [&](StatementPair Both) { return Both.second == &New; });
    const Statement &Old = It == Pair.Left.Counts.end() ? New : *It->first;
    return Before && Old.Operands[0].Value > Before;
  });
}

std::optional<Failure> verify::checkBudget(const Module &After,
                                           ArrayRef<FunctionPair> Pairs,
                                           unsigned Index) {
  const FunctionPair &Root = Pairs[Index];
  const Function &Old = *Root.Old, &New = *Root.New;
  bool HasNewBound =
      Old.getProduct("minnctapersm") != New.getProduct("minnctapersm");
  if (!HasNewBound && Root.Left.Counts.empty())
    return std::nullopt;
  if (!Old.IsKernel)
    return Failure{.Reason = "this function has another count, and no block "
                             "of its own"};
  if (StringRef Why = HasNewBound ? checkBound(After, Old, New) : "";
      !Why.empty())
    return Failure{.Reason = Why};

  SetVector<unsigned> Reached;
  Reached.insert(Index);
  Functions Olds, News;
  for (size_t I = 0; I != Reached.size(); ++I) {
    const FunctionPair &Pair = Pairs[Reached[I]];
    Reached.insert_range(Pair.Callees);
    Olds.push_back(Pair.Old);
    News.push_back(Pair.New);
  }
  bool WasBounded =
      Old.getAttribute("maxnreg") || Old.getAttribute("minnctapersm");
  for (const Function *F : News)
    if (auto It = find_if(F->Body, setsRegisters);
        It != F->Body.end() && (F != &New || (HasNewBound && WasBounded)))
      return Failure{nullptr, &*It, "this draws on another pool of registers"};
  if (any_of(New.Body, setsRegisters)) {
    if (std::optional<Failure> Why = checkSplit(After, Root))
      return Why;
    if (keepsBlocks(Old, New))
      return std::nullopt;
  }
  // The bodies behave alike, so a proof for either will do.
  if (!hasIndependentBlocks(Olds) && !hasIndependentBlocks(News))
    return Failure{.Reason = "this kernel may have another number of blocks on "
                             "an SM, and one may wait for another"};
  return std::nullopt;
}
