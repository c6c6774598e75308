//===- Localize.cpp - The pass tilefit-localize ---------------------------===//

#include "Core/Syscall/Syscall.h"
#include "Dialects.h"
#include "Localize/Addresses.h"
#include "Localize/Flow.h"
#include "PTX/Analysis/Flow.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "tilefit/MLIR/Passes.h"
#include "llvm/Support/FormatVariadic.h"

namespace tilefit {
#define GEN_PASS_DEF_TILEFITLOCALIZE
#include "tilefit/MLIR/Passes.h.inc"
} // namespace tilefit

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

namespace {

class Rewriter {
public:
  Rewriter(Operation *Module, const ModuleAddresses &Addresses,
           SyscallPlan Syscalls)
      : Symbols(Module), Addresses(Addresses), Syscalls(std::move(Syscalls)) {}

  LogicalResult run(ArrayRef<FunctionVersion> Plan);

private:
  Finding nameCause(const FunctionVersion::Decision &Decision) const;
  void dropSetmaxnreg();
  void addClone(const FunctionVersion &Version);
  void localize(Operation *Op, ArrayRef<bool> Chosen, bool IsFenced);
  void apply(const FunctionVersion &Version);

  SymbolTable Symbols;
  const ModuleAddresses &Addresses;
  SyscallPlan Syscalls;
  /// By function and clone: from the original's ops to the clone's.
  DenseMap<std::pair<unsigned, unsigned>, IRMapping> Clones;
  /// The copies that get their CTA form, inline asm apart.
  SmallVector<Operation *> Copies;
  /// The accesses that get their shared form.
  SmallVector<Operation *> Accesses;
};

} // namespace

/// A remark has one location, so the place where a proof broke goes in its
/// text.
Finding Rewriter::nameCause(const FunctionVersion::Decision &Decision) const {
  auto [Report, Cause] = Decision;
  if (Cause.Node == NoValue)
    return Report;
  const AddressFunction &Function = Addresses.Program.Functions[Cause.Function];
  const ValueNode &N = Function.Graph[Cause.Node];
  if (!N.Origin || N.Op == ValueOp::Symbol)
    return Report;
  Operation *Op = getOp(N.Origin);
  std::string Place = ("`" + Op->getName().getStringRef() + "`").str();
  if (auto Loc = Op->getLoc()->findInstanceOf<FileLineColLoc>())
    Place = llvm::formatv("{0}:{1}:{2}", Loc.getFilename().getValue(),
                          Loc.getLine(), Loc.getColumn());
  Report.Message += " (at " + Place + " in '" + Function.Name + "')";
  return Report;
}

static void addFenceAfter(Operation *Op) {
  DrainBuilder(Op->getLoc(), Op->getBlock(), std::next(Op->getIterator()))
      .createFence();
}

void Rewriter::dropSetmaxnreg() {
  for (auto &[Origin, Report] : Syscalls.Dropped) {
    Operation *Op = getOp(Origin);
    if (Report)
      emitFinding(Op, *Report);
    if (std::optional<InlineAsm> Asm = getInlineAsm(Op)) {
      setInlineAsm(Op, ptx::withoutSetmaxnreg(Asm->Text));
    } else if (Op->use_empty()) {
      addFenceAfter(Op);
      Op->erase();
    }
  }
}

void Rewriter::addClone(const FunctionVersion &Version) {
  Operation *Original = Addresses.Functions[Version.Function];
  Operation *Clone = Original->clone(Clones[{Version.Function, Version.Clone}]);
  // PTX names have no dots in them.
  SymbolTable::setSymbolName(
      Clone,
      (getFunctionName(Original) + "_clone_" + Twine(Version.Clone)).str());
  makePrivate(Clone);
  Symbols.insert(Clone, Original->getIterator());
}

void Rewriter::localize(Operation *Op, ArrayRef<bool> Chosen, bool IsFenced) {
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op)) {
    if (IsFenced)
      Asm->Text = ptx::withFences(Asm->Text, Chosen);
    return setInlineAsm(Op, common::withCTAForms(Asm->Text, Chosen));
  }
  Copies.push_back(Op);
  if (IsFenced)
    addFenceAfter(Op);
}

void Rewriter::apply(const FunctionVersion &Version) {
  const AddressFunction &Model = Addresses.Program.Functions[Version.Function];
  auto Find = [&](const void *Origin) {
    return Version.Clone ? Clones.at({Version.Function, Version.Clone})
                               .lookup(getOp(Origin))
                         : getOp(Origin);
  };
  for (auto [Call, Number] : llvm::zip(Model.Calls, Version.CalleeClones))
    if (Number)
      cast<CallOpInterface>(Find(Call.Origin))
          .setCalleeFromCallable(SymbolRefAttr::get(
              Clones.at({Call.Callee, Number})
                  .lookup(Addresses.Functions[Call.Callee])));

  // One piece of inline asm may hold several copies.
  SmallVector<bool> Chosen;
  for (auto [I, Decision] : llvm::enumerate(Version.Copies)) {
    const void *Origin = Model.Copies[I].Origin;
    Operation *Op = Find(Origin);
    emitFinding(Op, nameCause(Decision));
    Chosen.push_back(Decision.takesCTAForm());
    if (I + 1 != Model.Copies.size() && Model.Copies[I + 1].Origin == Origin)
      continue;
    if (llvm::is_contained(Chosen, true))
      localize(Op, Chosen, Syscalls.Fenced.contains(Origin));
    Chosen.clear();
  }

  for (auto [Site, Decision] : llvm::zip(Model.Accesses, Version.Accesses)) {
    emitFinding(Find(Site.Origin), nameCause(Decision));
    if (Decision.takesCTAForm())
      Accesses.push_back(Find(Site.Origin));
  }
}

LogicalResult Rewriter::run(ArrayRef<FunctionVersion> Plan) {
  dropSetmaxnreg();
  for (const FunctionVersion &Version : Plan)
    if (Version.Clone)
      addClone(Version);
  for (const FunctionVersion &Version : Plan)
    if (!Version.Dead)
      apply(Version);
  for (const FunctionVersion &Version : Plan)
    if (Version.Dead)
      Symbols.erase(Addresses.Functions[Version.Function]);
  llvm::for_each(Accesses, rewriteToSharedForm);
  return rewriteToCTAForm(Copies);
}

static bool hasSite(Operation *Function) {
  bool Found = false;
  forEachOp(Function, [&](Operation *Op) {
    Found |= mayBeClusterCopy(Op) || matchGenericAccess(Op);
  });
  return Found;
}

namespace {

struct Localize : tilefit::impl::TileFitLocalizeBase<Localize> {
  using TileFitLocalizeBase::TileFitLocalizeBase;

  bool canScheduleOn(RegisteredOperationName Name) const override {
    return Name.hasTrait<OpTrait::SymbolTable>();
  }
  void getDependentDialects(DialectRegistry &Registry) const override {
    addCreatedDialects(Registry);
  }

  void runOnOperation() override {
    for (Operation *Module : getModules(getOperation())) {
      if (llvm::none_of(getFunctions(Module), hasSite))
        continue;
      ModuleAddresses Addresses(Module, Chip, Features);
      LocalityAnalysis Analysis(Addresses.Program, {.Strict = Strict});
      std::vector<FunctionVersion> Plan = Analysis.plan();
      SyscallPlan Syscalls;
      if (localizesCopy(Plan))
        Syscalls =
            planSyscallRemoval(describeFlows(Module, Addresses.Functions, Chip),
                               Addresses.Program, Plan);
      if (failed(Rewriter(Module, Addresses, std::move(Syscalls)).run(Plan)))
        return signalPassFailure();
    }
  }
};

} // namespace
