//===- Plugin.cpp - The entry point for mlir-opt --------------------------===//

#include "mlir/Tools/Plugins/PassPlugin.h"
#include "tilefit/MLIR/Passes.h"

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TileFit", TILEFIT_VERSION,
          tilefit::registerMLIRPasses};
}
