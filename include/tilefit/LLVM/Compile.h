//===- Compile.h - From LLVM IR to PTX, with all of tilefit -----*- C++ -*-===//

#ifndef TILEFIT_LLVM_COMPILE_H
#define TILEFIT_LLVM_COMPILE_H

#include "tilefit/Driver/Diagnostic.h"
#include "llvm/Support/Error.h"
#include <map>

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace tilefit {

struct CompiledPTX {
  std::string Text;
  /// The dynamic shared memory that launches must pass, for each kernel that
  /// asks for a size. The others keep their launch.
  std::map<std::string, uint64_t> LaunchSizes;
  /// Those of the search on the PTX. The passes on the IR give remarks.
  std::vector<Diagnostic> Diagnostics;
};

/// Runs Localize and Drain on the optimised module \p M, then the backend of
/// \p Machine, and then the whole search on its PTX. It takes the \p Options of
/// `tilefit opt`, such as "--dynamic-smem=0", and finds ptxas as that does.
llvm::Expected<CompiledPTX>
compileToPTX(llvm::Module &M, llvm::TargetMachine &Machine,
             llvm::ArrayRef<std::string> Options = {});

} // namespace tilefit

#endif // TILEFIT_LLVM_COMPILE_H
