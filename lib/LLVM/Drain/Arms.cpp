//===- Arms.cpp - A branch around each piece of an arm --------------------===//

#include "Drain/Arms.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace tilefit;

void ArmWriter::open(const DrainPlan &Plan, StepCode &Code) {
  for (const DrainStep &Step : Plan.Before)
    for (auto [Index, B] : enumerate(All.Branches)) {
      if (Step.First + 1 != Model.Drain.Blocks[B.Head].End)
        continue;
      Instruction *&Slot = Code.Ops[Step.First].back();
      Instruction *Branch = Slot;
      BasicBlock *Join = Model.Blocks[B.Join];
      Join->removePredecessor(Branch->getParent(), /*KeepOneInputPHIs=*/true);
      Slot =
          BranchInst::Create(Model.Blocks[B.Head + 1], Branch->getIterator());
      Slot->setDebugLoc(Branch->getDebugLoc());
      Originals[Index + 1] = {unique_value(Branch),
                              Branch->getSuccessor(1) == Join};
      Branch->removeFromParent();
      // A branch in no block must be no block's predecessor.
      for (unsigned Way : {0, 1})
        Branch->setSuccessor(Way, nullptr);
    }
}

void ArmWriter::close(const DrainPlan &Plan,
                      MutableArrayRef<Instruction *> Starts) {
  for (const ArmPiece &Piece : All.findPieces(Plan)) {
    Instruction *First = Starts[Piece.Begin], *Next = Starts[Piece.End];
    if (First == Next)
      continue;
    BasicBlock *Head = First->getParent();
    BasicBlock *Body = Head->splitBasicBlock(First, "piece");
    BasicBlock *Join = Next->getParent()->splitBasicBlock(Next, "joined");
    Head->getTerminator()->eraseFromParent();

    const auto &[Old, Skip] = Originals.find(Piece.Arm)->second;
    auto *Branch = cast<BranchInst>(cast<Instruction>(*Old).clone());
    // Arithmetic may have risen above a guard that vouched for the condition.
    auto *Condition = new FreezeInst(Branch->getCondition(), "", Head);
    Condition->setDebugLoc(Branch->getDebugLoc());
    Branch->setCondition(Condition);
    Branch->setSuccessor(Skip, Join);
    Branch->setSuccessor(1 - Skip, Body);
    Branch->setMetadata(LLVMContext::MD_loop, nullptr);
    Branch->insertInto(Head, Head->end());
    replace(Starts, First, static_cast<Instruction *>(Condition));
    Written.emplace_back(Branch, Join);
  }
}

void ArmWriter::addPhis() {
  Originals.clear();
  for (auto [Branch, Join] : Written) {
    BasicBlock *Head = Branch->getParent();
    SmallSetVector<BasicBlock *, 4> Blocks;
    Blocks.insert(Branch->getSuccessor(Branch->getSuccessor(0) == Join));
    for (size_t At = 0; At != Blocks.size(); ++At)
      for (BasicBlock *Successor : successors(Blocks[At]))
        if (Successor != Join)
          Blocks.insert(Successor);

    auto IsOutside = [&](const Use &U) {
      return !Blocks.contains(cast<Instruction>(U.getUser())->getParent());
    };
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB) {
        if (none_of(I.uses(), IsOutside))
          continue;
        auto *Phi = PHINode::Create(I.getType(), 2, "", Join->begin());
        I.replaceUsesWithIf(Phi, IsOutside);
        for (BasicBlock *From : predecessors(Join))
          Phi->addIncoming(From == Head ? PoisonValue::get(I.getType())
                                        : static_cast<Value *>(&I),
                           From);
      }
  }
}
