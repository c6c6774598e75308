//===- IRAddresses.h - Describing LLVM IR to the solver ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_IRADDRESSES_H
#define TILEFIT_LIB_LLVM_LOCALIZE_IRADDRESSES_H

#include "Core/Locality/AddressProgram.h"
#include "IRValueBuilder.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tilefit {

/// A module as the solver sees it. An Origin is as in IRValueBuilder.
struct IRAddresses {
  AddressProgram Program;
  /// For each of the program's functions, its definition and its builder. A
  /// client may ask for more nodes until the analysis begins.
  std::vector<llvm::Function *> Functions;
  std::vector<std::unique_ptr<IRValueBuilder>> Builders;

  explicit IRAddresses(llvm::Module &M);
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_IRADDRESSES_H
