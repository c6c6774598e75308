//===- MemRefLowering.cpp - Memrefs and their views -----------------------===//
//
// A memref has the nodes of the descriptor that it lowers to, so an offset or a
// stride is judged by the rules that would judge it in LLVM IR.
//
//===----------------------------------------------------------------------===//

#include "Dialects.h"
#include "Localize/ValueBuilder.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using common::Nodes;

static MemRefType getMemRefType(Type T) {
  return dyn_cast<MemRefType>(getUnderlyingType(T));
}

/// Each has a node of its own, or a test of one would bound the others.
static Nodes addNumbers(ValueGraph &Graph, size_t Count,
                        ArrayRef<ValueId> Inputs, Operation *Op) {
  SmallVector<common::Scalar> Fields(Count, {.Bits = 64});
  return common::addOpaque(Graph, common::Shape(Fields),
                           OpaqueSource::Instruction, Op, Inputs);
}

/// A memref at \p Base with no offset. Its sizes and strides are some numbers
/// that depend on the operands of \p Op.
Nodes ValueBuilder::makeMemRef(Type T, ValueId Base, Operation *Op) {
  Nodes Numbers;
  if (Op != Function)
    for (Value Operand : Op->getOperands())
      llvm::append_range(
          Numbers,
          llvm::drop_begin(lookup(Operand), getMemRefType(Operand.getType())
                                                ? Layout::FirstSize
                                                : 0));
  Nodes Result = addNumbers(Graph, Types.getScalars(T).size(), Numbers, Op);
  Result[Layout::Allocated] = Result[Layout::Aligned] = Base;
  Result[Layout::Offset] = Graph.addConstant(64, 0);
  return Result;
}

/// The lowering trusts what a type states over what a descriptor holds.
void ValueBuilder::applyStaticShape(Type T, Nodes &Parts) {
  MemRefType MemRef = getMemRefType(T);
  if (!MemRef || Parts.size() == 1)
    return;
  auto [Strides, Offset] = MemRef.getStridesAndOffset();
  SmallVector<int64_t> Fields{Offset};
  llvm::append_range(Fields, MemRef.getShape());
  llvm::append_range(Fields, Strides);
  for (auto [Known, Part] :
       llvm::zip(Fields, llvm::drop_begin(Parts, Layout::Offset)))
    if (!ShapedType::isDynamic(Known))
      Part = Graph.addConstant(64, Known);
}

static ValueId multiply(ValueGraph &Graph, ValueId A, ValueId B,
                        Operation *Op) {
  std::optional<uint64_t> X = Graph.getConstant(A), Y = Graph.getConstant(B);
  if (X == 0U || Y == 1U)
    return A;
  return X && Y ? Graph.addConstant(64, *X * *Y)
                : Graph.add(ValueOp::Mul, 64, {A, B}, Op);
}

ValueId ValueBuilder::computeAddress(Value Base, ValueRange Indices,
                                     Operation *Op) {
  Nodes Parts = lookup(Base);
  MemRefType MemRef = getMemRefType(Base.getType());
  if (!MemRef)
    return Parts.front();
  uint64_t Size = Types.getSize(MemRef.getElementType());
  if (Parts.size() == 1 || !Size)
    return Graph.addOpaque(64, OpaqueSource::Permutation, Op, Parts);
  ValueId Address =
      addScaled(Parts[Layout::Aligned], Parts[Layout::Offset], Size, Op);
  for (auto [Index, Stride] :
       llvm::zip(Indices, ArrayRef(Parts).take_back(MemRef.getRank())))
    Address = addScaled(
        Address, multiply(Graph, lookup(Index).front(), Stride, Op), Size, Op);
  return Address;
}

ValueId ValueBuilder::getAddress(Value Base, ValueRange Indices) {
  getAll(Base);
  for (Value Index : Indices)
    getAll(Index);
  Operation *Origin = Base.getDefiningOp();
  return computeAddress(Base, Indices, Origin ? Origin : Function);
}

ValueId ValueBuilder::getAddress(Operation *Op, const Access &A) {
  return getAddress(Op->getOperand(A.Base),
                    Op->getOperands().slice(A.Base + 1, A.NumIndices));
}

/// `memref.subview` or `memref.reinterpret_cast`.
Nodes ValueBuilder::lowerStridedView(Operation *Op) {
  auto View = cast<OffsetSizeAndStrideOpInterface>(Op);
  auto Get = [&](OpFoldResult Term) {
    auto Dynamic = dyn_cast<Value>(Term);
    return Dynamic ? lookup(Dynamic).front()
                   : Graph.addConstant(
                         64, cast<IntegerAttr>(cast<Attribute>(Term)).getInt());
  };
  Nodes Source = lookup(Op->getOperand(0));
  Nodes Offsets = llvm::map_to_vector<1>(View.getMixedOffsets(), Get),
        Sizes = llvm::map_to_vector<1>(View.getMixedSizes(), Get),
        Strides = llvm::map_to_vector<1>(View.getMixedStrides(), Get);

  Nodes Result(ArrayRef<ValueId>(Source).take_front(Layout::FirstSize));
  if (getName(Op) == "memref.reinterpret_cast")
    Result[Layout::Offset] = Offsets.front();
  else
    for (auto [Offset, Step, Stride] : llvm::zip(
             Offsets, Strides, ArrayRef(Source).take_back(Strides.size()))) {
      Result[Layout::Offset] = addScaled(
          Result[Layout::Offset], multiply(Graph, Offset, Stride, Op), 1, Op);
      Step = multiply(Graph, Stride, Step, Op);
    }
  Nodes Shape = Sizes;
  llvm::append_range(Shape, Strides);
  // A subview may drop dimensions.
  size_t Count = 2 * cast<MemRefType>(Op->getResult(0).getType()).getRank();
  if (Shape.size() != Count)
    Shape = addNumbers(Graph, Count, Shape, Op);
  llvm::append_range(Result, Shape);
  return Result;
}

Nodes ValueBuilder::lowerMemRef(Operation *Op) {
  if (!Op->getNumOperands() || !getMemRefType(Op->getOperand(0).getType()))
    return {};
  Value From = Op->getOperand(0);
  Type To = Op->getResult(0).getType();
  Nodes Source = lookup(From);

  if (isOneOf(Op, {"memref.cast", "memref.assume_alignment"}))
    return Source;
  if (isOneOf(Op, {"memref.subview", "memref.reinterpret_cast"}))
    return lowerStridedView(Op);
  if (isOneOf(Op, {"memref.view"}))
    return makeMemRef(To,
                      addScaled(Source[Layout::Aligned],
                                lookup(Op->getOperand(1)).front(), 1, Op),
                      Op);
  if (isOneOf(Op, {"memref.collapse_shape", "memref.expand_shape",
                   "memref.transpose"})) {
    Nodes Result = makeMemRef(To, Source[Layout::Aligned], Op);
    Result[Layout::Offset] = Source[Layout::Offset];
    return Result;
  }
  if (isOneOf(Op, {"memref.memory_space_cast"})) {
    Source[Layout::Allocated] = Source[Layout::Aligned] =
        castSpace(Source[Layout::Aligned], From.getType(), To, Op);
    return Source;
  }
  if (isOneOf(Op, {"memref.extract_aligned_pointer_as_index"}))
    return {Graph.resize(Source[Layout::Aligned], 64, /*Signed=*/false, Op)};
  if (isOneOf(Op, {"memref.extract_strided_metadata"})) {
    Nodes Result = makeMemRef(To, Source[Layout::Aligned], Op);
    llvm::append_range(Result, llvm::drop_begin(Source, Layout::Offset));
    return Result;
  }
  if (isOneOf(Op, {"memref.dim"})) {
    ArrayRef<ValueId> Sizes = ArrayRef(Source).slice(
        Layout::FirstSize, getMemRefType(From.getType()).getRank());
    uint64_t Index = getConstant(Op->getOperand(1)).value_or(UINT64_MAX);
    return {Index < Sizes.size()
                ? Sizes[Index]
                : Graph.addOpaque(64, OpaqueSource::Instruction, Op, Sizes)};
  }
  if (isOneOf(Op, {"nvgpu.mbarrier.get"}))
    return {Graph.resize(computeAddress(From, Op->getOperand(1), Op),
                         Types.getScalars(To).front().Bits, /*Signed=*/false,
                         Op)};
  return {};
}
