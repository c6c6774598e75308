//===- CallGraph.cpp - Which functions are compiled together --------------===//

#include "CallGraph.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilefit;

CallGraph::CallGraph(const ptx::Module &M)
    : M(M), Callers(M.Functions.size() + 1) {
  unsigned Indirect = M.Functions.size();
  for (auto [Index, F] : enumerate(M.Functions))
    for (const ptx::Statement &S : F.Body)
      if (const ptx::Operand *Callee = S.is("call") ? getCallee(S) : nullptr) {
        bool IsDirect = Callee->Sym->What == ptx::Symbol::Kind::Function;
        Callers[IsDirect ? Callee->Sym->Index : Indirect].push_back(Index);
      }
  if (!Callers[Indirect].empty())
    for (auto [Index, F] : enumerate(M.Functions))
      if (!F.IsKernel)
        Callers[Index].push_back(Indirect);
}

SmallVector<unsigned> CallGraph::withCallers(ArrayRef<unsigned> Roots) const {
  SmallSetVector<unsigned, 4> Nodes(Roots.begin(), Roots.end());
  for (size_t At = 0; At != Nodes.size(); ++At)
    Nodes.insert_range(Callers[Nodes[At]]);
  return Nodes.takeVector();
}

Scope CallGraph::getScope(ArrayRef<unsigned> Nodes) const {
  Scope Functions;
  for (unsigned Node : Nodes)
    if (Node < M.Functions.size() && M.Functions[Node].HasBody)
      Functions.push_back(&M.Functions[Node]);
  return Functions;
}
