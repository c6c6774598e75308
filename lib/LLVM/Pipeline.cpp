//===- Pipeline.cpp - The pipeline tilefit, judged by ptxas ---------------===//

#include "Pipeline.h"
#include "Drain/Drain.h"
#include "Localize/Localize.h"
#include "Pipeline/Settings.h"
#include "Remarks.h"
#include "Support/Files.h"
#include "Target.h"
#include "tilefit/LLVM/Compile.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace tilefit;
using Kind = TrialPass::Kind;

static Expected<std::string> runBackend(Module &M, TargetMachine &Machine) {
  M.setTargetTriple(Machine.getTargetTriple());
  M.setDataLayout(Machine.createDataLayout());
  SmallString<0> Text;
  raw_svector_ostream OS(Text);
  legacy::PassManager Passes;
  if (Machine.addPassesToEmitFile(Passes, OS, nullptr,
                                  CodeGenFileType::AssemblyFile))
    return createStringError("the target cannot print assembly");
  Passes.run(M);
  return Text.str().str();
}

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const Module &M, BackendOptions Backend) {
  if (auto Named = find_if(M, getSM); Backend.Chip.empty()) {
    if (Named == M.end())
      return createStringError("no function names its target-cpu");
    Backend.Chip = Named->getFnAttribute("target-cpu").getValueAsString();
    Backend.Features =
        Named->getFnAttribute("target-features").getValueAsString();
  }
  Triple For = M.getTargetTriple().empty() ? Triple("nvptx64-nvidia-cuda")
                                           : M.getTargetTriple();
  std::string Why;
  const Target *NVPTX = TargetRegistry::lookupTarget(For, Why);
  if (!NVPTX)
    return createStringError(Why);

  auto Contracts = [](const Function &F) {
    return any_of(instructions(F), [](const Instruction &I) {
      return isa<FPMathOperator>(I) && I.hasAllowContract();
    });
  };
  TargetOptions Options;
  if (Backend.ContractsAllOrNone && any_of(M, Contracts))
    Options.AllowFPOpFusion = FPOpFusion::Fast;
  return std::unique_ptr<TargetMachine>(NVPTX->createTargetMachine(
      For, Backend.Chip, Backend.Features, Options, std::nullopt, std::nullopt,
      CodeGenOpt::getLevel(int(Backend.OptLevel))
          .value_or(CodeGenOptLevel::Default)));
}

/// Without \p Chosen, the model decides.
static bool runPass(Kind What, Module &M, const PipelineOptions &Options,
                    const Variants *Chosen) {
  if (What == Kind::Localize)
    return localize(M, Options.ForLocalize, Chosen);
  bool Changed = false;
  for (Function &F : M)
    if (!F.isDeclaration())
      Changed |= lowerDrains(F, Options.ForDrains,
                             Chosen ? &Chosen->at(F.getName()) : nullptr);
  return Changed;
}

namespace {

/// A module in a context of its own, so that nobody hears its diagnostics.
struct Copy {
  explicit Copy(StringRef Bitcode) {
    Context.setDiagnosticHandlerCallBack(
        [](const DiagnosticInfo *D, void *Self) {
          std::string &Complaint = static_cast<Copy *>(Self)->Complaint;
          raw_string_ostream OS(Complaint);
          DiagnosticPrinterRawOStream Printer(OS);
          if (D->getSeverity() == DS_Error && Complaint.empty())
            D->print(Printer);
        },
        this);
    if (Error E = parseBitcodeFile({Bitcode, "<copy>"}, Context).moveInto(M))
      Complaint = toString(std::move(E));
    else
      StripDebugInfo(*M);
  }

  LLVMContext Context;
  /// The first error.
  std::string Complaint;
  /// Null if it cannot be read.
  std::unique_ptr<Module> M;
};

class IRTrialPass final : public TrialPass {
public:
  IRTrialPass(Kind What, const Module &M, const PipelineOptions &Options)
      : What(What), M(M), Options(Options) {
    // The order of uses sways the backend.
    raw_string_ostream OS(Bitcode);
    WriteBitcodeToFile(M, OS, /*ShouldPreserveUseListOrder=*/true);
  }

  std::vector<Definition> getDefinitions() override;
  bool changes(const Variants &Tried) override {
    Copy C(Bitcode);
    return !C.M || runPass(What, *C.M, Options, &Tried);
  }
  Expected<Compiled> compile(const Variants &Tried) override;

private:
  Kind What;
  const Module &M;
  const PipelineOptions &Options;
  std::string Bitcode;
};

} // namespace

std::vector<TrialPass::Definition> IRTrialPass::getDefinitions() {
  std::vector<Definition> Result;
  for (const Function &F : M) {
    if (F.isDeclaration())
      continue;
    Definition &D = Result.emplace_back(Definition{F.getName().str()});
    for (const User *U : F.users())
      if (const auto *Call = dyn_cast<CallBase>(U))
        D.Ties.push_back(Call->getFunction()->getName().str());
    if (F.getCallingConv() != CallingConv::PTX_Kernel &&
        F.hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false,
                          /*IgnoreAssumeLikeCalls=*/true,
                          /*IngoreLLVMUsed=*/true))
      for (const Function &Other : M)
        D.Ties.push_back(Other.getName().str());
  }
  return Result;
}

Expected<TrialPass::Compiled> IRTrialPass::compile(const Variants &Tried) {
  std::unique_ptr<TargetMachine> Own;
  if (!Options.Backend.Machine)
    if (Error E = createMachine(M, Options.Backend).moveInto(Own))
      return E;
  Copy C(Bitcode);
  Compiled Result{.PtxasFlags = Options.Backend.PtxasFlags};
  if (C.M) {
    runPass(What, *C.M, Options, &Tried);
    if (Error E = runBackend(*C.M, Own ? *Own : *Options.Backend.Machine)
                      .moveInto(Result.PTX))
      return E;
  }
  if (!C.Complaint.empty())
    return createStringError("a copy does not compile: " + C.Complaint);
  return Result;
}

bool tilefit::runPipeline(Module &M, const PipelineOptions &Options) {
  auto IsDefined = [](const Function &F) { return !F.isDeclaration(); };
  // ptxas would measure against the kernel's own budget.
  bool Measures = !Options.Ptxas.empty() && !Options.ForDrains.Budget &&
                  any_of(M, IsDefined) &&
                  (M.getTargetTriple().empty() || isForNVPTX(M));
  bool Changed = false;
  auto Run = [&](Kind What) {
    auto Warn = [&](const Finding &Report) {
      emitRemark(find_if(M, IsDefined)->front().front(), Report);
    };
    std::optional<Variants> Chosen;
    if (Measures)
      Chosen = IRTrialPass(What, M, Options).choose(What, Options.Ptxas, Warn);
    Changed |= runPass(What, M, Options, Chosen ? &*Chosen : nullptr);
  };
  // Localize runs first: it decides whether setmaxnreg survives.
  if (Options.Localize)
    Run(Kind::Localize);
  if (Options.Drain)
    Run(Kind::Drain);
  return Changed;
}

Expected<CompiledPTX> tilefit::compileToPTX(Module &M, TargetMachine &Machine,
                                            ArrayRef<std::string> Options) {
  if (!Machine.getTargetTriple().isNVPTX())
    return createStringError("the target is " +
                             Machine.getTargetTriple().str() + ", not NVPTX");
  Settings Given;
  for (StringRef Option : Options)
    if (Error E = Given.add(Option))
      return E;
  Expected<OptimizeOptions> Search = Given.getOptimizeOptions();
  if (!Search)
    return Search.takeError();

  M.setTargetTriple(Machine.getTargetTriple());
  M.setDataLayout(Machine.createDataLayout());
  PipelineOptions Early{Search->Localize, Search->Drain, Search->ForLocalize,
                        Search->ForDrains};
  Early.Backend.Machine = &Machine;
  if (Search->Measure)
    if (Error E = findGivenPtxas(Given.get("ptxas")).moveInto(Early.Ptxas))
      return E;
  runPipeline(M, Early);

  Expected<std::string> Text = runBackend(M, Machine);
  if (!Text)
    return Text.takeError();
  ScratchFile::leaveSignalsAlone();
  std::string Name = M.getModuleIdentifier() + ".ptx";
  Expected<OptimizeResult> Found = optimizePTX({*Text, Name}, *Search);
  if (!Found)
    return Found.takeError();
  CompiledPTX Result{std::move(Found->PTX), {}, std::move(Found->Diagnostics)};
  for (const auto &[Kernel, Bytes] : Found->LaunchSizes)
    Result.LaunchSizes[Kernel] = Bytes;
  return Result;
}
