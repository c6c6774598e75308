//===- tilefit-mlir-opt.cpp - mlir-opt, with tilefit's passes as flags ----===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "tilefit/MLIR/Passes.h"

int main(int Argc, char **Argv) {
  mlir::registerAllPasses();
  tilefit::registerMLIRPasses();
  mlir::DialectRegistry Registry;
  mlir::registerAllDialects(Registry);
  mlir::registerAllExtensions(Registry);
  mlir::registerAllGPUToLLVMIRTranslations(Registry);
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      Argc, Argv, "MLIR's optimiser, with tilefit's passes\n", Registry));
}
