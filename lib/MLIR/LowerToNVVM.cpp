//===- LowerToNVVM.cpp - The pipeline tilefit-lower-to-nvvm ---------------===//
//
// The pipeline `tilefit`, followed by MLIR's own lowering with two of its
// passes replaced: the default target gives way to one that a module names, and
// the serializer runs tilefit's LLVM passes.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "tilefit/LLVM/Passes.h"
#include "tilefit/MLIR/Passes.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace tilefit;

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

/// gpu-module-to-binary, with an LLVM pipeline after LLVM's optimiser. That
/// catches what shows only after inlining and unrolling.
class SerializePass : public PassWrapper<SerializePass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SerializePass)

  SerializePass(std::optional<gpu::CompilationTarget> Format,
                std::string Pipeline)
      : Format(Format), Pipeline(std::move(Pipeline)) {}

  StringRef getArgument() const override { return "tilefit-module-to-binary"; }

  void runOnOperation() override {
    if (!Format) {
      emitError(getOperation()->getLoc(),
                "cubin-format must be llvm, isa, bin or fatbin");
      return signalPassFailure();
    }
    auto RunPasses = [&](llvm::Module &M) { runLLVMPasses(M); };
    gpu::TargetOptions Options(
        /*toolkitPath=*/{}, /*librariesToLink=*/{}, /*cmdOptions=*/{},
        /*elfSection=*/{}, *Format, /*getSymbolTableCallback=*/{},
        /*initialLlvmIRCallback=*/{}, /*linkedLlvmIRCallback=*/{}, RunPasses);
    if (failed(gpu::transformGpuModulesToBinaries(getOperation(), nullptr,
                                                  Options)))
      signalPassFailure();
  }

private:
  void runLLVMPasses(llvm::Module &M) const {
    llvm::LoopAnalysisManager LAM;
    llvm::FunctionAnalysisManager FAM;
    llvm::CGSCCAnalysisManager CGAM;
    llvm::ModuleAnalysisManager MAM;
    llvm::PassBuilder PB;
    tilefit::registerPasses(PB);
    PB.registerModuleAnalyses(MAM);
    PB.registerFunctionAnalyses(FAM);
    PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);
    llvm::ModulePassManager MPM;
    // The MLIR passes have checked the same options.
    llvm::cantFail(PB.parsePassPipeline(MPM, Pipeline));
    MPM.run(M, MAM);
  }

  std::optional<gpu::CompilationTarget> Format;
  std::string Pipeline;
};

} // namespace

static std::optional<gpu::CompilationTarget> parseFormat(StringRef Name) {
  using enum gpu::CompilationTarget;
  return llvm::StringSwitch<std::optional<gpu::CompilationTarget>>(Name)
      .Cases({"offloading", "llvm"}, Offload)
      .Cases({"assembly", "isa"}, Assembly)
      .Cases({"binary", "bin"}, Binary)
      .Cases({"fatbinary", "fatbin"}, Fatbin)
      .Default(std::nullopt);
}

static std::string getLLVMPipeline(const LowerToNVVMOptions &Options) {
  SmallVector<std::string> Parameters;
  if (Options.Strict)
    Parameters.push_back("strict");
  if (Options.Budget)
    Parameters.push_back("budget=" + llvm::utostr(Options.Budget));
  if (Options.Chunk)
    Parameters.push_back("chunk=" + llvm::utostr(Options.Chunk));
  if (Options.NoFence)
    Parameters.push_back("no-fence");
  return "tilefit<" + llvm::join(Parameters, ";") + ">";
}

void tilefit::addLowerToNVVM(OpPassManager &PM,
                             const LowerToNVVMOptions &Options) {
  bool HasChip = Options.cubinChip.hasValue() ||
                 Options.cubinChip != LowerToNVVMOptions().cubinChip.getValue();
  MLIRPipelineOptions Early;
  if (HasChip) {
    Early.Chip = Options.cubinChip.getValue();
    Early.Features = Options.cubinFeatures.getValue();
  }
  Early.Strict = Options.Strict.getValue();
  Early.Budget = Options.Budget.getValue();
  Early.Chunk = Options.Chunk.getValue();
  Early.NoFence = Options.NoFence.getValue();
  addMLIRPasses(PM, Early);

  OpPassManager Stock(ModuleOp::getOperationName());
  gpu::buildLowerToNVVMPassPipeline(Stock, Options);
  // MLIR's own serializer does not fail on a format that does not exist.
  std::optional<gpu::CompilationTarget> Format =
      parseFormat(Options.cubinFormat);
  for (const Pass &Step : Stock.getPasses()) {
    if (Step.getArgument() == "nvvm-attach-target" && !HasChip)
      PM.addPass(std::make_unique<DefaultTargetPass>(Step));
    else if (Step.getArgument() == "gpu-module-to-binary" &&
             (!Format || !Options.NoLLVMPasses))
      PM.addPass(
          std::make_unique<SerializePass>(Format, getLLVMPipeline(Options)));
    else
      PM.addPass(copyPass(Step));
  }
}
