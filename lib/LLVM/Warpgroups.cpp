//===- Warpgroups.cpp - Which warpgroups reach a block --------------------===//

#include "Warpgroups.h"
#include "Common/Signatures.h"
#include "Core/Target/Check.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// The integers that follow from %tid.x, for the lane 0 of some warp.
class ThreadValues {
public:
  explicit ThreadValues(unsigned Thread) : Thread(Thread) {}

  Constant *get(Value *V) const {
    return isa<ConstantInt>(V) ? cast<Constant>(V) : Known.lookup(V);
  }
  void add(Instruction &I) {
    if (I.getType()->isIntegerTy())
      if (auto *Folded = dyn_cast_if_present<ConstantInt>(fold(I)))
        Known[&I] = Folded;
  }

private:
  Constant *fold(Instruction &I) const;

  unsigned Thread;
  DenseMap<const Value *, Constant *> Known;
};

} // namespace

Constant *ThreadValues::fold(Instruction &I) const {
  const auto *Call = dyn_cast<CallBase>(&I);
  Intrinsic::ID ID = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
  if (ID == Intrinsic::nvvm_read_ptx_sreg_tid_x)
    return ConstantInt::get(I.getType(), Thread);
  if (ID == Intrinsic::nvvm_shfl_sync_idx_i32 &&
      !common::hasUnknownSignature(*Call)) {
    Constant *Lane = get(I.getOperand(2));
    return Lane && Lane->isNullValue() ? get(I.getOperand(1)) : nullptr;
  }
  if (!isa<BinaryOperator, CastInst, ICmpInst, SelectInst>(I))
    return nullptr;
  SmallVector<Constant *, 3> Operands;
  for (Value *Operand : I.operands())
    Operands.push_back(get(Operand));
  return is_contained(Operands, nullptr)
             ? nullptr
             : ConstantFoldInstOperands(&I, Operands, I.getDataLayout());
}

DenseMap<const BasicBlock *, uint8_t> tilefit::findWarpgroups(Function &F) {
  DenseMap<const BasicBlock *, uint8_t> Masks;
  for (unsigned Group : seq(MaxWarpgroups)) {
    ThreadValues Values(Group * WarpgroupSize);
    // A block is reached only after those that dominate it.
    for (SmallVector<BasicBlock *> Work = {&F.getEntryBlock()};
         !Work.empty();) {
      BasicBlock *Block = Work.pop_back_val();
      if (Masks[Block] >> Group & 1)
        continue;
      Masks[Block] |= 1 << Group;
      for (Instruction &I : *Block)
        Values.add(I);
      Instruction *Exit = Block->getTerminator();
      auto *Choice =
          Exit->getNumSuccessors() > 1
              ? cast_if_present<ConstantInt>(Values.get(Exit->getOperand(0)))
              : nullptr;
      if (auto *Switch = dyn_cast<SwitchInst>(Exit); Switch && Choice)
        Work.push_back(Switch->findCaseValue(Choice)->getCaseSuccessor());
      else if (isa<BranchInst>(Exit) && Choice)
        Work.push_back(Exit->getSuccessor(Choice->isZero()));
      else
        append_range(Work, successors(Block));
    }
  }
  return Masks;
}
