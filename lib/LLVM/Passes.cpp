//===- Passes.cpp - Registering the LLVM passes ---------------------------===//

#include "tilefit/LLVM/Passes.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;
using namespace tilefit;

/// Adds the pipeline `tilefit`.
static void addPipeline(ModulePassManager &MPM) {
  // Localize runs first: it decides whether setmaxnreg survives.
}

static bool parseModulePass(StringRef Name, ModulePassManager &MPM,
                            ArrayRef<PassBuilder::PipelineElement>) {
  if (Name == "tilefit") {
    addPipeline(MPM);
    return true;
  }
  return false;
}

void tilefit::registerPasses(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(parseModulePass);
}
