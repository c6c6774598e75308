//===- Warpgroups.cpp - Which warpgroups reach a block --------------------===//

#include "Warpgroups.h"
#include "Core/Analysis/ThreadValues.h"
#include "Core/Target/Check.h"
#include "Localize/IRValueBuilder.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace tilefit;

/// Where a branch or a switch goes if its condition is \p Choice.
static BasicBlock *getSuccessor(Instruction &Exit, uint64_t Choice) {
  auto *Switch = dyn_cast<SwitchInst>(&Exit);
  if (!Switch)
    return Exit.getSuccessor(Choice == 0);
  for (auto Case : Switch->cases())
    if (Case.getCaseValue()->equalsInt(Choice))
      return Case.getCaseSuccessor();
  return Switch->getDefaultDest();
}

DenseMap<const BasicBlock *, uint8_t> tilefit::findWarpgroups(Function &F) {
  ValueGraph Graph;
  IRValueBuilder Builder(F, Graph);
  DenseMap<const BasicBlock *, ValueId> Conditions;
  for (const BasicBlock &Block : F)
    if (const Instruction *Exit = Block.getTerminator();
        isa<BranchInst, SwitchInst>(Exit) && Exit->getNumSuccessors() > 1 &&
        Exit->getOperand(0)->getType()->getIntegerBitWidth() <= 64)
      Conditions[&Block] = Builder.get(Exit->getOperand(0));

  DenseMap<const BasicBlock *, uint8_t> Masks;
  for (unsigned Group : seq(MaxWarpgroups)) {
    ThreadValues Values(Graph, Group);
    for (SmallVector<BasicBlock *> Work = {&F.getEntryBlock()};
         !Work.empty();) {
      BasicBlock *Block = Work.pop_back_val();
      if (Masks[Block] >> Group & 1)
        continue;
      Masks[Block] |= 1 << Group;
      if (std::optional<uint64_t> Choice =
              Values.getCommon(Conditions.lookup_or(Block, NoValue)))
        Work.push_back(getSuccessor(*Block->getTerminator(), *Choice));
      else
        append_range(Work, successors(Block));
    }
  }
  return Masks;
}
