//===- Localize.cpp - CTA forms for LLVM IR -------------------------------===//
//
//   opt -load-pass-plugin=TileFitLLVM.so -passes=tilefit-localize in.ll
//
//===----------------------------------------------------------------------===//

#include "Localize.h"
#include "Accesses.h"
#include "Copies.h"
#include "Core/Syscall/Syscall.h"
#include "IRAddresses.h"
#include "IRFlow.h"
#include "PTX/Analysis/Flow.h"
#include "Remarks.h"
#include "RoundTrips.h"
#include "Target.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace tilefit;

namespace {

class Rewriter {
public:
  Rewriter(Module &M, const IRAddresses &Addresses,
           std::vector<FunctionVersion> Plan)
      : M(M), Addresses(Addresses), Plan(std::move(Plan)) {}

  bool run();

private:
  void nameCauses();
  void dropSetmaxnreg();
  void addClones();
  void apply(const FunctionVersion &Version);
  template <typename Site>
  void rewrite(const FunctionVersion &Version, const std::vector<Site> &Sites,
               ArrayRef<FunctionVersion::Decision> Decisions,
               function_ref<void(const CallBase &, const Finding &)> Report,
               function_ref<void(CallBase &, ArrayRef<bool>)> Rewrite);
  CallBase &getCall(const FunctionVersion &Version, const void *Origin) const;

  struct Clone {
    Function *Body = nullptr;
    /// From the original's calls to the clone's.
    DenseMap<const void *, CallBase *> Calls;
  };

  Module &M;
  const IRAddresses &Addresses;
  std::vector<FunctionVersion> Plan;
  SyscallPlan Syscalls;
  DenseMap<std::pair<unsigned, unsigned>, Clone> Clones;
  bool Changed = false;
};

} // namespace

/// A remark has one location, so the place where a proof broke goes in its
/// text.
void Rewriter::nameCauses() {
  if (!wantsRemarks(M.getContext()))
    return;
  ModuleSlotTracker Slots(&M);
  for (FunctionVersion &Version : Plan)
    for (auto &[Report, Cause] :
         concat<FunctionVersion::Decision>(Version.Copies, Version.Accesses)) {
      if (Cause.Node == NoValue)
        continue;
      const ValueNode &N =
          Addresses.Program.Functions[Cause.Function].Graph[Cause.Node];
      if (!N.Origin || N.Op == ValueOp::Symbol)
        continue;
      const Function &F = *Addresses.Functions[Cause.Function];
      const auto *V = static_cast<const Value *>(N.Origin);
      std::string Place;
      if (const auto *I = dyn_cast<Instruction>(V); I && I->getDebugLoc()) {
        Place = printLocation(*I->getDebugLoc());
      } else {
        Slots.incorporateFunction(F);
        raw_string_ostream OS(Place);
        V->print(OS, Slots);
        Place = "`" + StringRef(Place).trim().str() + "`";
      }
      Report.Message += " (at " + Place + " in '" + F.getName().str() + "')";
    }
}

/// Applies \p Edit to the text of \p Call, and fails if that is no inline asm.
static bool editAsm(CallBase &Call, function_ref<std::string(StringRef)> Edit) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (Asm)
    Call.setCalledOperand(InlineAsm::get(
        Asm->getFunctionType(), Edit(Asm->getAsmString()),
        Asm->getConstraintString(), Asm->hasSideEffects(), Asm->isAlignStack(),
        Asm->getDialect(), Asm->canThrow()));
  return Asm;
}

static void addFenceAfter(CallBase &Call) {
  IRBuilder<> Builder(Call.getNextNode());
  Builder.SetCurrentDebugLocation(Call.getDebugLoc());
  Builder.CreateIntrinsic(Intrinsic::nvvm_pm_event_mask, Builder.getInt16(0));
}

static void addFences(CallBase &Call, ArrayRef<bool> Chosen) {
  if (!editAsm(Call, [&](StringRef S) { return ptx::withFences(S, Chosen); }))
    addFenceAfter(Call);
}

void Rewriter::dropSetmaxnreg() {
  for (auto &[Origin, Report] : Syscalls.Dropped) {
    CallBase &Call = getCall({}, Origin);
    if (Report)
      emitRemark(Call, *Report);
    if (!editAsm(Call, ptx::withoutSetmaxnreg)) {
      addFenceAfter(Call);
      Call.eraseFromParent();
    }
    Changed = true;
  }
}

void Rewriter::addClones() {
  for (const FunctionVersion &Version : Plan) {
    if (!Version.Clone)
      continue;
    Function *F = Addresses.Functions[Version.Function];
    ValueToValueMapTy Map;
    Clone &C = Clones[{Version.Function, Version.Clone}];
    C.Body = CloneFunction(F, Map);
    // PTX names have no dots in them.
    C.Body->setName(F->getName() + "_clone_" + Twine(Version.Clone));
    C.Body->setLinkage(GlobalValue::InternalLinkage);
    C.Body->setComdat(nullptr);
    for (Instruction &I : instructions(*F))
      if (isa<CallBase>(I))
        C.Calls[&I] = cast<CallBase>(Map[&I]);
    Changed = true;
  }
}

CallBase &Rewriter::getCall(const FunctionVersion &Version,
                            const void *Origin) const {
  if (Version.Clone)
    return *Clones.at({Version.Function, Version.Clone}).Calls.at(Origin);
  return *static_cast<CallBase *>(const_cast<void *>(Origin));
}

template <typename Site>
void Rewriter::rewrite(
    const FunctionVersion &Version, const std::vector<Site> &Sites,
    ArrayRef<FunctionVersion::Decision> Decisions,
    function_ref<void(const CallBase &, const Finding &)> Report,
    function_ref<void(CallBase &, ArrayRef<bool>)> Rewrite) {
  // One piece of inline asm may hold several sites.
  SmallVector<bool> Chosen;
  for (auto [I, Decision] : enumerate(Decisions)) {
    const void *Origin = Sites[I].Origin;
    CallBase &Call = getCall(Version, Origin);
    Report(Call, Decision.Report);
    Chosen.push_back(Decision.takesCTAForm());
    if (I + 1 != Sites.size() && Sites[I + 1].Origin == Origin)
      continue;
    if (is_contained(Chosen, true)) {
      if (std::is_same_v<Site, CopySite> && Syscalls.Fenced.contains(Origin))
        addFences(Call, Chosen);
      Rewrite(Call, Chosen);
      Changed = true;
    }
    Chosen.clear();
  }
}

void Rewriter::apply(const FunctionVersion &Version) {
  const AddressFunction &Model = Addresses.Program.Functions[Version.Function];
  for (auto [Call, Number] : zip(Model.Calls, Version.CalleeClones))
    if (Number)
      getCall(Version, Call.Origin)
          .setCalledFunction(Clones.at({Call.Callee, Number}).Body);

  auto Emit = [](const CallBase &Call, const Finding &Report) {
    emitRemark(Call, Report);
  };
  rewrite(Version, Model.Copies, Version.Copies, Emit, rewriteToCTAForm);
  rewrite(Version, Model.Accesses, Version.Accesses, RemarksBySource(),
          rewriteToSharedForm);
}

bool Rewriter::run() {
  if (localizesCopy(Plan))
    Syscalls = planSyscallRemoval(describeFlows(Addresses.Functions),
                                  Addresses.Program, Plan);
  nameCauses();
  dropSetmaxnreg();
  addClones();
  SmallVector<Function *> Dead;
  for (const FunctionVersion &Version : Plan)
    if (Version.Dead)
      Dead.push_back(Addresses.Functions[Version.Function]);
    else
      apply(Version);
  for (Function *F : Dead)
    F->dropAllReferences();
  for (Function *F : Dead)
    F->eraseFromParent();
  return Changed || !Dead.empty();
}

static bool mayHaveSite(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && (mayBeClusterCopy(*Call) || mayBeGenericAccess(*Call));
  });
}

/// Takes out of \p Plan what the judge has passed over.
static void limitPlan(std::vector<FunctionVersion> &Plan,
                      const IRAddresses &Addresses, const Variants &Chosen) {
  auto Get = [&](const FunctionVersion &Version) {
    return Chosen.lookup(Addresses.Functions[Version.Function]->getName());
  };
  erase_if(Plan, [&](const FunctionVersion &Version) {
    return Version.Clone && Get(Version).Number == Variant::LeftAlone;
  });
  for (FunctionVersion &Version : Plan) {
    Variant Allowed = Get(Version);
    for (FunctionVersion::Decision &Copy : Version.Copies)
      Allowed.review(Copy.Report, /*IsCopy=*/true);
    for (FunctionVersion::Decision &Access : Version.Accesses)
      Allowed.review(Access.Report, /*IsCopy=*/false);
    if (Allowed.Number == Variant::LeftAlone) {
      Version.Dead = false;
      fill(Version.CalleeClones, 0);
    }
  }
}

static bool rewriteSites(Module &M, const LocalizeOptions &Options,
                         const Variants *Chosen) {
  if (none_of(M, mayHaveSite))
    return false;
  IRAddresses Addresses(M);
  std::vector<FunctionVersion> Plan =
      LocalityAnalysis(Addresses.Program, Options).plan();
  if (Chosen)
    limitPlan(Plan, Addresses, *Chosen);
  return Rewriter(M, Addresses, std::move(Plan)).run();
}

bool tilefit::localize(Module &M, const LocalizeOptions &Options,
                       const Variants *Chosen) {
  if (!isForNVPTX(M))
    return false;
  auto MayFold = [&](const Function &F) {
    // A new clone goes by its original.
    StringRef Name = F.getName();
    return !Chosen ||
           Chosen->lookup(Chosen->contains(Name) ? Name
                                                 : Name.rsplit("_clone_").first)
                   .Number == Variant::Whole;
  };
  bool Changed = false;
  for (Function &F : make_filter_range(M, MayFold))
    Changed |= prepareRoundTrips(F);
  Changed |= rewriteSites(M, Options, Chosen);
  for (Function &F : make_filter_range(M, MayFold))
    Changed |= foldRoundTrips(F);
  return Changed;
}

PreservedAnalyses LocalizePass::run(Module &M, ModuleAnalysisManager &) {
  return localize(M, Options) ? PreservedAnalyses::none()
                              : PreservedAnalyses::all();
}
