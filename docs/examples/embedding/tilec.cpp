//===- tilec.cpp - A compiler that embeds tilefit -------------------------===//
//
//   tilec kernel.mlir sm_120a > kernel.ptx
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "tilefit/MLIR/Passes.h"

int main(int Argc, char **Argv) {
  if (Argc != 3) {
    llvm::errs() << "usage: tilec FILE.mlir CHIP\n";
    return 2;
  }
  mlir::DialectRegistry Registry;
  mlir::registerAllDialects(Registry);
  mlir::registerAllExtensions(Registry);
  mlir::registerAllGPUToLLVMIRTranslations(Registry);
  mlir::MLIRContext Context(Registry);
  auto Module = mlir::parseSourceFile<mlir::ModuleOp>(Argv[1], &Context);

  tilefit::LowerToNVVMOptions Options;
  Options.cubinChip = std::string(Argv[2]);
  Options.cubinFeatures = std::string("+ptx88");
  Options.cubinFormat = std::string("isa");
  auto PM = mlir::PassManager::on<mlir::ModuleOp>(&Context);
  // The one call: it replaces mlir::gpu::buildLowerToNVVMPassPipeline.
  tilefit::addLowerToNVVM(PM, Options);
  if (!Module || mlir::failed(PM.run(*Module)))
    return 1;

  for (auto Binary : Module->getOps<mlir::gpu::BinaryOp>())
    for (auto Object : Binary.getObjects().getAsRange<mlir::gpu::ObjectAttr>())
      llvm::outs() << Object.getObject().getValue().rtrim('\0');
}
