//===- tilec.cpp - A compiler that embeds tilefit -------------------------===//
//
//   tilec kernel.mlir sm_120a 1024 > kernel.ptx
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "tilefit/MLIR/Passes.h"
#include "llvm/ADT/StringExtras.h"

int main(int Argc, char **Argv) {
  int64_t DynamicShared = -1;
  if (Argc < 3 || Argc > 4 ||
      (Argc == 4 && !llvm::to_integer(Argv[3], DynamicShared))) {
    llvm::errs() << "usage: tilec FILE.mlir CHIP [DYNAMIC-SHARED-BYTES]\n";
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
  // A compiler that states its launch allows parking.
  Options.DynamicShared = DynamicShared;
  auto PM = mlir::PassManager::on<mlir::ModuleOp>(&Context);
  // The one call: it replaces mlir::gpu::buildLowerToNVVMPassPipeline.
  tilefit::addLowerToNVVM(PM, Options);
  if (!Module || mlir::failed(PM.run(*Module)))
    return 1;

  for (auto Binary : Module->getOps<mlir::gpu::BinaryOp>()) {
    for (const auto &[Kernel, Bytes] : tilefit::getLaunchSizes(Binary))
      llvm::errs() << "launch " << Kernel << " with " << Bytes << " bytes\n";
    for (auto Object : Binary.getObjects().getAsRange<mlir::gpu::ObjectAttr>())
      llvm::outs() << Object.getObject().getValue().rtrim('\0');
  }
}
