//===- Split.cpp - Choose a kernel's setmaxnreg counts --------------------===//

#include "Split.h"
#include "Cap.h"
#include "Core/Syscall/Split.h"
#include "Counts.h"
#include "PTX/Analysis/Flow.h"
#include "PTX/IR/Editor.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using syscall::SplitFault;

const Statement *ptx::findSetmaxnreg(const Function &F) {
  auto It = find_if(F.Body, [](auto &S) { return S.is("setmaxnreg"); });
  return It == F.Body.end() ? nullptr : &*It;
}

Finding ptx::describeEntryBound() {
  return {Finding::Kind::Rewritten, "entry-bound-added",
          "kernel gets .minnctapersm 1, so that its setmaxnreg takes effect"};
}

namespace {

class SplitPlanner {
public:
  SplitPlanner(const Module &M, const Function &F, const SplitOptions &Options);

  SplitOffer run() const;
  bool canAddBound() const { return LacksBound && !check(Written); }

private:
  std::optional<SplitFault> check(const Counts &Split) const;
  unsigned findFewestGroups() const;
  bool keepsBlocks(const FlowFunction &New) const;
  bool fits(const Counts &Split) const;
  bool isClearlyShort() const;
  std::vector<Counts> findWanted() const;
  std::string print(const Counts &Split) const;
  PassResult apply(const Counts &Split) const;

  const Module &M;
  const Function &F;
  const SplitOptions &Options;
  /// With the entry bound, if the kernel lacks one.
  FlowFunction Flow;
  bool LacksBound = false;
  unsigned Budget = 0;
  SmallVector<Role> Roles;
  Counts Written;
};

} // namespace

SplitPlanner::SplitPlanner(const Module &M, const Function &F,
                           const SplitOptions &Options)
    : M(M), F(F), Options(Options),
      Flow(std::move(describeFlows(M, &F).front())) {
  LacksBound = !Flow.Bounds.fixesRegisters();
  if (LacksBound)
    Flow.Bounds.MinBlocks = 1;
  Budget = alignTo(getRegisterBudget(Flow.Bounds), RegisterUnit);
  // A callee's setmaxnreg is other kernels' too.
  if (none_of(drop_begin(findCallees(M, F)),
              [](const Function *Callee) { return findSetmaxnreg(*Callee); }))
    Roles = findRoles(F, Flow);
  for (const Role &R : Roles)
    Written.push_back(R.Site ? R.Count : Budget);
}

/// .maxntid allows smaller blocks, but one in which all took registers hung.
unsigned SplitPlanner::findFewestGroups() const {
  if (LacksBound || !Options.IsHonoured)
    return 1;
  unsigned Entry = syscall::getEntryCount(Flow);
  const Role *Other = find_if(
      Roles, [&](const Role &R) { return !R.Increases || R.Count <= Entry; });
  return Other == Roles.end() ? 1 : Other->FirstGroup + 1;
}

/// Whether an SM holds as many blocks as it did, at any size.
bool SplitPlanner::keepsBlocks(const FlowFunction &New) const {
  unsigned Entry = syscall::getEntryCount(New);
  auto IsAlike = [&](unsigned Registers) {
    return Registers &&
           syscall::getWarpsPerSM(Registers) == syscall::getWarpsPerSM(Entry);
  };
  if (!IsAlike(Options.Registers))
    return false;
  if (!LacksBound)
    return IsAlike(syscall::getEntryCount(Flow));
  // The validator has no ptxas. All it knows is that a wgmma cannot be spilled.
  unsigned Warps = divideCeil(Flow.Bounds.MaxThreads, ThreadsPerWarp);
  return any_of(F.Body, [&](const Statement &S) {
    return S.is("wgmma.mma_async") && !S.Operands.empty() &&
           syscall::getWarpsPerSM(S.Operands[0].Elements.size() + 1) / Warps <=
               syscall::getWarpsPerSM(Entry) / Warps;
  });
}

std::optional<SplitFault> SplitPlanner::check(const Counts &Split) const {
  if (!Flow.Bounds.MaxThreads)
    return {{"the kernel does not state its block size",
             "give both launch bounds, as in __launch_bounds__(384, 1)"}};
  if (Roles.empty())
    return {{"its warpgroups are not each known to run one setmaxnreg, once",
             "pick each role by %tid, in the kernel itself"}};
  if (LacksBound && (!Options.MayAddBound || F.getAttribute("maxnctapersm")))
    return {{"that would override a bound that is stated",
             "give both launch bounds, as in __launch_bounds__(384, 1)"}};
  FlowFunction New = Flow;
  for (auto [R, Count] : zip(Roles, Split))
    if (R.Site)
      New.Ops[R.Op].Count = Count;
  if (std::optional<SplitFault> Fault =
          syscall::checkCounts(New, findFewestGroups()))
    return Fault;
  if (!keepsBlocks(New) && mayWaitForOtherBlocks(M, F))
    return {{"an SM may then hold fewer blocks, and one block may wait for "
             "another",
             "make the change in the source, if the grid allows for that"}};
  return std::nullopt;
}

bool SplitPlanner::fits(const Counts &Split) const {
  return all_of(zip(Roles, Split), [](auto Each) {
    return Need(std::get<0>(Each)).Likely <= std::get<1>(Each);
  });
}

bool SplitPlanner::isClearlyShort() const {
  return any_of(Roles, [&](const Role &R) {
    return Need(R).Least > (LacksBound || !R.Site ? Budget : R.Count);
  });
}

std::vector<Counts> SplitPlanner::findWanted() const {
  std::vector<Counts> Wanted;
  if (!Roles.empty())
    Wanted = rankCounts(Roles, Budget);
  erase(Wanted, Written);
  // The author's counts have never been tried.
  if (LacksBound && Options.MayNeedBound)
    Wanted.insert(Wanted.begin() + (!Wanted.empty() && !fits(Written)),
                  Written);
  if (!Options.Registers)
    erase_if(Wanted,
             [&](auto &Split) { return !isClearlyShort() || !fits(Split); });
  return Wanted;
}

std::string SplitPlanner::print(const Counts &Split) const {
  Counts Stated;
  for (auto [R, Count] : zip(Roles, Split))
    if (R.Site)
      Stated.push_back(Count);
  return formatv("{0:$[/]}", iterator_range(Stated));
}

PassResult SplitPlanner::apply(const Counts &Split) const {
  Editor E(M, F);
  for (auto [R, Count] : zip(Roles, Split))
    if (R.Site && Count != R.Count)
      E.change(*R.Site).replace(R.Site->Operands[0].Text,
                                std::to_string(Count));
  std::string Change = formatv("setmaxnreg split is {0} instead of {1}",
                               print(Split), print(Written));
  Finding Report{Finding::Kind::Rewritten, "split-changed", Change};
  if (LacksBound)
    setBlocksPerSM(E, 1);
  if (LacksBound && !Options.MayNeedBound) {
    Report.append(", and .minnctapersm 1 states its pool");
  } else if (LacksBound) {
    Report = describeEntryBound();
    if (Split != Written)
      Report.append(", and the " + Change);
  }
  PassResult Result{.Findings = {{Report, &F, findSetmaxnreg(F)}}};
  E.print(Result.Edits);
  return Result;
}

SplitOffer SplitPlanner::run() const {
  // What one split lacks, the next mostly does too.
  constexpr size_t MaxProofs = 8;
  SplitOffer Offer;
  std::optional<SplitFault> First;
  std::vector<Counts> Wanted = findWanted();
  for (const Counts &Split : ArrayRef(Wanted).take_front(MaxProofs)) {
    if (std::optional<SplitFault> Fault = check(Split))
      First = First ? First : Fault;
    else
      Offer.Candidates.push_back(apply(Split));
    if (Offer.Candidates.size() == MaxSplits)
      break;
  }
  if (First && Offer.Candidates.empty())
    Offer.Refusal = {Finding::refuse("split-unproved",
                                     LacksBound
                                         ? "kernel gets no entry bound"
                                         : "setmaxnreg split is left alone",
                                     First->Reason, First->Remedy),
                     &F, findSetmaxnreg(F)};
  return Offer;
}

SplitOffer ptx::offerSplits(const Module &M, const Function &F,
                            const SplitOptions &Options) {
  return SplitPlanner(M, F, Options).run();
}

bool ptx::canAddEntryBound(const Module &M, const Function &F) {
  return F.IsKernel && findSetmaxnreg(F) &&
         SplitPlanner(M, F, {}).canAddBound();
}
