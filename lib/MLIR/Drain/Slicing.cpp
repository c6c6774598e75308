//===- Slicing.cpp - Wide vectors, seen as slices -------------------------===//

#include "Drain/Slicing.h"
#include "Drain/OpEffects.h"
#include "Layout.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

bool dialects::hasLanes(Type T) {
  auto Vector = dyn_cast<VectorType>(T);
  return Vector && Vector.getRank() &&
         getTotal(Vector.getShape(), 1) <= slices::MaxLanes &&
         !Vector.isScalable() && Vector.getElementType().isIntOrFloat() &&
         Vector.getElementTypeBitWidth();
}

unsigned dialects::getNumLanes(Type T) {
  return hasLanes(T) ? cast<VectorType>(T).getNumElements() : 1;
}

static unsigned getLaneBits(Value V) {
  return cast<VectorType>(V.getType()).getElementTypeBitWidth();
}

static ArrayRef<int64_t> getShape(Value V) {
  auto Vector = dyn_cast<VectorType>(V.getType());
  return Vector ? Vector.getShape() : ArrayRef<int64_t>();
}

/// The first lane of \p Vector that an insert or an extract names, if that is
/// constant.
static std::optional<unsigned> getIndex(Operation *Op, Value Vector) {
  auto Static = getOwnAttr<DenseI64ArrayAttr>(Op, "static_position");
  SmallVector<int64_t> Position = {ShapedType::kDynamic};
  if (Static)
    Position.assign(Static.asArrayRef().begin(), Static.asArrayRef().end());
  if (Position.size() == 1 && ShapedType::isDynamic(Position[0]))
    Position[0] = int64_t(getConstant(Op->getOperands().back()).value_or(-1));
  ArrayRef<int64_t> Shape = getShape(Vector);
  Position.resize(Shape.size());
  for (auto [Index, Size] : llvm::zip(Position, Shape))
    if (Index < 0 || Index >= Size)
      return std::nullopt;
  return linearize(Position, computeStrides(Shape));
}

/// For each lane of a vector of \p Shape, the lane of another that lies at the
/// position that \p Move makes of its own.
static SmallVector<unsigned>
mapLanes(ArrayRef<int64_t> Shape, ArrayRef<int64_t> Other,
         function_ref<void(SmallVector<int64_t> &)> Move) {
  SmallVector<int64_t> From = computeStrides(Shape), To = computeStrides(Other);
  SmallVector<unsigned> Lanes;
  for (int64_t Lane : llvm::seq(computeProduct(Shape))) {
    SmallVector<int64_t> Position = delinearize(Lane, From);
    Move(Position);
    Lanes.push_back(linearize(Position, To));
  }
  return Lanes;
}

/// The lanes of \p Whole that the strided slice \p Part of \p Op takes up.
static SmallVector<unsigned> getSliceLanes(Operation *Op, Value Part,
                                           Value Whole) {
  return mapLanes(getShape(Part), getShape(Whole), [&](auto &Position) {
    Position.insert(Position.begin(), getShape(Whole).size() - Position.size(),
                    0);
    for (auto [Index, Offset] :
         llvm::zip(Position, Op->getAttrOfType<ArrayAttr>("offsets")))
      Index += cast<IntegerAttr>(Offset).getInt();
  });
}

static bool isElementwise(Operation *Op) {
  StringRef Name = getName(Op);
  if (!Name.consume_front("llvm."))
    return Op->hasTrait<OpTrait::Elementwise>() &&
           llvm::is_contained<StringRef>({"arith", "math", "vector"},
                                         getDialect(Op));
  Name.consume_front("intr.");
  return llvm::is_contained<StringRef>(
      {"abs",    "add",     "and",       "ashr",    "ceil",      "copysign",
       "cos",    "exp",     "exp2",      "fabs",    "fadd",      "fcmp",
       "fdiv",   "floor",   "fma",       "fmul",    "fmuladd",   "fneg",
       "fpext",  "fptosi",  "fptoui",    "fptrunc", "freeze",    "frem",
       "fsub",   "icmp",    "log",       "log2",    "lshr",      "maximum",
       "maxnum", "minimum", "minnum",    "mul",     "nearbyint", "or",
       "rint",   "round",   "roundeven", "sdiv",    "select",    "sext",
       "shl",    "sin",     "sitofp",    "smax",    "smin",      "sqrt",
       "srem",   "sub",     "tanh",      "trunc",   "udiv",      "uitofp",
       "umax",   "umin",    "urem",      "xor",     "zext"},
      Name);
}

unsigned Slicing::getWidth(Value V) const {
  if (!hasLanes(V.getType()))
    return 1;
  return Widths.lookup_or(
      V, slices::getDefaultWidth(getLaneBits(V), getNumLanes(V.getType())));
}

/// The lanes in a slice of what \p Op computes or stores; 0 if it has no
/// slices.
unsigned Slicing::chooseWidth(Operation *Op) const {
  if (std::optional<Access> A = getRowAccess(Op)) {
    // A memref of vectors has no index for a part of one.
    Type Base = Op->getOperand(A->Base).getType();
    if (A->Ordered || !hasLanes(A->Data.getType()) ||
        isa<VectorType>(getElementTypeOrSelf(Base)))
      return 0;
    unsigned Bits = getLaneBits(A->Data);
    if (Bits < 8 || !llvm::isPowerOf2_32(Bits))
      return 0;
    // No slice goes past the end of a row.
    unsigned Columns = getShape(A->Data).back();
    unsigned Width =
        std::min(Columns, slices::getAccessWidth(Bits, getWidth(A->Data)));
    return Columns % Width ? 0 : Width;
  }
  if (Op->getNumResults() != 1 || !hasLanes(Op->getResult(0).getType()))
    return 0;

  // `llvm` does not verify that the sizes of operands and result agree.
  Value Result = Op->getResult(0);
  unsigned NumLanes = getNumLanes(Result.getType());
  if (isOneOf(Op, {"llvm.bitcast", "vector.bitcast"})) {
    Value From = Op->getOperand(0);
    if (!hasLanes(From.getType()) ||
        uint64_t(getLaneBits(From)) * getNumLanes(From.getType()) !=
            uint64_t(getLaneBits(Result)) * NumLanes)
      return 0;
    return slices::getCastWidth(getLaneBits(Result),
                                getWidth(From) * getLaneBits(From));
  }
  if (!isElementwise(Op))
    return 0;
  unsigned Width = getWidth(Result);
  for (Value Operand : Op->getOperands())
    if (isa<VectorType>(Operand.getType()))
      Width = std::min(Width, getNumLanes(Operand.getType()) == NumLanes
                                  ? getWidth(Operand)
                                  : 0);
  return Width;
}

/// The lanes of the result of \p Op, if it only renames those of its operands.
std::vector<Lane> Slicing::getWires(Operation *Op) const {
  Value Source = Op->getOperand(0), Result = Op->getResult(0);
  unsigned Size = getNumLanes(Result.getType());
  std::vector<Lane> All, Lanes;
  for (Value Operand : Op->getOperands())
    llvm::append_range(All, getLanes(Operand));
  auto Select = [&](ArrayRef<unsigned> Indices) {
    for (unsigned Index : Indices)
      Lanes.push_back(All[Index]);
    return Lanes;
  };

  ArrayRef<int64_t> From = getShape(Source), To = getShape(Result);
  if (isOneOf(Op, {"vector.from_elements", "vector.shape_cast"}))
    return All;
  if (isOneOf(Op, {"vector.broadcast"}) && All.size() == 1)
    return std::vector<Lane>(Size, All.front());
  if (isOneOf(Op, {"vector.broadcast"}))
    return Select(mapLanes(To, From, [&](auto &Position) {
      Position.erase(Position.begin(), Position.end() - From.size());
      for (auto [Index, Extent] : llvm::zip(Position, From))
        Index %= Extent;
    }));
  if (isOneOf(Op, {"vector.transpose"}))
    return Select(mapLanes(To, From, [&](auto &Position) {
      applyPermutationToVector(
          Position, invertPermutationVector(
                        Op->getAttrOfType<DenseI64ArrayAttr>("permutation")));
    }));
  if (isOneOf(Op, {"vector.extract_strided_slice"}))
    return Select(getSliceLanes(Op, Result, Source));
  if (isOneOf(Op, {"vector.insert_strided_slice"})) {
    Lanes = ArrayRef(All).take_back(Size);
    for (auto [Part, Index] : llvm::zip(All, getSliceLanes(Op, Source, Result)))
      Lanes[Index] = Part;
    return Lanes;
  }
  if (isOneOf(Op, {"vector.extract"})) {
    std::optional<unsigned> Index = getIndex(Op, Source);
    return Index ? ArrayRef(All).slice(*Index, Size).vec() : Lanes;
  }
  if (isOneOf(Op, {"vector.insert", "llvm.insertelement"})) {
    bool PartFirst = getDialect(Op) == "vector";
    std::optional<unsigned> Index = getIndex(Op, Result);
    if (!Index)
      return {};
    SmallVector<Lane> Part = getLanes(Op->getOperand(!PartFirst));
    Lanes = ArrayRef(All).slice(PartFirst ? Part.size() : 0, Size);
    llvm::copy(Part, Lanes.begin() + *Index);
    return Lanes;
  }

  // A shuffle picks along the first dimension.
  auto Pick = [&](int64_t Index) {
    uint64_t Each = Size / To.front();
    for (uint64_t At : llvm::seq(Each))
      Lanes.push_back(uint64_t(Index) < All.size() / Each
                          ? All[Index * Each + At]
                          : Lane());
  };
  if (isOneOf(Op, {"vector.shuffle"}))
    llvm::for_each(Op->getAttrOfType<DenseI64ArrayAttr>("mask").asArrayRef(),
                   Pick);
  else if (isOneOf(Op, {"llvm.shufflevector"}))
    llvm::for_each(Op->getAttrOfType<DenseI32ArrayAttr>("mask").asArrayRef(),
                   Pick);
  return Lanes;
}

Slicing::Kind Slicing::add(Operation *Op) {
  if (Op->getNumRegions())
    return Kind::Whole;
  if (isOneOf(Op, {"vector.extract", "llvm.extractelement",
                   "vector.to_elements"}) &&
      !isa<VectorType>(Op->getResult(0).getType())) {
    Value Vector = Op->getOperand(0);
    if (!hasLanes(Vector.getType()) ||
        (getName(Op) != "vector.to_elements" && !getIndex(Op, Vector)))
      return Kind::Whole;
    NumSlices[Op] = Op->getNumResults();
    return Kind::Extract;
  }

  auto IsWide = [&](Value V) { return getWidth(V) < getNumLanes(V.getType()); };
  auto IsSeen = [](Type T) { return hasLanes(T) || !isa<VectorType>(T); };
  if (isCopy(Op) && hasLanes(Op->getResult(0).getType()) &&
      llvm::all_of(Op->getOperandTypes(), IsSeen) &&
      (IsWide(Op->getResult(0)) || llvm::any_of(Op->getOperands(), IsWide)))
    if (std::vector<Lane> Lanes = getWires(Op);
        Lanes.size() == getNumLanes(Op->getResult(0).getType())) {
      unsigned Width = getWidth(Op->getResult(0));
      for (Value Operand : llvm::make_filter_range(Op->getOperands(), IsWide))
        Width = std::min(Width, getWidth(Operand));
      Widths[Op->getResult(0)] = Width;
      Wires.set(Op->getResult(0), std::move(Lanes));
      return Kind::Wiring;
    }

  unsigned Width = chooseWidth(Op);
  if (!Width)
    return Kind::Whole;
  Value Data =
      Op->getNumResults() ? Value(Op->getResult(0)) : Op->getOperand(0);
  unsigned NumLanes = getNumLanes(Data.getType());
  if (!slices::cutsEvenly(Width, NumLanes))
    return Kind::Whole;
  if (Op->getNumResults())
    Widths[Data] = Width;
  NumSlices[Op] = NumLanes / Width;
  return Kind::Sliced;
}

SmallVector<Lane> Slicing::getLanes(Value V, unsigned Slice,
                                    unsigned Count) const {
  if (!hasLanes(V.getType()))
    return {{V, 0}};
  unsigned Size = getNumLanes(V.getType()) / Count;
  return llvm::map_to_vector(
      llvm::seq(Slice * Size, (Slice + 1) * Size),
      [&](unsigned Index) { return Wires.resolve({V, Index}); });
}

Lane Slicing::getExtracted(Operation *Op, unsigned Result) const {
  Value Vector = Op->getOperand(0);
  bool IsAll = getName(Op) == "vector.to_elements";
  return Wires.resolve({Vector, IsAll ? Result : *getIndex(Op, Vector)});
}
