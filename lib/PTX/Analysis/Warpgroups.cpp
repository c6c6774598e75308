//===- Warpgroups.cpp - Which warpgroups may run a statement --------------===//
//
// A kernel picks a warpgroup's role by a few integer operations on %tid.x.
// Folding them for the first thread of each warpgroup decides those branches;
// any other may go both ways.
//
//===----------------------------------------------------------------------===//

#include "Warpgroups.h"
#include "ControlFlow.h"
#include "Core/Target/Check.h"
#include "ValueBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

using Value = std::optional<uint64_t>;

/// What each node is in \p Thread, which is the lane 0 of its warp.
static std::vector<Value> foldForThread(const ValueGraph &Graph,
                                        unsigned Thread) {
  // Only a phi comes before its operands, and no phi folds.
  std::vector<Value> Values(Graph.size());
  for (ValueId V : seq(Graph.size())) {
    const ValueNode &N = Graph[V];
    SmallVector<uint64_t, 3> Inputs;
    for (ValueId Input : N.Operands)
      if (Value Known = Values[Input])
        Inputs.push_back(*Known);
    if (Inputs.size() != N.Operands.size())
      continue;
    if (N.Op == ValueOp::ThreadId && N.Imm == 0)
      Values[V] = Thread;
    else if (N.Op == ValueOp::Shuffle && N.Imm == 0)
      Values[V] = Inputs[0];
    else
      Values[V] = Graph.fold(V, Inputs);
  }
  return Values;
}

std::vector<uint8_t> ptx::findWarpgroups(const Module &M, const Function &F) {
  ValueGraph Graph;
  ValueBuilder Builder(M, F, Graph);
  std::vector<ValueId> Guards;
  Guards.reserve(F.Body.size());
  for (const Statement &S : F.Body)
    Guards.push_back(S.Guard ? Builder.getOperand(S, *S.Guard, 1) : NoValue);

  const ControlFlow &Flow = Builder.getControlFlow();
  std::vector<uint8_t> Masks(F.Body.size(), Flow.IsComplete ? 0 : UINT8_MAX);
  for (unsigned Group : seq(MaxWarpgroups)) {
    std::vector<Value> Values = foldForThread(Graph, Group * WarpgroupSize);
    std::vector<bool> Seen(Flow.Blocks.size());
    for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
      unsigned Index = Work.pop_back_val();
      if (Seen[Index])
        continue;
      Seen[Index] = true;
      const BasicBlock &Block = Flow.Blocks[Index];
      Value Runs;
      for (unsigned I : seq(Block.Begin, Block.End)) {
        Runs = Guards[I] == NoValue ? std::nullopt : Values[Guards[I]];
        Masks[I] |= (Runs != 0U) << Group;
      }
      // A guarded terminator lists the next block first.
      ArrayRef<unsigned> Succs = Block.Succs;
      if (Runs && Succs.size() > 1 && isTerminator(F.Body[Block.End - 1]) &&
          !F.Body[Block.End - 1].is("brx"))
        Succs = *Runs ? Succs.drop_front() : Succs.take_front();
      append_range(Work, Succs);
    }
  }
  return Masks;
}
