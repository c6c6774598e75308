//===- Plugin.cpp - The entry point for opt and clang ---------------------===//

#include "tilefit/LLVM/Passes.h"
#include "llvm/Plugins/PassPlugin.h"

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "TileFit", TILEFIT_VERSION,
          tilefit::registerPasses};
}
