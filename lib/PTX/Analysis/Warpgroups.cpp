//===- Warpgroups.cpp - Which warpgroups may run a statement --------------===//

#include "Warpgroups.h"
#include "ControlFlow.h"
#include "Core/Analysis/ThreadValues.h"
#include "Core/Target/Check.h"
#include "ValueBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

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
    ThreadValues Values(Graph, Group);
    std::vector<bool> Seen(Flow.Blocks.size());
    for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
      unsigned Index = Work.pop_back_val();
      if (Seen[Index])
        continue;
      Seen[Index] = true;
      const BasicBlock &Block = Flow.Blocks[Index];
      std::optional<uint64_t> Runs;
      for (unsigned I : seq(Block.Begin, Block.End)) {
        Runs = Values.getCommon(Guards[I]);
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
