//===- Splitter.cpp - Cut a drain into pieces, and order them -------------===//
//
// An op is dissolved if the model sees it as parts and a plan may move one of
// them, or one of its operands. Each part is made where the whole stood, and
// gathers just the lanes that the planner was told it reads. Only then does
// anything move.
//
//===----------------------------------------------------------------------===//

#include "Drain/Splitter.h"
#include "Dialects.h"
#include "Drain/Arms.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Alignment.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

namespace {

class Splitter : OpBuilder::Listener {
public:
  Splitter(const FunctionModel &Model, ArrayRef<DrainPlan> Plans);

  void split(const llvm::DenseSet<unsigned> &Held);
  void reorder(const BranchPlans &All, const DrainPlan &Plan);

private:
  using Code = SmallVector<Operation *, 1>;

  void notifyOperationInserted(Operation *Op, OpBuilder::InsertPoint) override {
    if (Current)
      Current->push_back(Op);
  }
  void emitInto(Code &List, Operation *Before);
  void flatten(MutableArrayRef<Lane> Lanes);
  Value read(Lane L, Type T);
  Value sliceConstant(ArrayRef<Lane> Lanes, VectorType T);
  Value gatherLanes(MutableArrayRef<Lane> Lanes, Type Element);
  Value gather(Value V, unsigned Slice = 0, unsigned Count = 1);
  Value gatherIfDissolved(Value V);
  void dissolve(Value Whole, unsigned Begin, Value Piece);
  Operation *addPiece(Operation *Whole, ValueRange Operands, unsigned Begin,
                      unsigned Width);
  void makeSlice(Operation *Op, unsigned Slice);
  void makeChunks(unsigned Index);
  void visit(unsigned Index);
  ArrayRef<Operation *> getCode(const DrainStep &Step) const;

  const FunctionModel &Model;
  const Slicing &Slices;
  DrainBuilder Builder;

  /// What stands for each op, and for each chunk by its load and first
  /// register.
  std::vector<Code> OpCode;
  DenseMap<std::pair<unsigned, unsigned>, Code> ChunkCode;
  Code *Current = nullptr;

  slices::ChunkMap ChunksOf;
  /// What a plan may move, and what is to be erased.
  llvm::DenseSet<Operation *> Moving;
  llvm::SetVector<Operation *> Dissolved;
  /// The new home of each lane that a dissolved op computes.
  slices::LaneMap<Value> Homes;
};

} // namespace

Splitter::Splitter(const FunctionModel &Model, ArrayRef<DrainPlan> Plans)
    : Model(Model), Slices(Model.Slices),
      Builder(Model.Origins[Plans.front().FirstLoad].Op->getLoc(),
              Model.Origins[Plans.front().FirstLoad].Op->getContext()),
      OpCode(Model.Origins.size()), ChunksOf(slices::findChunks(Plans)) {
  Builder.setListener(this);
  for (const DrainPlan &Plan : Plans)
    for (const DrainStep &Step : Plan.Before) {
      Moving.insert(Model.Origins[Step.First].Op);
      // No edge keeps wiring inside a step in its order with what it names.
      for (unsigned Op : llvm::seq(Step.First, Step.Last + 1))
        if (Model.Origins[Op].How == Slicing::Kind::Wiring)
          Moving.insert(Model.Origins[Op].Op);
    }
}

void Splitter::emitInto(Code &List, Operation *Before) {
  Current = &List;
  Builder.setInsertionPoint(Before);
  Builder.setLoc(Before->getLoc());
}

/// Makes each of \p Lanes that lies in a vector of several dimensions a lane of
/// its row.
void Splitter::flatten(MutableArrayRef<Lane> Lanes) {
  DenseMap<std::pair<Value, unsigned>, Value> Rows;
  for (Lane &L : Lanes) {
    if (!L.Source || !hasLanes(L.Source.getType()))
      continue;
    ArrayRef<int64_t> Shape = cast<VectorType>(L.Source.getType()).getShape();
    if (Shape.size() == 1)
      continue;
    unsigned Columns = Shape.back();
    Value &Row = Rows[{L.Source, L.Index / Columns}];
    if (!Row)
      Row = Builder.createExtractRow(L.Source, L.Index / Columns);
    L = {Row, L.Index % Columns};
  }
}

/// The resolved lane \p L as a scalar of type \p T.
Value Splitter::read(Lane L, Type T) {
  if (!L.Source)
    return Builder.createPlaceholder(T);
  flatten(L);
  return hasLanes(L.Source.getType()) ? Builder.createExtract(L.Source, L.Index)
                                      : L.Source;
}

/// A new constant, if \p Lanes are all of one. Null otherwise.
Value Splitter::sliceConstant(ArrayRef<Lane> Lanes, VectorType T) {
  Value Source = Lanes.front().Source;
  Operation *Op = Source ? Source.getDefiningOp() : nullptr;
  if (!isOneOf(Op, {"arith.constant", "llvm.mlir.constant"}) ||
      llvm::any_of(Lanes, [&](Lane L) { return L.Source != Source; }))
    return nullptr;
  auto Elements = Op->getAttrOfType<DenseElementsAttr>("value");
  if (!Elements || Elements.getType() != Source.getType())
    return nullptr;
  Operation *Part = Builder.clone(*Op);
  Part->getResult(0).setType(T);
  Part->setAttr("value", DenseElementsAttr::get(
                             T, llvm::map_to_vector(Lanes, [&](Lane L) {
                               return Attribute(
                                   Elements.getValues<Attribute>()[L.Index]);
                             })));
  return Part->getResult(0);
}

/// The resolved \p Lanes as a vector of one dimension.
Value Splitter::gatherLanes(MutableArrayRef<Lane> Lanes, Type Element) {
  auto T = VectorType::get(int64_t(Lanes.size()), Element);
  if (Value Constant = sliceConstant(Lanes, T))
    return Constant;

  flatten(Lanes);
  Value Result;
  for (auto &[Source, Mask] : slices::getMasks<Value>(Lanes)) {
    Value Placed = Source;
    if (!hasLanes(Source.getType())) {
      if (llvm::count(Mask, 0) == 1) {
        Result =
            Builder.createInsert(Result ? Result : Builder.createPlaceholder(T),
                                 Source, llvm::find(Mask, 0) - Mask.begin());
        continue;
      }
      Placed = Builder.createInsert(Builder.createPlaceholder(T), Source, 0);
    }
    if (Placed.getType() != T || !slices::isInPlace(Mask))
      Placed = Builder.createShuffle(Placed, Placed, Mask);
    slices::makeBlend(Mask);
    Result = Result ? Builder.createShuffle(Result, Placed, Mask) : Placed;
  }
  return Result ? Result : Builder.createPlaceholder(T);
}

/// Slice \p Slice of \p Count of the vector \p V, or all of any other value.
Value Splitter::gather(Value V, unsigned Slice, unsigned Count) {
  SmallVector<Lane> Lanes = Slices.getLanes(V, Slice, Count);
  for (Lane &L : Lanes)
    L = Homes.resolve(L);
  if (!hasLanes(V.getType()))
    return read(Lanes.front(), V.getType());
  auto T = cast<VectorType>(V.getType());
  if (Count != 1 || T.getRank() == 1)
    return gatherLanes(Lanes, T.getElementType());

  Value Result = Builder.createPlaceholder(T);
  size_t Columns = T.getShape().back();
  for (size_t Row : llvm::seq(Lanes.size() / Columns)) {
    auto Part = MutableArrayRef(Lanes).slice(Row * Columns, Columns);
    Result = Builder.createInsertRow(
        Result, gatherLanes(Part, T.getElementType()), Row);
  }
  return Result;
}

Value Splitter::gatherIfDissolved(Value V) {
  return Dissolved.contains(V.getDefiningOp()) ? gather(V) : V;
}

/// Notes that \p Piece holds the lanes of \p Whole from \p Begin on.
void Splitter::dissolve(Value Whole, unsigned Begin, Value Piece) {
  Homes.addPiece(Whole, getNumLanes(Whole.getType()), Begin, Piece,
                 getNumLanes(Piece.getType()));
}

/// A copy of \p Whole that computes \p Width of its lanes, if it has a result.
Operation *Splitter::addPiece(Operation *Whole, ValueRange Operands,
                              unsigned Begin, unsigned Width) {
  Operation *Piece = Builder.clone(*Whole);
  Piece->setOperands(Operands);
  for (auto [Old, New] : llvm::zip(Whole->getResults(), Piece->getResults())) {
    New.setType(VectorType::get(Width, getElementTypeOrSelf(Old)));
    dissolve(Old, Begin, New);
  }
  return Piece;
}

void Splitter::makeSlice(Operation *Op, unsigned Slice) {
  unsigned Count = Slices.getNumSlices(Op);
  SmallVector<Value> Operands;
  for (Value Operand : Op->getOperands())
    Operands.push_back(gather(Operand, Slice, Count));
  std::optional<Access> A = getRowAccess(Op);
  auto T = cast<VectorType>((A ? A->Data : Value(Op->getResult(0))).getType());
  unsigned Width = T.getNumElements() / Count, Begin = Slice * Width;
  uint64_t LaneBytes = T.getElementTypeBitWidth() / 8;
  if (A) {
    uint64_t Columns = T.getShape().back();
    Value *Last = &Operands[A->Base + A->NumIndices];
    *Last = Builder.createOffset(*Last, A->NumIndices ? Begin % Columns
                                                      : Begin * LaneBytes);
    if (T.getRank() != 1)
      Last[-1] = Builder.createOffset(Last[-1], Begin / Columns);
  }
  Operation *Piece = addPiece(Op, Operands, Begin, Width);
  if (!A)
    return;

  if (auto Map = getOwnAttr<AffineMapAttr>(Op, "permutation_map")) {
    Piece->setAttr("permutation_map",
                   AffineMapAttr::get(Map.getValue().getMinorSubMap(1)));
    Piece->setAttr("in_bounds", Builder.getBoolArrayAttr({true}));
  }
  // In `llvm`, an access with no alignment has that of its whole vector.
  uint64_t Align = getInteger(Op, "alignment");
  if (!Align && !A->NumIndices)
    Align = llvm::PowerOf2Ceil(T.getNumElements() * LaneBytes);
  uint64_t Offset = getLaneOffset(Op, *A, Begin).value_or(LaneBytes);
  if (Align)
    Piece->setAttr("alignment",
                   Builder.getI64IntegerAttr(llvm::MinAlign(Align, Offset)));
}

void Splitter::makeChunks(unsigned Index) {
  Operation *Load = Model.Origins[Index].Op;
  Dissolved.insert(Load);
  for (const TensorChunk &Chunk : ChunksOf[Index]) {
    emitInto(ChunkCode[{Index, Chunk.FirstRegister}], Load);
    SmallVector<Value> Operands;
    for (Value Operand : Load->getOperands())
      Operands.push_back(gatherIfDissolved(Operand));
    Operands[0] = Builder.createOffset(Operands[0], Chunk.ColumnOffset);
    addPiece(Load, Operands, Chunk.FirstRegister, Chunk.NumRegisters);
  }
}

void Splitter::visit(unsigned Index) {
  const auto &[Op, How, Slice] = Model.Origins[Index];
  if (ChunksOf.contains(Index))
    return makeChunks(Index);
  emitInto(OpCode[Index], Op);
  if (How == Slicing::Kind::Whole) {
    FunctionModel::forEachOperand(
        Op, [&](OpOperand &Use) { Use.set(gatherIfDissolved(Use.get())); });
    return Current->push_back(Op);
  }

  if (!Moving.contains(Op) && llvm::none_of(Op->getOperands(), [&](Value V) {
        return Moving.contains(V.getDefiningOp()) ||
               Dissolved.contains(V.getDefiningOp());
      }))
    return;
  Dissolved.insert(Op);
  if (How == Slicing::Kind::Sliced) {
    makeSlice(Op, Slice);
  } else if (How == Slicing::Kind::Extract) {
    Value Old = Op->getResult(Slice);
    dissolve(
        Old, 0,
        read(Homes.resolve(Slices.getExtracted(Op, Slice)), Old.getType()));
  }
}

void Splitter::split(const llvm::DenseSet<unsigned> &Held) {
  for (auto [Index, From] : llvm::enumerate(Model.Origins)) {
    if (!From.Op)
      continue;
    visit(Index);
    if (!Held.contains(Index) || OpCode[Index].empty())
      continue;
    Operation *Last = OpCode[Index].back();
    Builder.setInsertionPointAfter(Last);
    for (Value Result : Last->getResults())
      Builder.createPin(Result);
  }
  Current = nullptr;
  for (Operation *Op : llvm::reverse(Dissolved))
    Op->erase();
}

ArrayRef<Operation *> Splitter::getCode(const DrainStep &Step) const {
  if (Step.What == DrainStep::Kind::Chunk)
    return ChunkCode.at({Step.First, Step.Chunk.FirstRegister});
  if (Step.What == DrainStep::Kind::Ops)
    return OpCode[Step.First];
  return {};
}

/// A run is a chain of blocks: the one where it starts, and the join of each
/// `cf` branch. They are filled again in the new order, and what follows the
/// run goes to the one that is then the last.
void Splitter::reorder(const BranchPlans &All, const DrainPlan &Plan) {
  ArmWriter Arms(Model, All);
  Arms.open(Plan, OpCode);

  // Only Before has the waits that are dropped, and only After the chunks.
  llvm::SetVector<Operation *> Run;
  for (const DrainStep &Step :
       llvm::concat<const DrainStep>(Plan.Before, Plan.After))
    Run.insert_range(getCode(Step));
  if (Run.empty())
    return;
  Operation *Tail = Run.front();
  Block *Into = Tail->getBlock();
  bool IsFirst = true;
  for (const DrainStep &Step : Plan.Before)
    if (ArrayRef<Operation *> Ops = getCode(Step);
        !Ops.empty() && Ops.back()->getNumSuccessors()) {
      Into = std::exchange(IsFirst, false) ? Ops.back()->getBlock() : Into;
      Tail = &Model.getBlock(Step.Join)->front();
    }
  while (Run.contains(Tail))
    Tail = Tail->getNextNode();
  Builder.setLoc(Run.front()->getLoc());
  Block Rest;
  Rest.getOperations().splice(Rest.end(), Tail->getBlock()->getOperations(),
                              Tail->getIterator(), Tail->getBlock()->end());

  llvm::DenseSet<Operation *> Placed;
  SmallVector<Operation *> Starts;
  for (auto [At, Step] : llvm::enumerate(Plan.After)) {
    Code Ops(getCode(Step));
    // A new op belongs to the source line of what it follows.
    Current = &Ops;
    Builder.setInsertionPointToEnd(Into);
    if (Step.What == DrainStep::Kind::Wait)
      Builder.createWait();
    else if (Step.What == DrainStep::Kind::Fence)
      Builder.createFence();
    Current = nullptr;
    for (Operation *Op : Ops) {
      Op->moveBefore(Into, Into->end());
      Placed.insert(Op);
      Starts.resize(At + 1, Op);
      Builder.setLoc(Op->getLoc());
      if (Op->getNumSuccessors())
        Into = Model.getBlock(Step.Join);
    }
  }
  Starts.resize(Plan.After.size() + 1, Tail);
  Into->getOperations().splice(Into->end(), Rest.getOperations());
  for (Operation *Op : llvm::reverse(Run))
    if (!Placed.contains(Op))
      Op->erase();
  Arms.close(Plan, Starts);
}

void dialects::applyPlans(const FunctionModel &Model,
                          const BackendModel &Backend, const BranchPlans &All) {
  ArrayRef<DrainPlan> Plans = All.Plans;
  llvm::DenseSet<unsigned> Held;
  for (const DrainPlan &Plan : Plans)
    Held.insert_range(Backend.findHeldValues(Plan));
  Splitter Pieces(Model, Plans);
  Pieces.split(Held);
  for (const DrainPlan &Plan : Plans)
    Pieces.reorder(All, Plan);
}
