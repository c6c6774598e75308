//===- Pipeline.h - The pipeline tilefit, judged by ptxas -------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_PIPELINE_H
#define TILEFIT_LIB_LLVM_PIPELINE_H

#include "Core/Locality/Locality.h"
#include "Core/Schedule/DrainPlanner.h"
#include <memory>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tilefit {

/// How a module will become a cubin. The defaults are llc's and ptxas's.
struct BackendOptions {
  /// Empty for the one that the module's functions name.
  std::string Chip, Features;
  unsigned OptLevel = 2;
  /// As under clang, one flag `contract` means that all may be contracted.
  bool ContractsAllOrNone = false;
  /// If set, it replaces all of the above.
  llvm::TargetMachine *Machine = nullptr;
  std::vector<std::string> PtxasFlags;
};

struct PipelineOptions {
  bool Localize = true, Drain = true;
  LocalizeOptions ForLocalize;
  DrainOptions ForDrains;
  /// The program that judges each rewrite. Without one, the model does.
  std::string Ptxas;
  BackendOptions Backend;
};

/// Runs Localize and Drain. Says whether \p M changed.
bool runPipeline(llvm::Module &M, const PipelineOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_PIPELINE_H
