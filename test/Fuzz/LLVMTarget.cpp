//===- LLVMTarget.cpp - Fuzz the LLVM passes ------------------------------===//

#include "Fuzz.h"
#include "LLVM/Drain/Drain.h"
#include "LLVM/Localize/Localize.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fuzz;

static std::string print(const Module &M) {
  std::string Text;
  raw_string_ostream(Text) << M;
  return Text;
}

/// Runs the passes with the options in \p Input, and prints the result.
static std::string optimize(Module &M, StringRef Input) {
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassBuilder PB;
  PB.registerModuleAnalyses(MAM);
  PB.registerFunctionAnalyses(FAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  ModulePassManager MPM;
  MPM.addPass(LocalizePass(getLocalizeOptions(Input)));
  MPM.addPass(
      createModuleToFunctionPassAdaptor(DrainPass(getDrainOptions(Input))));
  MPM.run(M, MAM);
  require(!verifyModule(M, &errs()), "the output verifies");
  return print(M);
}

static Outcome runPasses(StringRef Input) {
  // LLVM's own parser faults on a value number of 32 bits or more, on a huge
  // shuffle mask, and on some asm constraints that NVPTX has no use for.
  static const Regex CrashesLLVM("[%@!#][0-9]{10}|[0-9]{10}:|<[0-9]{8}|"
                                 R"("[[:space:]]*,[[:space:]]*"[^"]*[@^|])");
  if (CrashesLLVM.match(Input))
    return Outcome::Rejected;
  LLVMContext Context;
  SMDiagnostic Ignored;
  // LLVM's lexer needs a terminator. Its upgrade of debug info would abort on
  // a module that does not verify.
  std::string Text = Input.str();
  Module M("input", Context);
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(Text), {});
  Sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  if (LLParser(Text, Sources, Ignored, &M, nullptr, Context)
          .Run(/*UpgradeDebugInfo=*/false) ||
      verifyModule(M))
    return Outcome::Rejected;

  std::string Before = print(M);
  std::string After = optimize(M, Input);
  if (After == Before)
    return Outcome::Read;
  require(optimize(M, Input) == After, "a second run changes nothing");
  return Outcome::Rewritten;
}

ArrayRef<fuzz::Target> fuzz::getTargets() {
  static constexpr Target Targets[] = {{"llvm", runPasses}};
  return Targets;
}
