//===- LowerToNVVM.cpp - The pipeline tilefit-lower-to-nvvm ---------------===//
//
// The pipeline `tilefit`, followed by MLIR's own lowering with two of its
// passes replaced: the default target gives way to one that a module names, and
// the serializer runs tilefit's LLVM passes and its search on the PTX.
//
//===----------------------------------------------------------------------===//

#include "Dialects.h"
#include "LLVM/Pipeline.h"
#include "Measure.h"
#include "Pipeline/Settings.h"
#include "Pipeline/Variants.h"
#include "Support/Files.h"
#include "Toolchain/Fatbin.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

/// A pass manager cannot give up a pass, and only a pass may copy one.
static std::unique_ptr<Pass> copyPass(const Pass &Original) {
  struct Access : Pass {
    using Pass::clone;
  };
  return (Original.*&Access::clone)();
}

namespace {

/// Runs nvvm-attach-target on just the GPU modules that have no target.
class DefaultTargetPass
    : public PassWrapper<DefaultTargetPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DefaultTargetPass)

  explicit DefaultTargetPass(const Pass &AttachTarget) {
    Attach.addPass(copyPass(AttachTarget));
  }

  StringRef getArgument() const override { return "tilefit-default-target"; }
  void getDependentDialects(DialectRegistry &Registry) const override {
    Attach.getDependentDialects(Registry);
  }

  void runOnOperation() override {
    SmallVector<std::string> Names;
    for (auto Module : getOperation().getOps<gpu::GPUModuleOp>())
      if (!Module.getTargetsAttr())
        Names.push_back(llvm::Regex::escape(Module.getName()));
    if (Names.empty())
      return;
    auto Fail = [&](const Twine &Message) -> LogicalResult {
      return emitError(getOperation().getLoc(), Message);
    };
    std::string Only = "module=\"^(" + llvm::join(Names, "|") + ")$\"";
    if (failed(Attach.begin()->initializeOptions(Only, Fail)) ||
        failed(runPipeline(Attach, getOperation())))
      signalPassFailure();
  }

private:
  OpPassManager Attach{ModuleOp::getOperationName()};
};

struct SerializeOptions {
  std::optional<gpu::CompilationTarget> Format;
  /// What `tilefit opt` would be told.
  std::vector<std::string> Flags;
  bool RunsLLVMPasses = true, RunsPTXPasses = true;
};

/// gpu-module-to-binary, with tilefit after LLVM's optimiser and after its
/// backend. The first catches what shows only after inlining and unrolling.
class SerializePass
    : public PassWrapper<SerializePass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SerializePass)

  explicit SerializePass(SerializeOptions Options)
      : Options(std::move(Options)) {}

  StringRef getArgument() const override { return "tilefit-module-to-binary"; }
  void runOnOperation() override;

private:
  llvm::Error readOptions();
  llvm::Expected<std::string> finish(gpu::GPUModuleOp Module,
                                     const NVVMTarget &Target, StringRef PTX,
                                     const OptimizeOptions &Search,
                                     NamedAttrList &Sizes);
  Attribute createObject(gpu::GPUModuleOp Module, Attribute Target,
                         NamedAttrList &Sizes);

  SerializeOptions Options;
  Settings Given;
  /// Empty if there is none.
  std::string Ptxas;
  /// Only one that is named judges the passes on IR.
  bool IsPtxasNamed = false;
};

} // namespace

/// On a gpu.binary: the dynamic shared memory that its kernels ask for.
static constexpr llvm::StringLiteral SizesName = "tilefit.dynamic_smem";

llvm::Error SerializePass::readOptions() {
  if (!Options.Format)
    return llvm::createStringError(
        "cubin-format must be llvm, isa, bin or fatbin");
  for (StringRef Flag : Options.Flags)
    if (llvm::Error E = Given.add(Flag))
      return E;
  if (llvm::Error E = findGivenPtxas(Given.get("ptxas")).moveInto(Ptxas))
    return E;
  IsPtxasNamed = !Ptxas.empty();
  if (!IsPtxasNamed)
    Ptxas = Assembler::find().value_or(Assembler()).Program;
  return llvm::Error::success();
}

/// Runs the search on \p PTX, and gives the result the format that is wanted.
llvm::Expected<std::string> SerializePass::finish(gpu::GPUModuleOp Module,
                                                  const NVVMTarget &Target,
                                                  StringRef PTX,
                                                  const OptimizeOptions &Search,
                                                  NamedAttrList &Sizes) {
  ScratchFile::leaveSignalsAlone();
  std::string Name = Module.getName().str() + ".ptx";
  llvm::Expected<OptimizeResult> Found = optimizePTX({PTX, Name}, Search);
  if (!Found) {
    Finding Report{Finding::Kind::Warning, "not-measured",
                   "the PTX is left as it is: " +
                       llvm::toString(Found.takeError())};
    Found = OptimizeResult{PTX.str(), {{Report}}};
  }
  SmallVector<Operation *> Functions = getFunctions(Module);
  for (const tilefit::Diagnostic &D : summarize(Found->Diagnostics)) {
    Operation *Site = Module.lookupSymbol(D.Function);
    if (!Functions.empty())
      emitFinding(Site && isFunction(Site) ? Site : Functions.front(),
                  D.Report);
  }
  Builder B(Module.getContext());
  for (const auto &[Kernel, Bytes] : Found->LaunchSizes) {
    // One launch serves every target.
    auto Old = cast_if_present<IntegerAttr>(Sizes.get(Kernel));
    Sizes.set(Kernel, B.getI64IntegerAttr(
                          std::max(int64_t(Bytes), Old ? Old.getInt() : 0)));
  }
  if (Options.Format == gpu::CompilationTarget::Assembly)
    return std::move(Found->PTX);

  Assembler Tool{Ptxas, Target.PtxasFlags};
  llvm::append_range(Tool.Flags, Found->PtxasFlags);
  llvm::Expected<Assembly> Built = Tool.assemble(Found->PTX, Target.Chip);
  if (!Built)
    return Built.takeError();
  if (!Built->Accepted)
    return llvm::createStringError("ptxas failed:\n" + Built->Log);
  if (Options.Format == gpu::CompilationTarget::Binary)
    return std::move(Built->Binary);
  return packFatbin(Built->Binary, Found->PTX, Target.Chip, Ptxas);
}

/// Null after an error.
Attribute SerializePass::createObject(gpu::GPUModuleOp Module, Attribute Target,
                                      NamedAttrList &Sizes) {
  auto Fail = [&](const Twine &Why) {
    emitError(Module.getLoc(), Why);
    return Attribute();
  };
  auto Serializer = dyn_cast<gpu::TargetAttrInterface>(Target);
  if (!Serializer)
    return Fail("this program cannot serialize for the module's target");
  std::optional<NVVMTarget> NVVM = getNVVMTarget(Target);
  OptimizeOptions Search;
  if (NVVM)
    if (llvm::Error E =
            Given.getOptimizeOptions(NVVM->PtxasFlags).moveInto(Search))
      return Fail(llvm::toString(std::move(E)));

  auto RunLLVMPasses = [&](llvm::Module &M) {
    if (NVVM && Options.RunsLLVMPasses)
      tilefit::runPipeline(
          M, {.ForLocalize = Search.ForLocalize,
              .ForDrains = Search.ForDrains,
              .Ptxas = Search.Measure && IsPtxasNamed ? Ptxas : "",
              .Backend = {.Chip = NVVM->Chip.str(),
                          .Features = NVVM->Features.str(),
                          .OptLevel = NVVM->OptLevel,
                          .PtxasFlags = NVVM->PtxasFlags}});
  };
  auto Producing = [&](gpu::CompilationTarget Format) {
    return gpu::TargetOptions(
        /*toolkitPath=*/{}, /*librariesToLink=*/{}, /*cmdOptions=*/{},
        /*elfSection=*/{}, Format, /*getSymbolTableCallback=*/{},
        /*initialLlvmIRCallback=*/{}, /*linkedLlvmIRCallback=*/{},
        RunLLVMPasses);
  };
  // MLIR has no hook between PTX and cubin, so tilefit assembles. With no ptxas
  // for that, MLIR may still have an assembler of its own.
  using enum gpu::CompilationTarget;
  bool Searches = NVVM && Options.RunsPTXPasses && Options.Format != Offload &&
                  (Options.Format == Assembly || !Ptxas.empty());
  std::optional<SmallVector<char, 0>> Object = Serializer.serializeToObject(
      Module, Producing(Searches ? Assembly : *Options.Format));
  if (!Object)
    return Fail("cannot serialize the module");
  if (Searches) {
    llvm::Expected<std::string> Result = finish(
        Module, *NVVM, StringRef(Object->data(), Object->size()).rtrim('\0'),
        Search, Sizes);
    if (!Result)
      return Fail(llvm::toString(Result.takeError()));
    Object->assign(Result->begin(), Result->end());
  }
  return Serializer.createObject(Module, *Object, Producing(*Options.Format));
}

/// Makes \p Launch pass what its kernel asks for.
static void updateLaunch(gpu::LaunchFuncOp Launch) {
  Operation *Binary = SymbolTable::lookupNearestSymbolFrom(
      Launch, Launch.getKernelModuleName());
  auto Sizes =
      Binary ? Binary->getAttrOfType<DictionaryAttr>(SizesName) : nullptr;
  auto Bytes =
      Sizes ? Sizes.getAs<IntegerAttr>(Launch.getKernelName()) : nullptr;
  if (!Bytes)
    return;
  OpBuilder B(Launch);
  Operation *Size = B.create(
      Launch.getLoc(), B.getStringAttr("llvm.mlir.constant"), {},
      B.getI32Type(),
      B.getNamedAttr("value", B.getI32IntegerAttr(int32_t(Bytes.getInt()))));
  Launch.getDynamicSharedMemorySizeMutable().assign(Size->getResult(0));
}

void SerializePass::runOnOperation() {
  if (llvm::Error E = readOptions()) {
    emitError(getOperation().getLoc(), llvm::toString(std::move(E)));
    return signalPassFailure();
  }
  for (auto Module :
       llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>())) {
    SmallVector<Attribute> Objects;
    NamedAttrList Sizes;
    for (Attribute Target : Module.getTargetsAttr())
      if (!Objects.emplace_back(createObject(Module, Target, Sizes)))
        return signalPassFailure();
    OpBuilder B(Module);
    auto Binary =
        gpu::BinaryOp::create(B, Module.getLoc(), Module.getName(),
                              Module.getOffloadingHandlerAttr(), Objects);
    if (!Sizes.empty())
      Binary->setDiscardableAttr(SizesName, Sizes.getDictionary(&getContext()));
    Module.erase();
  }
  getOperation().walk(updateLaunch);
}

std::map<std::string, uint64_t> tilefit::getLaunchSizes(Operation *Binary) {
  std::map<std::string, uint64_t> Result;
  if (auto Sizes = Binary->getAttrOfType<DictionaryAttr>(SizesName))
    for (NamedAttribute Size : Sizes)
      if (auto Bytes = dyn_cast<IntegerAttr>(Size.getValue()))
        Result[Size.getName().str()] = Bytes.getInt();
  return Result;
}

static std::optional<gpu::CompilationTarget> parseFormat(StringRef Name) {
  using enum gpu::CompilationTarget;
  return llvm::StringSwitch<std::optional<gpu::CompilationTarget>>(Name)
      .Cases({"offloading", "llvm"}, Offload)
      .Cases({"assembly", "isa"}, Assembly)
      .Cases({"binary", "bin"}, Binary)
      .Cases({"fatbinary", "fatbin"}, Fatbin)
      .Default(std::nullopt);
}

static std::vector<std::string> getFlags(const LowerToNVVMOptions &Options) {
  std::vector<std::string> Flags;
  auto AddIf = [&](bool IsOn, const Twine &Flag) {
    if (IsOn)
      Flags.push_back(Flag.str());
  };
  AddIf(Options.Strict, "--strict");
  AddIf(Options.Budget, "--budget=" + Twine(Options.Budget.getValue()));
  AddIf(Options.Chunk, "--chunk=" + Twine(Options.Chunk.getValue()));
  AddIf(Options.NoFence, "--no-fence");
  AddIf(Options.NoMeasure, "--no-measure");
  AddIf(!Options.Ptxas.empty(), "--ptxas=" + Options.Ptxas);
  AddIf(Options.DynamicShared != -1,
        "--dynamic-smem=" + Twine(Options.DynamicShared.getValue()));
  return Flags;
}

bool dialects::hasChip(const LowerToNVVMOptions &Options) {
  return Options.cubinChip.hasValue() ||
         Options.cubinChip != LowerToNVVMOptions().cubinChip.getValue();
}

/// \p Serializer, which may be null, replaces MLIR's own.
static void addLowering(OpPassManager &PM, const LowerToNVVMOptions &Options,
                        std::unique_ptr<Pass> Serializer) {
  OpPassManager Stock(ModuleOp::getOperationName());
  gpu::buildLowerToNVVMPassPipeline(Stock, Options);
  for (const Pass &Step : Stock.getPasses()) {
    if (Step.getArgument() == "nvvm-attach-target" && !hasChip(Options))
      PM.addPass(std::make_unique<DefaultTargetPass>(Step));
    else if (Step.getArgument() != "gpu-module-to-binary")
      PM.addPass(copyPass(Step));
    else if (Serializer)
      PM.addPass(std::exchange(Serializer, nullptr));
    else
      return;
  }
}

void dialects::addStockPasses(OpPassManager &PM,
                              const LowerToNVVMOptions &Options) {
  addLowering(PM, Options, nullptr);
}

void tilefit::addLowerToNVVM(OpPassManager &PM,
                             const LowerToNVVMOptions &Options) {
  MLIRPipelineOptions Early;
  if (hasChip(Options)) {
    Early.Chip = Options.cubinChip.getValue();
    Early.Features = Options.cubinFeatures.getValue();
  }
  Early.Strict = Options.Strict.getValue();
  Early.Budget = Options.Budget.getValue();
  Early.Chunk = Options.Chunk.getValue();
  Early.NoFence = Options.NoFence.getValue();
  Early.NoMeasure = Options.NoMeasure.getValue();
  Early.Ptxas = Options.Ptxas.getValue();
  addEarlyPasses(PM, Early, Options);
  addLowering(PM, Options,
              std::make_unique<SerializePass>(SerializeOptions{
                  parseFormat(Options.cubinFormat), getFlags(Options),
                  !Options.NoLLVMPasses, !Options.NoPTXPasses}));
}
