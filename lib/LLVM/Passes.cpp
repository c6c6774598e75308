//===- Passes.cpp - Registering the LLVM passes ---------------------------===//

#include "tilefit/LLVM/Passes.h"
#include "Check.h"
#include "LLVM/Drain/Drain.h"
#include "LLVM/Localize/Localize.h"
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

/// Adds the pipeline `tilefit`.
static void addPipeline(ModulePassManager &MPM, const LocalizeOptions &Localize,
                        const DrainOptions &Drain) {
  // Localize runs first: it decides whether setmaxnreg survives.
  MPM.addPass(LocalizePass(Localize));
  MPM.addPass(createModuleToFunctionPassAdaptor(DrainPass(Drain)));
  MPM.addPass(CheckPass());
}

static bool parseModulePass(StringRef Name, ModulePassManager &MPM,
                            ArrayRef<PassBuilder::PipelineElement>) {
  LocalizeOptions Localize;
  DrainOptions Drain;
  if (matchPass(Name, "tilefit", [&](StringRef P) -> Expected<bool> {
        return parseLocalizeOption(P, Localize) ? true
                                                : parseDrainOption(P, Drain);
      })) {
    addPipeline(MPM, Localize, Drain);
    return true;
  }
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
      [](ModulePassManager &MPM, OptimizationLevel, ThinOrFullLTOPhase) {
        addPipeline(MPM, {}, {});
      });
}
