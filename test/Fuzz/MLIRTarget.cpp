//===- MLIRTarget.cpp - Fuzz the MLIR passes ------------------------------===//

#include "Fuzz.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/InitAllDialects.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "tilefit/MLIR/Passes.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Regex.h"

#if LLVM_ADDRESS_SANITIZER_BUILD
#include <sanitizer/lsan_interface.h>
#endif

using namespace mlir;
using namespace tilefit;
using namespace tilefit::fuzz;

static std::unique_ptr<MLIRContext> makeContext() {
  DialectRegistry Registry;
  registerAllDialects(Registry);
  auto Context =
      std::make_unique<MLIRContext>(Registry, MLIRContext::Threading::DISABLED);
  Context->allowUnregisteredDialects();
  Context->printOpOnDiagnostic(false);
  return Context;
}

/// MLIR's parser and verifier crash on many kinds of bad input. Returns false
/// if \p Parse did. Nothing else runs with this protection.
static bool survives(function_ref<void()> Parse) {
#if LLVM_ADDRESS_SANITIZER_BUILD
  __lsan::ScopedDisabler CrashesLeak;
#endif
  llvm::CrashRecoveryContext::Enable();
  bool Survived = llvm::CrashRecoveryContext().RunSafely(Parse);
  llvm::CrashRecoveryContext::Disable();
  return Survived;
}

/// Null unless \p Input parses and verifies.
static OwningOpRef<ModuleOp> parse(StringRef Input) {
  // For these ops the parser takes memory for each lane of a huge vector.
  static const llvm::Regex Huge("[0-9]{7}x");
  if (Input.contains("_elements") && Huge.match(Input))
    return nullptr;
  // Loading the dialects takes longer than most inputs, so they share a
  // context. It never frees a type or an attribute, so it is replaced now and
  // then.
  static MLIRContext *Context = nullptr;
  static unsigned Uses = 0;
  if (Uses++ % 1024 == 0)
    delete std::exchange(Context, makeContext().release());

  ScopedDiagnosticHandler Quiet(Context, [](Diagnostic &) {});
  // MLIR's lexer needs a terminator.
  std::string Text = Input.str();
  OwningOpRef<ModuleOp> Module;
  if (!survives([&] { Module = parseSourceString<ModuleOp>(Text, Context); }))
    Uses = 0;
  return Module;
}

static std::string print(ModuleOp Module) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  Module.print(OS, OpPrintingFlags().printGenericOpForm());
  return Text;
}

/// Runs the passes with the options in \p Input, and prints the result.
static std::string optimize(ModuleOp Module, StringRef Input) {
  // An input that names a target needs no chip.
  std::string Chip = Input.contains("nvvm.target") ? "" : "sm_120a";
  DrainOptions Drain = getDrainOptions(Input);
  PassManager PM(Module.getContext());
  PM.addPass(createTileFitLocalize(
      {Chip, "+ptx88", getLocalizeOptions(Input).Strict}));
  PM.addPass(
      createTileFitDrain({Drain.Budget, Drain.ChunkWidth, !Drain.Fence}));
  PM.addPass(createTileFitCheck({Chip}));
  require(succeeded(PM.run(Module)),
          "each pass succeeds and its output verifies");
  return print(Module);
}

static Outcome runPasses(StringRef Input) {
  OwningOpRef<ModuleOp> Module = parse(Input);
  if (!Module)
    return Outcome::Rejected;
  std::string Before = print(*Module);
  std::string After = optimize(*Module, Input);
  if (After == Before)
    return Outcome::Read;
  // Only a fence marks a drain as done.
  if (getDrainOptions(Input).Fence)
    require(optimize(*Module, Input) == After, "a second run changes nothing");
  return Outcome::Rewritten;
}

ArrayRef<fuzz::Target> fuzz::getTargets() {
  static constexpr Target Targets[] = {{"mlir", runPasses}};
  return Targets;
}
