//===- Arms.cpp - A branch around each piece of an arm --------------------===//

#include "Drain/Arms.h"
#include "Dialects.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

bool dialects::canRepeat(const FunctionModel &Model, const OpenBranch &B) {
  Operation *Branch = Model.getExit(B.Head), *Jump = Model.getExit(B.Last);
  if (isOneOf(Branch, {"scf.if"}))
    return Branch->getRegion(1).empty();
  if (!isOneOf(Branch, {"cf.cond_br", "llvm.cond_br"}) ||
      !isOneOf(Jump, {"cf.br", "llvm.br"}))
    return false;
  unsigned Skip = Branch->getSuccessor(1) == Jump->getSuccessor(0);
  return llvm::equal(getSegment(Branch, 1 + Skip), Jump->getOperands());
}

/// A jump in the dialect of \p Branch.
static Operation *createJump(DrainBuilder &Builder, OperationName Branch,
                             Block *To, ValueRange Values = {}) {
  return Builder.OpBuilder::create(
      Builder.getLoc(),
      Builder.getStringAttr(Branch.getDialectNamespace() + ".br"), Values, {},
      {}, To);
}

void ArmWriter::open(const DrainPlan &Plan,
                     MutableArrayRef<SmallVector<Operation *, 1>> Code) {
  for (const DrainStep &Step : Plan.Before)
    for (auto [Index, B] : llvm::enumerate(All.Branches)) {
      if (Step.First + 1 != Model.Drain.Blocks[B.Head].End)
        continue;
      Operation *Branch = Code[Step.First].pop_back_val();
      Block *Body = Model.getBlock(B.Head + 1);
      bool IsStructured = Branch->getNumRegions();
      Originals.try_emplace(
          Index + 1,
          Original{Branch->getName(), Branch->getLoc(), Branch->getOperand(0),
                   IsStructured || Branch->getSuccessor(0) == Body});
      if (IsStructured) {
        Code[Model.Drain.Blocks[B.Last].End - 1].pop_back_val()->erase();
        Branch->getBlock()->getOperations().splice(Branch->getIterator(),
                                                   Body->getOperations());
      } else {
        DrainBuilder Builder(Branch->getLoc(), Branch);
        Code[Step.First].push_back(
            createJump(Builder, Branch->getName(), Body));
      }
      Branch->erase();
    }
}

namespace {

/// The values of some blocks that are read elsewhere.
class Results {
public:
  explicit Results(ArrayRef<Block *> All) : Blocks(llvm::from_range, All) {
    auto Add = [&](Value V) {
      if (llvm::any_of(V.getUses(), [&](OpOperand &U) { return isOutside(U); }))
        Values.push_back(V);
    };
    for (Block *B : All) {
      llvm::for_each(B->getArguments(), Add);
      for (Operation &Op : *B)
        llvm::for_each(Op.getResults(), Add);
    }
  }

  SmallVector<Value> createPlaceholders(DrainBuilder &Builder) const {
    return llvm::map_to_vector(Values, [&](Value V) {
      return Builder.createPlaceholder(V.getType());
    });
  }
  void replaceWith(ValueRange New) const {
    for (auto [From, To] : llvm::zip_equal(Values, New))
      Value(From).replaceUsesWithIf(To,
                                    [&](OpOperand &U) { return isOutside(U); });
  }

  SmallVector<Value> Values;

private:
  bool isOutside(OpOperand &Use) const {
    Operation *Op = Use.getOwner();
    while (Op && !Blocks.contains(Op->getBlock()))
      Op = Op->getParentOp();
    return !Op;
  }

  llvm::SmallPtrSet<Block *, 4> Blocks;
};

} // namespace

/// Puts the ops from \p First up to \p Next in an `scf.if`, where First stood.
static void wrapInRegion(DrainBuilder &Builder, OperationName Name,
                         Value Condition, Operation *First, Operation *Next) {
  OperationState State(Builder.getLoc(), Name);
  State.addOperands(Condition);
  Block *Then = &State.addRegion()->emplaceBlock();
  Region *Else = State.addRegion();
  Then->getOperations().splice(Then->end(), Next->getBlock()->getOperations(),
                               First->getIterator(), Next->getIterator());
  Results Carried(Then);
  State.addTypes(ValueRange(Carried.Values).getTypes());

  auto Yield = [&](ValueRange Values) {
    Builder.OpBuilder::create(Builder.getLoc(),
                              Builder.getStringAttr("scf.yield"), Values);
  };
  if (!Carried.Values.empty()) {
    Builder.setInsertionPointToEnd(&Else->emplaceBlock());
    Yield(Carried.createPlaceholders(Builder));
  }
  Builder.setInsertionPoint(Next);
  Carried.replaceWith(Builder.OpBuilder::create(State)->getResults());
  Builder.setInsertionPointToEnd(Then);
  Yield(Carried.Values);
}

/// Makes the ops from \p First up to \p Next blocks that a branch may skip.
static void wrapInBlocks(DrainBuilder &Builder, OperationName Name,
                         Value Condition, bool IsThen, Operation *First,
                         Operation *Next) {
  Block *Head = First->getBlock(), *Body = Head->splitBlock(First);
  Block *Last = Next->getBlock(), *Join = Last->splitBlock(Next);
  Builder.setInsertionPointToEnd(Last);
  Operation *Jump = createJump(Builder, Name, Join);
  llvm::SmallSetVector<Block *, 4> Blocks;
  Blocks.insert(Body);
  for (size_t At = 0; At != Blocks.size(); ++At)
    if (Blocks[At] != Last)
      Blocks.insert_range(Blocks[At]->getSuccessors());

  Results Carried(Blocks.getArrayRef());
  for (Value V : Carried.Values)
    Join->addArgument(V.getType(), V.getLoc());
  Carried.replaceWith(Join->getArguments());
  Jump->setOperands(Carried.Values);

  Builder.setInsertionPointToEnd(Head);
  OperationState State(Builder.getLoc(), Name);
  State.addOperands(Condition);
  State.addOperands(Carried.createPlaceholders(Builder));
  State.addSuccessors(IsThen ? Body : Join);
  State.addSuccessors(IsThen ? Join : Body);
  int32_t Count = int32_t(Carried.Values.size());
  State.addAttribute("operandSegmentSizes",
                     Builder.getDenseI32ArrayAttr(
                         {1, IsThen ? 0 : Count, IsThen ? Count : 0}));
  Builder.OpBuilder::create(State);
}

void ArmWriter::close(const DrainPlan &Plan,
                      MutableArrayRef<Operation *> Starts) {
  // All conditions are read before any branch hands one on. Arithmetic may have
  // risen above a guard that vouched for a condition, so each is frozen.
  std::vector<ArmPiece> Pieces = All.findPieces(Plan);
  llvm::erase_if(Pieces, [&](const ArmPiece &P) {
    return Starts[P.Begin] == Starts[P.End];
  });
  SmallVector<Operation *> Freezes(Pieces.size());
  for (auto [Piece, Freeze] : llvm::zip(Pieces, Freezes)) {
    const Original &Old = Originals.at(Piece.Arm);
    Operation *First = Starts[Piece.Begin];
    Freeze = DrainBuilder(Old.Loc, First)
                 .createFreeze(Old.Condition)
                 .getDefiningOp();
    llvm::replace(Starts, First, Freeze);
  }
  for (auto [Piece, Freeze] : llvm::zip(Pieces, Freezes)) {
    const Original &Old = Originals.at(Piece.Arm);
    DrainBuilder Builder(Old.Loc, Freeze);
    Operation *First = Freeze->getNextNode(), *Next = Starts[Piece.End];
    if (Old.Name.getDialectNamespace() == "scf")
      wrapInRegion(Builder, Old.Name, Freeze->getResult(0), First, Next);
    else
      wrapInBlocks(Builder, Old.Name, Freeze->getResult(0), Old.IsThen, First,
                   Next);
  }
}
