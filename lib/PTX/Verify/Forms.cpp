//===- Forms.cpp - Changes that rest on the whole module ------------------===//
//
// The analysis of the old text says which sites may change their form for each
// class of callers. The new text may change any of those, and no others.
//
//===----------------------------------------------------------------------===//

#include "Forms.h"
#include "Core/Syscall/Syscall.h"
#include "PTX/Analysis/Addresses.h"
#include "PTX/Analysis/Flow.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

using Reporter = function_ref<void(const FunctionPair &, const Failure &)>;

static StringRef getForm(const Statement &S) {
  const StringRef *Space = find_if(S.Qualifiers, getSpace);
  return Space == S.Qualifiers.end() ? "" : *Space;
}

static const Statement *findSetmaxnreg(const Function &F) {
  auto It =
      find_if(F.Body, [](const Statement &S) { return S.is("setmaxnreg"); });
  return It == F.Body.end() ? nullptr : &*It;
}

namespace {

class FormChecker {
public:
  FormChecker(const Module &M, ArrayRef<FunctionPair> Pairs,
              const LocalizeOptions &Options, unsigned Threads,
              Reporter Report);
  void checkSites();
  void checkSplit(unsigned Root) const;

private:
  std::optional<Failure> checkSites(const FunctionPair &Pair,
                                    const FunctionVersion &Version);

  ArrayRef<FunctionPair> Pairs;
  Reporter Report;
  ModuleAddresses Addresses;
  std::vector<FunctionVersion> Plan;
  SyscallPlan Syscalls;
  DenseMap<std::pair<const Function *, unsigned>, const FunctionVersion *>
      Versions;
  /// Each pair, with each class of callers that reaches it.
  SetVector<std::pair<unsigned, unsigned>> Worklist;
};

} // namespace

FormChecker::FormChecker(const Module &M, ArrayRef<FunctionPair> Pairs,
                         const LocalizeOptions &Options, unsigned Threads,
                         Reporter Report)
    : Pairs(Pairs), Report(Report), Addresses(M, Threads) {
  Plan = LocalityAnalysis(Addresses.Program, Options).plan();
  if (localizesCopy(Plan))
    Syscalls = planSyscallRemoval(describeFlows(M, Addresses.Functions),
                                  Addresses.Program, Plan);
  for (const FunctionVersion &Version : Plan)
    Versions[{Addresses.Functions[Version.Function], Version.Clone}] = &Version;
}

std::optional<Failure> FormChecker::checkSites(const FunctionPair &Pair,
                                               const FunctionVersion &Version) {
  const AddressFunction &Model = Addresses.Program.Functions[Version.Function];
  DenseSet<const void *> Copies, Accesses;
  for (auto [Copy, Decision] : zip(Model.Copies, Version.Copies))
    if (Decision.takesCTAForm())
      Copies.insert(Copy.Origin);
  for (auto [Access, Decision] : zip(Model.Accesses, Version.Accesses))
    if (Decision.takesCTAForm())
      Accesses.insert(Access.Origin);
  for (auto [Old, New] : Pair.Left.Forms)
    if (Copies.contains(Old)
            ? getForm(*New) != "shared::cta"
            : !Accesses.contains(Old) || !getForm(*New).starts_with("shared"))
      return Failure{Old, New,
                     "this has another state space, and its address is not "
                     "proved to be in this CTA's shared memory"};

  DenseMap<const void *, unsigned> Places;
  for (auto [I, Call] : enumerate(Model.Calls))
    Places[Call.Origin] = I;
  for (auto [Call, Callee] : zip(Pair.Left.Calls, Pair.Callees)) {
    unsigned Place = Places.at(Call.first), Index = Model.Calls[Place].Callee;
    if (Pairs[Callee].Old->Name != Pairs[Callee].New->Name &&
        (Index == CallSite::Unknown ||
         !Addresses.Program.Functions[Index].Cloneable))
      return Failure{Call.first, Call.second,
                     "this calls a clone of a function that cannot have one"};
    Worklist.insert({Callee, Version.CalleeClones[Place]});
  }
  return std::nullopt;
}

void FormChecker::checkSites() {
  for (auto [Index, Pair] : enumerate(Pairs))
    if (Pair.Old->Name == Pair.New->Name)
      Worklist.insert({Index, 0});
  for (size_t I = 0; I != Worklist.size(); ++I) {
    auto [Index, Clone] = Worklist[I];
    const FunctionPair &Pair = Pairs[Index];
    if (const FunctionVersion *Version = Versions.lookup({Pair.Old, Clone}))
      if (std::optional<Failure> Why = checkSites(Pair, *Version))
        Report(Pair, *Why);
  }
}

/// A kernel may always do without setmaxnreg, but not with half of them. One
/// that ptxas had ignored may take effect only if the split is proved.
void FormChecker::checkSplit(unsigned Root) const {
  SetVector<unsigned> Reached;
  Reached.insert(Root);
  for (size_t I = 0; I != Reached.size(); ++I)
    Reached.insert_range(Pairs[Reached[I]].Callees);
  const Statement *Kept = nullptr;
  bool Drops = false, Unproved = false, KeepsSyscall = false;
  for (unsigned Index : Reached) {
    const FunctionPair &Pair = Pairs[Index];
    const Statement *Own = findSetmaxnreg(*Pair.New);
    Kept = Kept ? Kept : Own;
    Drops |= Pair.Left.DropsSetmaxnreg;
    Unproved |= Own && Syscalls.Dropped.contains(findSetmaxnreg(*Pair.Old));
    KeepsSyscall |= any_of(Pair.New->Body, isClusterCopy);
  }
  // With a new entry bound, the proof is checkBudget's.
  Unproved &= Pairs[Root].Old->getProduct("minnctapersm") ==
              Pairs[Root].New->getProduct("minnctapersm");
  if (Kept && (Drops || (Unproved && !KeepsSyscall)))
    Report(Pairs[Root], {nullptr, Kept,
                         "this takes effect in a split that is not proved to "
                         "fit the block"});
}

void verify::checkForms(const Module &Before, ArrayRef<FunctionPair> Pairs,
                        const LocalizeOptions &Options, unsigned Threads,
                        Reporter Report) {
  if (all_of(Pairs, [](const FunctionPair &Pair) {
        return Pair.Left.Forms.empty() && !Pair.Left.DropsSetmaxnreg &&
               Pair.Old->Name == Pair.New->Name;
      }))
    return;
  FormChecker Checker(Before, Pairs, Options, Threads, Report);
  Checker.checkSites();
  for (auto [Index, Pair] : enumerate(Pairs))
    if (Pair.Old->IsKernel)
      Checker.checkSplit(Index);
}
