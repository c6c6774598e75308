//===- Passes.cpp - Registering the LLVM passes ---------------------------===//

#include "tilefit/LLVM/Passes.h"
#include "Check.h"
#include "LLVM/Drain/Drain.h"
#include "LLVM/Localize/Localize.h"
#include "Pipeline.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace tilefit;

using ParameterParser = function_ref<Expected<bool>(StringRef)>;

/// Whether \p Text is `Name` or `Name<a;b>`. If so, each parameter goes to
/// \p Parse, which says whether it knows it.
static bool matchPass(StringRef Text, StringRef Name, ParameterParser Parse) {
  if (!PassBuilder::checkParametrizedPassName(Text, Name))
    return false;
  SmallVector<StringRef> Parameters;
  Text.drop_front(Name.size())
      .trim("<>")
      .split(Parameters, ';', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  // A parsing callback has no way to return an error.
  for (StringRef Parameter : Parameters) {
    Expected<bool> Known = Parse(Parameter);
    if (!Known)
      reportFatalUsageError(Name + ": " + toString(Known.takeError()));
    if (!*Known)
      reportFatalUsageError(Name + ": unknown parameter '" + Parameter + "'");
  }
  return true;
}

static std::optional<DrainPass> parseDrain(StringRef Text) {
  DrainOptions Options;
  if (!matchPass(Text, "tilefit-drain",
                 [&](StringRef P) { return parseDrainOption(P, Options); }))
    return std::nullopt;
  return DrainPass(Options);
}

static bool parseLocalizeOption(StringRef Parameter, LocalizeOptions &Options) {
  Options.Strict |= Parameter == "strict";
  return Parameter == "strict";
}

namespace {

/// Localize and Drain, as far as the judge allows.
struct MeasuredPass : PassInfoMixin<MeasuredPass> {
  explicit MeasuredPass(PipelineOptions Options)
      : Options(std::move(Options)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    return runPipeline(M, Options) ? PreservedAnalyses::none()
                                   : PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }

  PipelineOptions Options;
};

} // namespace

/// Adds the pipeline `tilefit`.
static void addPipeline(ModulePassManager &MPM, PipelineOptions Options,
                        bool Measures) {
  if (!Measures)
    Options.Ptxas.clear();
  else if (Error E = findGivenPtxas(Options.Ptxas).moveInto(Options.Ptxas))
    reportFatalUsageError("tilefit: " + Twine(toString(std::move(E))));

  if (Options.Ptxas.empty()) {
    // Localize runs first: it decides whether setmaxnreg survives.
    MPM.addPass(LocalizePass(Options.ForLocalize));
    MPM.addPass(
        createModuleToFunctionPassAdaptor(DrainPass(Options.ForDrains)));
  } else {
    MPM.addPass(MeasuredPass(std::move(Options)));
  }
  MPM.addPass(CheckPass());
}

static bool parseModulePass(StringRef Name, ModulePassManager &MPM,
                            ArrayRef<PassBuilder::PipelineElement>) {
  PipelineOptions Pipeline;
  bool Measures = true;
  if (matchPass(Name, "tilefit", [&](StringRef P) -> Expected<bool> {
        if (P == "no-measure")
          Measures = false;
        else if (P.consume_front("ptxas=") && !P.empty())
          Pipeline.Ptxas = P;
        else if (P.empty())
          return createStringError("ptxas must name a program");
        else if (!parseLocalizeOption(P, Pipeline.ForLocalize))
          return parseDrainOption(P, Pipeline.ForDrains);
        return true;
      })) {
    addPipeline(MPM, std::move(Pipeline), Measures);
    return true;
  }
  LocalizeOptions Localize;
  if (matchPass(Name, "tilefit-localize", [&](StringRef P) {
        return parseLocalizeOption(P, Localize);
      })) {
    MPM.addPass(LocalizePass(Localize));
    return true;
  }
  CheckOptions Check;
  if (matchPass(Name, "tilefit-check",
                [&](StringRef P) { return parseCheckOption(P, Check); })) {
    MPM.addPass(CheckPass(Check));
    return true;
  }
  if (Name == "print<tilefit-locality>" ||
      Name == "print<tilefit-locality;strict>") {
    MPM.addPass(
        LocalityPrinterPass(errs(), {.Strict = Name.contains("strict")}));
    return true;
  }
  if (std::optional<DrainPass> Pass = parseDrain(Name)) {
    MPM.addPass(createModuleToFunctionPassAdaptor(DrainPass(*Pass)));
    return true;
  }
  return false;
}

static bool parseFunctionPass(StringRef Name, FunctionPassManager &FPM,
                              ArrayRef<PassBuilder::PipelineElement>) {
  std::optional<DrainPass> Pass = parseDrain(Name);
  if (Pass)
    FPM.addPass(DrainPass(*Pass));
  return Pass.has_value();
}

void tilefit::registerPasses(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(parseModulePass);
  PB.registerPipelineParsingCallback(parseFunctionPass);
  // Last, so that inlining and unrolling have shown the addresses and made the
  // drains, and nothing but the backend can undo the result. -O0 has it too.
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level, ThinOrFullLTOPhase) {
        // clang hands its level on to ptxas, whose figures say nothing at -O0.
        unsigned Speed = Level.getSpeedupLevel();
        addPipeline(MPM,
                    {.Backend = {.OptLevel = Speed,
                                 .ContractsAllOrNone = true,
                                 .PtxasFlags = {"-O" + std::to_string(Speed)}}},
                    /*Measures=*/Speed != 0);
      });
}
