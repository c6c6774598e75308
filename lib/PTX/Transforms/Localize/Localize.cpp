//===- Localize.cpp - CTA forms for PTX -----------------------------------===//

#include "Localize.h"
#include "Accesses.h"
#include "Core/Locality/RoundTrips.h"
#include "Core/Syscall/Syscall.h"
#include "PTX/Analysis/Addresses.h"
#include "PTX/Analysis/Flow.h"
#include "PTX/IR/Instructions.h"
#include "PTX/Transforms/Budget/Cap.h"
#include "PTX/Transforms/Budget/Split.h"
#include "SharedRegisters.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

class Rewriter {
public:
  Rewriter(const Module &M, const ModuleAddresses &Addresses,
           SyscallPlan Syscalls)
      : M(M), Addresses(Addresses), Syscalls(std::move(Syscalls)) {
    // No name in the module has this in it, so no clone can clash with one.
    for (unsigned I = 0; M.Text.contains(Suffix); ++I)
      Suffix = "_clone" + std::to_string(I) + "_";
    for (const Function &F : M.Functions)
      FirstMention.try_emplace(F.Sym, &F);
  }

  void apply(const FunctionVersion &Version, bool CopiesOnly, bool LacksBound);
  PassResult take() { return std::move(Result); }

private:
  std::string getName(StringRef Name, unsigned Clone) const {
    return (Name + Suffix + Twine(Clone)).str();
  }
  const Statement *getStatement(NodeRef Ref) const;

  const Module &M;
  const ModuleAddresses &Addresses;
  SyscallPlan Syscalls;
  std::string Suffix = "_clone_";
  DenseMap<const Symbol *, const Function *> FirstMention;
  PassResult Result;
};

} // namespace

const Statement *Rewriter::getStatement(NodeRef Ref) const {
  if (Ref.Node == NoValue)
    return nullptr;
  const ValueNode &N =
      Addresses.Program.Functions[Ref.Function].Graph[Ref.Node];
  return N.Op == ValueOp::Symbol ? nullptr
                                 : static_cast<const Statement *>(N.Origin);
}

void Rewriter::apply(const FunctionVersion &Version, bool CopiesOnly,
                     bool LacksBound) {
  const Function &F = *Addresses.Functions[Version.Function];
  const AddressFunction &Model = Addresses.Program.Functions[Version.Function];
  Editor E(M, F);
  auto Report = [&](const void *Origin, const FunctionVersion::Decision &D) {
    const auto *Site = static_cast<const Statement *>(Origin);
    const Statement *Cause = getStatement(D.Cause);
    Result.Findings.push_back(
        {D.Report, &F, Site, Cause == Site ? nullptr : Cause});
    return D.takesCTAForm() ? Site : nullptr;
  };
  for (auto [Copy, Decision] : zip(Model.Copies, Version.Copies))
    if (const Statement *Site = Report(Copy.Origin, Decision)) {
      rewriteToCTAForm(*Site, E.change(*Site));
      if (Syscalls.Fenced.contains(Site))
        addFence(*Site, E);
    }
  for (const Statement &S : F.Body) {
    const auto *It = Syscalls.Dropped.find(&S);
    if (It == Syscalls.Dropped.end())
      continue;
    dropSetmaxnreg(S, E);
    if (const std::optional<Finding> &Why = It->second; Why && !Version.Clone)
      Result.Findings.push_back({*Why, &F, &S});
  }
  if (LacksBound && !Syscalls.Dropped.contains(findSetmaxnreg(F))) {
    setBlocksPerSM(E, 1);
    Result.Findings.push_back({describeEntryBound(), &F, findSetmaxnreg(F)});
  }
  if (!CopiesOnly) {
    SmallVector<const Statement *> Accesses;
    for (auto [Access, Decision] : zip(Model.Accesses, Version.Accesses))
      if (const Statement *Site = Report(Access.Origin, Decision))
        Accesses.push_back(Site);
    for (const Statement *Folded : useSharedAddresses(M, Accesses, E))
      Result.Findings.push_back({RoundTrips::describeFold(), &F, Folded});
  }

  for (auto [Call, Clone] : zip(Model.Calls, Version.CalleeClones))
    if (Clone) {
      const auto &Site = *static_cast<const Statement *>(Call.Origin);
      StringRef Callee = getCallee(Site)->Text;
      E.change(Site).replace(Callee, getName(Callee, Clone));
    }
  if (Version.Clone)
    E.printAsClone(getName(F.Name, Version.Clone), *FirstMention.at(F.Sym),
                   Result.Edits);
  else
    E.print(Result.Edits);
}

PassResult ptx::localize(const Module &M, const LocalizeOptions &Options,
                         unsigned Threads, LocalizeLimits Limits) {
  auto IsSite = [](const Statement &S) {
    return isClusterCopy(S) || matchGenericAccess(S) || getConverted(S);
  };
  if (none_of(M.Functions,
              [&](const Function &F) { return any_of(F.Body, IsSite); }))
    return {};
  ModuleAddresses Addresses(M, Threads);
  std::vector<FunctionVersion> Plan =
      LocalityAnalysis(Addresses.Program, Options).plan();
  SyscallPlan Syscalls;
  BitVector LacksBound(Addresses.Functions.size());
  if (localizesCopy(Plan)) {
    std::vector<FlowFunction> Flows = describeFlows(M, Addresses.Functions);
    // Else the setmaxnreg would be gone before a later pass could bound it.
    if (Limits.MayAddBound && M.Target.starts_with("sm_12"))
      for (const FunctionVersion &Version : Plan)
        if (unsigned Index = Version.Function;
            localizesCopy(Version) &&
            canAddEntryBound(M, *Addresses.Functions[Index])) {
          LacksBound.set(Index);
          Flows[Index].Bounds.MinBlocks = 1;
        }
    Syscalls = planSyscallRemoval(Flows, Addresses.Program, Plan,
                                  Limits.DropSetmaxnreg);
  }
  Rewriter R(M, Addresses, std::move(Syscalls));
  for (const FunctionVersion &Version : Plan)
    R.apply(Version, Limits.CopiesOnly, LacksBound[Version.Function]);
  return R.take();
}
