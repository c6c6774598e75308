//===- CallGraph.h - Which functions are compiled together ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_CALLGRAPH_H
#define TILEFIT_LIB_PIPELINE_CALLGRAPH_H

#include "PTX/IR/Module.h"

namespace tilefit {

/// Function definitions that are judged together. ptxas may inline a function,
/// which then spills as a part of its callers, so a scope holds those too.
using Scope = llvm::SmallVector<const ptx::Function *, 1>;

/// Nodes are indices of Module::Functions, and one more, through which each
/// indirect call leads to every device function.
class CallGraph {
public:
  explicit CallGraph(const ptx::Module &M);

  unsigned size() const { return Callers.size(); }
  llvm::ArrayRef<unsigned> getCallers(unsigned Node) const {
    return Callers[Node];
  }
  /// \p Roots, and then all that may call them.
  llvm::SmallVector<unsigned> withCallers(llvm::ArrayRef<unsigned> Roots) const;
  /// The definitions among \p Nodes.
  Scope getScope(llvm::ArrayRef<unsigned> Nodes) const;

private:
  const ptx::Module &M;
  std::vector<llvm::SmallVector<unsigned, 1>> Callers;
};

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_CALLGRAPH_H
