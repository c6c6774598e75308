//===- Passes.cpp - Registering the MLIR passes ---------------------------===//

#include "tilefit/MLIR/Passes.h"
#include "Measure.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace tilefit {
namespace {
#define GEN_PASS_REGISTRATION
#include "tilefit/MLIR/Passes.h.inc"
} // namespace
} // namespace tilefit

void tilefit::addMLIRPasses(OpPassManager &PM,
                            const MLIRPipelineOptions &Options) {
  LowerToNVVMOptions Lowering;
  // A chip alone would be lowered for a version of PTX that it is too new for.
  if (!Options.Chip.empty() && !Options.Features.empty()) {
    Lowering.cubinChip = Options.Chip.getValue();
    Lowering.cubinFeatures = Options.Features.getValue();
  }
  dialects::addEarlyPasses(PM, Options, Lowering);
}

void tilefit::registerMLIRPasses() {
  // MLIR allows a pipeline to be registered only once.
  if (PassPipelineInfo::lookup("tilefit"))
    return;
  registerTileFitPasses();
  PassPipelineRegistration<MLIRPipelineOptions>(
      "tilefit", "Localize bulk copies and lower drains", addMLIRPasses);

  // PassPipelineRegistration would make an object of the options' base class.
  registerPassPipeline(
      "tilefit-lower-to-nvvm", "gpu-lower-to-nvvm-pipeline, with tilefit",
      [](OpPassManager &PM, StringRef Text,
         function_ref<LogicalResult(const Twine &)> Fail) {
        LowerToNVVMOptions Options;
        std::string Message;
        llvm::raw_string_ostream OS(Message);
        if (failed(Options.parseFromString(Text, OS)))
          return Fail(Message);
        addLowerToNVVM(PM, Options);
        return success();
      },
      [](function_ref<void(const detail::PassOptions &)> Show) {
        Show(LowerToNVVMOptions());
      });
}
