//===- Measure.cpp - The pipeline tilefit, judged by ptxas ----------------===//
//
// Each gpu.module is judged by itself. Its copies live in contexts of their
// own, so that nobody hears their remarks, and a lowering may load any dialect.
//
//===----------------------------------------------------------------------===//

#include "Measure.h"
#include "Dialects.h"
#include "Drain/Drain.h"
#include "Localize/Addresses.h"
#include "Support/Process.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using Kind = TrialPass::Kind;

namespace {

struct MeasureOptions {
  TileFitLocalizeOptions ForLocalize;
  DrainOptions ForDrains;
  std::string Ptxas;
  /// MLIR's own pipeline, to PTX.
  OpPassManager Lowering{ModuleOp::getOperationName()};
  /// If so, the pipeline attaches the target, in place of the module's own.
  bool HasChip = false;
};

struct Copy {
  Copy(StringRef Bytecode, const DialectRegistry &Registry)
      : Context(Registry, MLIRContext::Threading::DISABLED) {
    Context.getDiagEngine().registerHandler([this](mlir::Diagnostic &D) {
      if (D.getSeverity() == DiagnosticSeverity::Error && Complaint.empty())
        Complaint = D.str();
    });
    Root = parseSourceString<ModuleOp>(Bytecode, &Context);
  }

  MLIRContext Context;
  /// The first error.
  std::string Complaint;
  /// Holds the gpu.module. Null if that cannot be read.
  OwningOpRef<ModuleOp> Root;
};

class ModuleTrialPass final : public TrialPass {
public:
  ModuleTrialPass(Kind What, gpu::GPUModuleOp Module,
                  const MeasureOptions &Options)
      : What(What), Module(Module), Options(Options) {
    llvm::raw_string_ostream OS(Bytecode);
    // What is not written cannot be read, and is reported then.
    std::ignore = writeBytecodeToFile(Module, OS);
  }

  std::vector<Definition> getDefinitions() override;
  bool changes(const Variants &Tried) override;
  llvm::Expected<Compiled> compile(const Variants &Tried) override;

private:
  LogicalResult runPass(ModuleOp Root, const Variants &Tried) const;

  Kind What;
  gpu::GPUModuleOp Module;
  const MeasureOptions &Options;
  std::string Bytecode;
};

} // namespace

std::vector<TrialPass::Definition> ModuleTrialPass::getDefinitions() {
  std::vector<Definition> Result;
  for (Operation *Function : getFunctions(Module)) {
    Definition &D =
        Result.emplace_back(Definition{getFunctionName(Function).str()});
    // Localize takes a module as a whole.
    std::optional<SymbolTable::UseRange> Uses =
        SymbolTable::getSymbolUses(Function);
    if (What == Kind::Localize || !Uses)
      D.Ties.push_back(Result.front().Name);
    else
      for (const SymbolTable::SymbolUse &Use : *Uses)
        D.Ties.push_back(Use.getSymbolRef().getRootReference().str());
  }
  return Result;
}

LogicalResult ModuleTrialPass::runPass(ModuleOp Root,
                                       const Variants &Tried) const {
  if (What == Kind::Drain) {
    DialectRegistry Created;
    addCreatedDialects(Created);
    Root.getContext()->appendDialectRegistry(Created);
    for (StringRef Name : Created.getDialectNames())
      Root.getContext()->getOrLoadDialect(Name);
    lowerDrains(Root, Options.ForDrains, &Tried);
    return success();
  }
  // This pass has no lesser variant.
  if (Tried.empty() || Tried.begin()->second.Number != Variant::Whole)
    return success();
  auto PM = PassManager::on<ModuleOp>(Root.getContext());
  PM.addPass(createTileFitLocalize(Options.ForLocalize));
  return PM.run(Root);
}

bool ModuleTrialPass::changes(const Variants &Tried) {
  Copy C(Bytecode, Module.getContext()->getDialectRegistry());
  if (!C.Root)
    return true;
  OperationFingerPrint Before(*C.Root);
  return failed(runPass(*C.Root, Tried)) ||
         OperationFingerPrint(*C.Root) != Before;
}

llvm::Expected<TrialPass::Compiled>
ModuleTrialPass::compile(const Variants &Tried) {
  ArrayAttr Targets = Module.getTargetsAttr();
  if (!Options.HasChip && (!Targets || Targets.size() != 1))
    return llvm::createStringError(
        "the gpu.module has " +
        Twine(Targets ? "several targets" : "no target"));
  Copy C(Bytecode, Module.getContext()->getDialectRegistry());
  auto Fail = [&] {
    return llvm::createStringError("MLIR cannot lower a copy: " + C.Complaint);
  };
  if (!C.Root || failed(runPass(*C.Root, Tried)))
    return Fail();
  auto Own = *C.Root->getOps<gpu::GPUModuleOp>().begin();
  if (Options.HasChip)
    Own.removeTargetsAttr();

  auto PM = PassManager::on<ModuleOp>(&C.Context);
  static_cast<OpPassManager &>(PM) = Options.Lowering;
  if (failed(PM.run(*C.Root)))
    return Fail();
  Attribute Target = Own.getTargetsAttr()[0];
  std::optional<NVVMTarget> NVVM = getNVVMTarget(Target);
  auto Serializer = dyn_cast<gpu::TargetAttrInterface>(Target);
  if (!NVVM || !Serializer)
    return llvm::createStringError("this program cannot print PTX");
  std::optional<SmallVector<char, 0>> Text = Serializer.serializeToObject(
      Own,
      gpu::TargetOptions({}, {}, {}, {}, gpu::CompilationTarget::Assembly));
  if (!Text)
    return Fail();
  return Compiled{StringRef(Text->data(), Text->size()).rtrim('\0').str(),
                  std::move(NVVM->PtxasFlags)};
}

/// The first op under \p Root that is device code, but in no gpu.module.
static Operation *findLooseCode(Operation *Root) {
  Operation *Found = nullptr;
  Root->walk<WalkOrder::PreOrder>([&](Operation *Op) {
    if (isa<gpu::GPUModuleOp>(Op))
      return WalkResult::skip();
    if (getDialect(Op) != "nvvm" &&
        !isOneOf(Op, {"gpu.launch", "nvgpu.tma.async.load", "llvm.inline_asm",
                      "llvm.call_intrinsic"}))
      return WalkResult::advance();
    Found = Op;
    return WalkResult::interrupt();
  });
  return Found;
}

namespace {

/// Localize and Drain, as far as the judge allows.
class MeasuredPass : public PassWrapper<MeasuredPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MeasuredPass)

  explicit MeasuredPass(MeasureOptions Options) : Options(std::move(Options)) {}

  StringRef getArgument() const override { return "tilefit-measured"; }
  bool canScheduleOn(RegisteredOperationName Name) const override {
    return Name.hasTrait<OpTrait::SymbolTable>();
  }
  void getDependentDialects(DialectRegistry &Registry) const override {
    addCreatedDialects(Registry);
  }
  void runOnOperation() override;

private:
  LogicalResult localize(Operation *Root);
  LogicalResult runOnModule(gpu::GPUModuleOp Module);

  MeasureOptions Options;
};

} // namespace

LogicalResult MeasuredPass::localize(Operation *Root) {
  OpPassManager PM;
  PM.addPass(createTileFitLocalize(Options.ForLocalize));
  return runPipeline(PM, Root);
}

LogicalResult MeasuredPass::runOnModule(gpu::GPUModuleOp Module) {
  SmallVector<Operation *> Functions = getFunctions(Module);
  if (Functions.empty())
    return success();
  auto Choose = [&](Kind What) {
    return ModuleTrialPass(What, Module, Options)
        .choose(What, Options.Ptxas, [&](const Finding &Report) {
          emitFinding(getFunctions(Module).front(), Report);
        });
  };

  std::optional<Variants> Chosen = Choose(Kind::Localize);
  if (!Chosen || Chosen->begin()->second.Number == Variant::Whole) {
    if (failed(localize(Module)))
      return failure();
  } else {
    Operation *Site = nullptr;
    Module.walk([&](Operation *Op) {
      if (!Site && mayBeClusterCopy(Op))
        Site = Op;
    });
    // The lesser variant changes nothing, so it allows no copy either.
    Finding Report{Finding::Kind::Rewritten};
    Variant{.Reason = Chosen->begin()->second.Reason}.review(Report,
                                                             Site != nullptr);
    emitFinding(Site ? Site : Functions.front(), Report);
  }
  Chosen = Choose(Kind::Drain);
  lowerDrains(Module, Options.ForDrains, Chosen ? &*Chosen : nullptr);
  return success();
}

void MeasuredPass::runOnOperation() {
  Operation *Root = getOperation();
  llvm::Error Bad = Options.ForDrains.verify();
  if (!Bad)
    Bad = findGivenPtxas(Options.Ptxas).moveInto(Options.Ptxas);
  if (Bad) {
    emitError(Root->getLoc(), "tilefit: ") << llvm::toString(std::move(Bad));
    return signalPassFailure();
  }

  Operation *Loose = findLooseCode(Root);
  SmallVector<gpu::GPUModuleOp> Modules;
  for (Operation *Op : getModules(Root))
    if (auto Module = dyn_cast<gpu::GPUModuleOp>(Op))
      Modules.push_back(Module);
  if (Loose)
    emitFinding(Loose, describeUnmeasured("this code is in no gpu.module"));
  if (Loose || Modules.empty()) {
    if (failed(localize(Root)))
      return signalPassFailure();
    return lowerDrains(Root, Options.ForDrains);
  }
  for (gpu::GPUModuleOp Module : Modules)
    if (failed(runOnModule(Module)))
      return signalPassFailure();
}

void dialects::addEarlyPasses(OpPassManager &PM,
                              const MLIRPipelineOptions &Options,
                              const LowerToNVVMOptions &Lowering) {
  TileFitLocalizeOptions ForLocalize{Options.Chip, Options.Features,
                                     Options.Strict};
  // ptxas would measure against the kernel's own budget.
  if (Options.NoMeasure || Options.Budget ||
      (Options.Ptxas.empty() && getVariable("TILEFIT_PTXAS").empty())) {
    // Localize runs first: it decides whether setmaxnreg survives.
    PM.addPass(createTileFitLocalize(ForLocalize));
    PM.addPass(
        createTileFitDrain({Options.Budget, Options.Chunk, Options.NoFence}));
  } else {
    MeasureOptions Measure{
        .ForLocalize = ForLocalize,
        .ForDrains = {.ChunkWidth = Options.Chunk, .Fence = !Options.NoFence},
        .Ptxas = Options.Ptxas,
        .HasChip = hasChip(Lowering)};
    addStockPasses(Measure.Lowering, Lowering);
    PM.addPass(std::make_unique<MeasuredPass>(std::move(Measure)));
  }
  PM.addPass(createTileFitCheck({Options.Chip}));
}
