//===- Reorder.cpp - Put a drain into its planned order -------------------===//
//
// A run is a chain of blocks: the one where it starts, and the join of each
// step of control flow. Such a step is the branch that ends one of these, the
// blocks after that branch, and the phis of the next. So the run is taken out
// of the chain, phis apart, and the chain is filled again in the new order:
// after a branch, filling goes on in that branch's join.
//
//===----------------------------------------------------------------------===//

#include "Drain/Reorder.h"
#include "Drain/TensorLoads.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace tilefit;

namespace {

class Reorderer {
public:
  Reorderer(const FunctionModel &Model, const StepCode &Code,
            const DrainPlan &Plan)
      : Model(Model), Code(Code), Plan(Plan),
        Builder(Model.Blocks.front()->getContext()) {}

  std::vector<Placed> run(SmallVectorImpl<Instruction *> &Starts);

private:
  InstructionList getCode(const DrainStep &Step) const;
  SmallVector<BasicBlock *> getJoins(ArrayRef<DrainStep> Steps) const;
  void noteEdges(Instruction &Terminator);
  void takeRecords(Instruction &From, const Instruction *Previous);
  void takeOut(ArrayRef<BasicBlock *> Chain);
  void enter(BasicBlock *BB);
  void placeRecords(Instruction &Before);
  void place(Instruction *I, Effect Effects);
  void emit(const DrainStep &Step);

  const FunctionModel &Model;
  const StepCode &Code;
  const DrainPlan &Plan;
  IRBuilder<> Builder;

  /// The instructions of the run that are not back in place yet.
  SmallPtrSet<Value *, 32> Pending;
  /// The instruction that follows the run.
  Instruction *Tail = nullptr;

  /// A phi's input, and the branch that it comes through.
  struct Edge {
    PHINode *Phi;
    unsigned Index;
    Instruction *Branch;
  };
  SmallVector<Edge> Edges;

  /// The run's debug records, each with the instruction that it followed. They
  /// keep their own order, since it is that of the assignments in the source.
  SmallVector<std::pair<DbgRecord *, const Instruction *>> Records;
  unsigned NextRecord = 0;

  unsigned Round = 0;
  std::vector<Placed> Order;
};

} // namespace

InstructionList Reorderer::getCode(const DrainStep &Step) const {
  if (Step.What == DrainStep::Kind::Chunk)
    return Code.Chunks.at({Step.First, Step.Chunk.FirstRegister});
  InstructionList List;
  if (Step.What == DrainStep::Kind::Ops)
    for (unsigned Op : Model.getOuterOps(Step))
      append_range(List, Code.Ops[Op]);
  return List;
}

SmallVector<BasicBlock *> Reorderer::getJoins(ArrayRef<DrainStep> Steps) const {
  SmallVector<BasicBlock *> Joins;
  for (const DrainStep &Step : Steps)
    if (Step.Join != DrainStep::NoBlock)
      Joins.push_back(Model.Blocks[Step.Join]);
  return Joins;
}

void Reorderer::noteEdges(Instruction &Terminator) {
  for (BasicBlock *Successor : successors(&Terminator))
    for (PHINode &Phi : Successor->phis())
      for (auto [Index, From] : enumerate(Phi.blocks()))
        if (From == Terminator.getParent())
          Edges.push_back({&Phi, static_cast<unsigned>(Index), &Terminator});
}

void Reorderer::takeRecords(Instruction &From, const Instruction *Previous) {
  for (DbgRecord &Record : make_early_inc_range(From.getDbgRecordRange())) {
    Record.removeFromParent();
    Records.emplace_back(&Record, Previous);
  }
}

void Reorderer::takeOut(ArrayRef<BasicBlock *> Chain) {
  SmallVector<Instruction *> Taken;
  for (BasicBlock *BB : Chain) {
    noteEdges(*BB->getTerminator());
    Tail = &*BB->getFirstNonPHIIt();
    for (Instruction &I : make_range(BB->getFirstNonPHIIt(), BB->end())) {
      if (!Pending.contains(&I))
        continue;
      takeRecords(I, Taken.empty() ? nullptr : Taken.back());
      Taken.push_back(&I);
      Tail = I.getNextNode();
    }
  }
  takeRecords(*Tail, Taken.back());
  for (Instruction *I : Taken)
    I->removeFromParent();
}

void Reorderer::enter(BasicBlock *BB) {
  Builder.SetInsertPoint(BB, Tail->getParent() == BB ? Tail->getIterator()
                                                     : BB->end());
}

void Reorderer::placeRecords(Instruction &Before) {
  auto IsPending = [&](const Value *V) { return Pending.contains(V); };
  for (; NextRecord < Records.size(); ++NextRecord) {
    auto [Record, Previous] = Records[NextRecord];
    const auto *Variable = dyn_cast<DbgVariableRecord>(Record);
    if (IsPending(Previous) ||
        (Variable && any_of(Variable->location_ops(), IsPending)))
      return;
    Before.getParent()->insertDbgRecordBefore(Record, Before.getIterator());
  }
}

void Reorderer::place(Instruction *I, Effect Effects) {
  if (!I->getParent())
    I->insertInto(Builder.GetInsertBlock(), Builder.GetInsertPoint());
  if (!isa<PHINode>(I))
    placeRecords(*I);
  Pending.erase(I);
  Order.push_back({I, Effects, Round});
}

void Reorderer::emit(const DrainStep &Step) {
  // A new instruction belongs to the source line of what it follows.
  Builder.SetCurrentDebugLocation(
      (Order.empty() ? Tail : Order.back().Inst)->getDebugLoc());
  if (Step.What == DrainStep::Kind::Wait)
    return place(createWait(Builder, Model.LoadsThroughAsm),
                 Effect::TensorWait);
  if (Step.What == DrainStep::Kind::Fence) {
    ++Round;
    return place(Builder.CreateIntrinsic(Intrinsic::nvvm_pm_event_mask,
                                         {Builder.getInt16(0)}),
                 Effect::Sequenced);
  }

  Effect Effects = Model.Drain.Ops[Step.First].Effects;
  Round += hasAny(Effects, Effect::TensorRead);
  for (Instruction *I : getCode(Step)) {
    place(I, Effects);
    if (I->isTerminator())
      enter(Model.Blocks[Step.Join]);
  }
}

std::vector<Placed> Reorderer::run(SmallVectorImpl<Instruction *> &Starts) {
  // Only Before has the waits that are dropped, and only After the chunks.
  BasicBlock *Head = nullptr;
  SmallVector<BasicBlock *> Chain = getJoins(Plan.Before);
  SmallPtrSet<BasicBlock *, 8> Joins(from_range, Chain);
  for (const DrainStep &Step : concat<const DrainStep>(Plan.Before, Plan.After))
    for (Instruction *I : getCode(Step)) {
      Pending.insert(I);
      if (!Joins.contains(I->getParent()))
        Head = I->getParent();
    }
  // The run was nothing but wiring.
  if (!Head)
    return {};
  Chain.insert(Chain.begin(), Head);
  takeOut(Chain);

  if (SmallVector<BasicBlock *> New = getJoins(Plan.After);
      !New.empty() && New.back() != Chain.back())
    New.back()->splice(New.back()->end(), Chain.back(), Tail->getIterator(),
                       Chain.back()->end());
  enter(Head);
  for (auto [At, Step] : enumerate(Plan.After)) {
    size_t First = Order.size();
    emit(Step);
    if (First != Order.size())
      Starts.resize(At + 1, Order[First].Inst);
  }
  Starts.resize(Plan.After.size() + 1, Tail);
  for (const Edge &E : Edges)
    E.Phi->setIncomingBlock(E.Index, E.Branch->getParent());

  SmallVector<Value *> Dropped(Pending.begin(), Pending.end());
  Pending.clear();
  placeRecords(*Tail);
  for (Value *Wait : Dropped)
    Wait->deleteValue();

  // Pure code may have risen above a guard that vouched for its operands.
  for (const Placed &P : Order)
    if (P.Effects == Effect::None && isa<CallInst>(P.Inst))
      P.Inst->dropUBImplyingAttrsAndMetadata();
  return std::move(Order);
}

std::vector<Placed> tilefit::reorder(const FunctionModel &Model,
                                     const StepCode &Code,
                                     const DrainPlan &Plan,
                                     SmallVectorImpl<Instruction *> &Starts) {
  return Reorderer(Model, Code, Plan).run(Starts);
}
