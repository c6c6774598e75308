//===- Slicing.cpp - Wide vectors, seen as slices -------------------------===//

#include "Drain/Slicing.h"
#include "Drain/OpEffects.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

bool dialects::hasLanes(Type T) {
  auto Vector = dyn_cast<VectorType>(T);
  return Vector && Vector.getRank() == 1 && !Vector.isScalable() &&
         Vector.getNumElements() <= slices::MaxLanes &&
         Vector.getElementType().isIntOrFloat() &&
         Vector.getElementTypeBitWidth();
}

unsigned dialects::getNumLanes(Type T) {
  return hasLanes(T) ? cast<VectorType>(T).getNumElements() : 1;
}

static unsigned getLaneBits(Value V) {
  return cast<VectorType>(V.getType()).getElementTypeBitWidth();
}

/// The constant lane that an insert or an extract of one element names.
static std::optional<unsigned> getIndex(Operation *Op, Value Vector) {
  std::optional<uint64_t> Index;
  auto Position = getOwnAttr<DenseI64ArrayAttr>(Op, "static_position");
  if (Position && Position.size() != 1)
    return std::nullopt;
  if (Position && !ShapedType::isDynamic(Position[0]))
    Index = Position[0];
  else
    Index = getConstant(Op->getOperands().back());
  if (!Index || *Index >= getNumLanes(Vector.getType()))
    return std::nullopt;
  return Index;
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
  if (std::optional<Access> A = getAccess(Op)) {
    // A memref of vectors has no index for a part of one.
    Type Base = Op->getOperand(A->Base).getType();
    if (A->Ordered || !hasLanes(A->Data.getType()) ||
        isa<VectorType>(getElementTypeOrSelf(Base)))
      return 0;
    unsigned Bits = getLaneBits(A->Data);
    if (Bits < 8 || !llvm::isPowerOf2_32(Bits))
      return 0;
    return slices::getAccessWidth(Bits, getWidth(A->Data));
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
  unsigned Size = getNumLanes(Op->getResult(0).getType());
  auto GetStart = [&] {
    auto Offsets = Op->getAttrOfType<ArrayAttr>("offsets");
    return Offsets.empty() ? 0 : cast<IntegerAttr>(Offsets[0]).getInt();
  };
  std::vector<Lane> All;
  for (Value Operand : Op->getOperands())
    llvm::append_range(All, getLanes(Operand));

  if (isOneOf(Op, {"vector.from_elements"}))
    return All;
  if (isOneOf(Op, {"vector.broadcast"}) && All.size() == 1)
    return std::vector<Lane>(Size, All.front());
  if (isOneOf(Op, {"vector.extract_strided_slice"}))
    return ArrayRef(All).slice(GetStart(), Size);
  if (isOneOf(Op, {"vector.insert_strided_slice"})) {
    std::vector<Lane> Lanes = ArrayRef(All).take_back(Size);
    llvm::copy(ArrayRef(All).drop_back(Size), Lanes.begin() + GetStart());
    return Lanes;
  }
  if (isOneOf(Op, {"vector.insert", "llvm.insertelement"})) {
    bool PartFirst = getDialect(Op) == "vector";
    std::optional<unsigned> Index = getIndex(Op, Op->getResult(0));
    if (!Index)
      return {};
    std::vector<Lane> Lanes = ArrayRef(All).slice(PartFirst, Size);
    Lanes[*Index] = All[PartFirst ? 0 : Size];
    return Lanes;
  }

  std::vector<Lane> Lanes;
  auto Pick = [&](int64_t From) {
    Lanes.push_back(uint64_t(From) < All.size() ? All[From] : Lane());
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
                   "vector.to_elements"})) {
    Value Vector = Op->getOperand(0);
    if (!hasLanes(Vector.getType()) ||
        (getName(Op) != "vector.to_elements" && !getIndex(Op, Vector)))
      return Kind::Whole;
    NumSlices[Op] = Op->getNumResults();
    return Kind::Extract;
  }

  auto IsWide = [&](Value V) { return getWidth(V) < getNumLanes(V.getType()); };
  auto IsFlat = [](Type T) { return hasLanes(T) || !isa<VectorType>(T); };
  if (isCopy(Op) && hasLanes(Op->getResult(0).getType()) &&
      llvm::all_of(Op->getOperandTypes(), IsFlat) &&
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
