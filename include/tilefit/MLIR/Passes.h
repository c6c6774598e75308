//===- Passes.h - The MLIR passes and pipelines -----------------*- C++ -*-===//

#ifndef TILEFIT_MLIR_PASSES_H
#define TILEFIT_MLIR_PASSES_H

#include "mlir/Dialect/GPU/Pipelines/Passes.h"
#include "mlir/Pass/Pass.h"
#include <map>

namespace tilefit {

// createTileFitLocalize(), createTileFitDrain(), createTileFitCheck() and their
// options.
#define GEN_PASS_DECL
#include "tilefit/MLIR/Passes.h.inc"

/// Adds the options of Localize and Drain to a pipeline's.
template <typename Base> struct WithPassOptions : Base {
  template <typename T> using Option = mlir::detail::PassOptions::Option<T>;

  Option<bool> Strict{*this, "strict",
                      llvm::cl::desc("Demand a proof of each offset's range")};
  Option<unsigned> Budget{*this, "budget",
                          llvm::cl::desc("Registers per thread")};
  Option<unsigned> Chunk{*this, "chunk", llvm::cl::desc("Registers per chunk")};
  Option<bool> NoFence{*this, "no-fence",
                       llvm::cl::desc("Put no fence between chunks")};
  Option<std::string> Ptxas{*this, "ptxas",
                            llvm::cl::desc("Measure with this ptxas")};
  Option<bool> NoMeasure{
      *this, "no-measure",
      llvm::cl::desc("Trust the model, and measure nothing")};
};

struct MLIRPipelineOptions
    : WithPassOptions<mlir::PassPipelineOptions<MLIRPipelineOptions>> {
  Option<std::string> Chip{*this, "chip",
                           llvm::cl::desc("A chip to compile for")};
  Option<std::string> Features{*this, "features",
                               llvm::cl::desc("That chip's features")};
};

struct LowerToNVVMOptions
    : WithPassOptions<mlir::gpu::GPUToNVVMPipelineOptions> {
  Option<bool> NoLLVMPasses{
      *this, "no-llvm-passes",
      llvm::cl::desc("Do not run tilefit again on the optimised LLVM IR")};
  Option<bool> NoPTXPasses{*this, "no-ptx-passes",
                           llvm::cl::desc("Do not run the search on the PTX")};
  /// Only this allows parking. See getLaunchSizes.
  Option<int64_t> DynamicShared{
      *this, "dynamic-smem",
      llvm::cl::desc("Launches pass this many bytes at most, and will pass "
                     "what the result asks for; -1 if that is not so"),
      llvm::cl::init(-1)};
};

/// Adds the pipeline `tilefit`: Localize, Drain and Check.
void addMLIRPasses(mlir::OpPassManager &PM,
                   const MLIRPipelineOptions &Options = {});

/// Adds the pipeline `tilefit-lower-to-nvvm`, which stands in for
/// mlir::gpu::buildLowerToNVVMPassPipeline.
void addLowerToNVVM(mlir::OpPassManager &PM, const LowerToNVVMOptions &Options);

/// For a `gpu.binary` that this pipeline has made: the dynamic shared memory
/// that launches must pass, for each kernel that asks for a size.
std::map<std::string, uint64_t> getLaunchSizes(mlir::Operation *Binary);

/// Makes both pipelines and each pass known by name.
void registerMLIRPasses();

} // namespace tilefit

#endif // TILEFIT_MLIR_PASSES_H
