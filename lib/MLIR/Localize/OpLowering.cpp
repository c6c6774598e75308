//===- OpLowering.cpp - What single ops compute ---------------------------===//

#include "Dialects.h"
#include "Localize/ValueBuilder.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/AffineExpr.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using common::Nodes;

/// The name of an op that `arith`, `index` and `llvm` name in their own ways,
/// less its dialect. Empty for an op of another dialect.
static StringRef getOpcode(Operation *Op) {
  auto [Dialect, Rest] = getName(Op).split('.');
  // This one rounds a float, and is no cast.
  if (Rest != "intr.trunc")
    Rest.consume_front("intr.");
  return Dialect == "arith" || Dialect == "index" || Dialect == "llvm" ? Rest
                                                                       : "";
}

static ValueOp getBinaryOp(StringRef Opcode) {
  using enum ValueOp;
  return llvm::StringSwitch<ValueOp>(Opcode)
      .Cases({"add", "addi"}, Add)
      .Cases({"sub", "subi"}, Sub)
      .Cases({"mul", "muli"}, Mul)
      .Cases({"udiv", "divui", "divu"}, UDiv)
      .Cases({"sdiv", "divsi", "divs"}, SDiv)
      .Cases({"urem", "remui", "remu"}, URem)
      .Cases({"srem", "remsi", "rems"}, SRem)
      .Cases({"and", "andi", "ptrmask"}, And)
      .Cases({"or", "ori"}, Or)
      .Cases({"xor", "xori"}, Xor)
      .Cases({"shl", "shli"}, Shl)
      .Cases({"lshr", "shrui", "shru"}, LShr)
      .Cases({"ashr", "shrsi", "shrs"}, AShr)
      .Cases({"umin", "minui", "minu"}, UMin)
      .Cases({"umax", "maxui", "maxu"}, UMax)
      .Cases({"smin", "minsi", "mins"}, SMin)
      .Cases({"smax", "maxsi", "maxs"}, SMax)
      .Default(Opaque);
}

ValueId ValueBuilder::castSpace(ValueId Address, Type From, Type To,
                                Operation *Op) {
  return common::addSpaceCast(
      Graph, Address, Types.getScalars(From).front().Kind, getSpace(From),
      getSpace(To), Types.getScalars(To).front().Bits, Op);
}

ValueId ValueBuilder::lowerGEP(Operation *Op) {
  constexpr int32_t Dynamic = INT32_MIN;
  Type T = Op->getAttrOfType<TypeAttr>("elem_type").getValue();
  if (isa<VectorType>(Op->getResult(0).getType()) || !Types.getSize(T))
    return NoValue;
  ValueId Address = lookup(Op->getOperand(0)).front();
  unsigned NextOperand = 1;
  for (auto [Depth, Raw] : llvm::enumerate(
           Op->getAttrOfType<DenseI32ArrayAttr>("rawConstantIndices")
               .asArrayRef())) {
    if (Depth) {
      if (auto Struct = dyn_cast<LLVM::LLVMStructType>(T)) {
        Address =
            common::addOffset(Graph, Address, Types.getFieldOffset(T, Raw), Op);
        T = Struct.getBody()[Raw];
        continue;
      }
      auto Array = dyn_cast<LLVM::LLVMArrayType>(T);
      T = Array ? Array.getElementType() : cast<VectorType>(T).getElementType();
    }
    ValueId Index = Raw == Dynamic
                        ? lookup(Op->getOperand(NextOperand++)).front()
                        : Graph.addConstant(64, int64_t(Raw));
    Address = addScaled(Address, Index, Types.getSize(T), Op);
  }
  return Address;
}

/// `affine.apply`, `affine.min` or `affine.max`.
ValueId ValueBuilder::lowerAffine(Operation *Op) {
  AffineMap Map = Op->getAttrOfType<AffineMapAttr>("map").getValue();
  DenseMap<AffineExpr, ValueId> Values;
  auto Lower = [&](AffineExpr E) {
    if (auto Constant = dyn_cast<AffineConstantExpr>(E))
      return Graph.addConstant(64, Constant.getValue());
    if (auto Dim = dyn_cast<AffineDimExpr>(E))
      return lookup(Op->getOperand(Dim.getPosition())).front();
    if (auto Symbol = dyn_cast<AffineSymbolExpr>(E))
      return lookup(Op->getOperand(Map.getNumDims() + Symbol.getPosition()))
          .front();
    auto Binary = cast<AffineBinaryOpExpr>(E);
    ValueId A = Values.at(Binary.getLHS()), B = Values.at(Binary.getRHS());
    if (E.getKind() == AffineExprKind::Add ||
        E.getKind() == AffineExprKind::Mul)
      return Graph.add(E.getKind() == AffineExprKind::Add ? ValueOp::Add
                                                          : ValueOp::Mul,
                       64, {A, B}, Op);
    // These round down, so only a power of two has a simple form.
    if (uint64_t By = Graph.getConstant(B).value_or(0);
        llvm::isPowerOf2_64(By)) {
      if (E.getKind() == AffineExprKind::Mod)
        return Graph.add(ValueOp::And, 64, {A, Graph.addConstant(64, By - 1)},
                         Op);
      if (E.getKind() == AffineExprKind::FloorDiv)
        return Graph.add(ValueOp::AShr, 64,
                         {A, Graph.addConstant(64, llvm::Log2_64(By))}, Op);
    }
    return Graph.addOpaque(64, OpaqueSource::Instruction, Op, {A, B});
  };

  ValueOp Combine = getName(Op) == "affine.min" ? ValueOp::SMin : ValueOp::SMax;
  ValueId Result = NoValue;
  for (AffineExpr Root : Map.getResults()) {
    Root.walk([&](AffineExpr E) { Values.try_emplace(E, Lower(E)); });
    Result = Result == NoValue
                 ? Values.at(Root)
                 : Graph.add(Combine, 64, {Result, Values.at(Root)}, Op);
  }
  return Result;
}

/// One scalar of an op that treats each alike, or NoValue.
ValueId ValueBuilder::lowerScalar(Operation *Op, unsigned Lane) {
  using enum ValueOp;
  Type T = Op->getResult(0).getType();
  unsigned Bits = Types.getScalars(T)[Lane].Bits;
  auto Get = [&](unsigned I) {
    Nodes All = lookup(Op->getOperand(I));
    return All[All.size() == 1 ? 0 : Lane];
  };
  StringRef Opcode = getOpcode(Op);
  auto Is = [&](std::initializer_list<StringRef> Names) {
    return llvm::is_contained(Names, Opcode);
  };

  if (ValueOp Binary = getBinaryOp(Opcode); Binary != Opaque)
    return Graph[Get(1)].Bits == Bits
               ? Graph.add(Binary, Bits, {Get(0), Get(1)}, Op)
               : NoValue;
  if (Is({"icmp", "cmpi"})) {
    // Both dialects number them so: eq, ne, then lt, le, gt, ge for each sign.
    constexpr ValueOp Tests[] = {Eq,  Ne,  SLt, SLe, SLt,
                                 SLe, ULt, ULe, ULt, ULe};
    int64_t Test = getInteger(Op, "predicate");
    bool Swapped = llvm::is_contained({4, 5, 8, 9}, Test);
    return Graph.add(Tests[Test], 1, {Get(Swapped), Get(!Swapped)}, Op);
  }
  if (Is({"select"}))
    return Graph.add(Select, Bits, {Get(0), Get(1), Get(2)}, Op);
  if (Is({"freeze", "expect"}))
    return Graph[Get(0)].Op == Undef ? NoValue : Get(0);
  if (Is({"bitcast"}))
    return Graph[lookup(Op->getOperand(0)).front()].Bits == Bits ? Get(0)
                                                                 : NoValue;
  if (Is({"sext", "extsi", "index_cast", "casts"}))
    return Graph.resize(Get(0), Bits, /*Signed=*/true, Op);
  if (Is({"trunc", "trunci", "zext", "extui", "index_castui", "castu",
          "ptrtoint", "ptrtoaddr", "inttoptr"}))
    return Graph.resize(Get(0), Bits, /*Signed=*/false, Op);
  if (Is({"addrspacecast"}) && !isa<VectorType>(T))
    return castSpace(Get(0), Op->getOperand(0).getType(), T, Op);
  if (Is({"getelementptr"}))
    return lowerGEP(Op);
  if (isOneOf(Op, {"affine.apply", "affine.min", "affine.max"}))
    return lowerAffine(Op);
  return NoValue;
}

/// An op that only moves scalars about.
Nodes ValueBuilder::lowerAggregate(Operation *Op) {
  Type T = Op->getResult(0).getType();
  size_t Count = Types.getScalars(T).size();
  if (isOneOf(Op,
              {"builtin.unrealized_conversion_cast", "vector.from_elements"})) {
    Nodes Parts = lookupOperands(Op);
    auto Fits = [&](ValueId V, const common::Scalar &S) {
      return Graph[V].Bits == S.Bits;
    };
    return llvm::all_of_zip(Parts, Types.getScalars(T), Fits) ? Parts : Nodes();
  }
  if (isOneOf(Op, {"vector.broadcast"}) &&
      !isa<VectorType>(Op->getOperand(0).getType()))
    return Nodes(Count, lookup(Op->getOperand(0)).front());
  if (isOneOf(Op, {"llvm.shufflevector"})) {
    Nodes From = lookupOperands(Op),
          Result = addForEachScalar(T, {.Op = ValueOp::Undef});
    for (auto [To, Index] : llvm::zip(
             Result, Op->getAttrOfType<DenseI32ArrayAttr>("mask").asArrayRef()))
      To = size_t(Index) < From.size() ? From[Index] : To;
    return Result;
  }

  bool Inserts =
      isOneOf(Op, {"llvm.insertvalue", "llvm.insertelement", "vector.insert"});
  if (!Inserts && !isOneOf(Op, {"llvm.extractvalue", "llvm.extractelement",
                                "vector.extract"}))
    return {};
  bool PartFirst = getName(Op) == "vector.insert";
  Type Container = Op->getOperand(PartFirst).getType();
  Nodes Whole = lookup(Op->getOperand(PartFirst));
  uint64_t First = 0;
  if (auto Path = getOwnAttr<DenseI64ArrayAttr>(Op, "position")) {
    for (int64_t Index : Path.asArrayRef()) {
      if (auto Struct = dyn_cast<LLVM::LLVMStructType>(Container)) {
        for (Type Before : Struct.getBody().take_front(Index))
          First += Types.getScalars(Before).size();
        Container = Struct.getBody()[Index];
      } else {
        Container = cast<LLVM::LLVMArrayType>(Container).getElementType();
        First += Index * Types.getScalars(Container).size();
      }
    }
  } else if (auto Lanes =
                 getOwnAttr<DenseI64ArrayAttr>(Op, "static_position")) {
    First = Lanes.size() == 1 ? Lanes[0] : UINT64_MAX;
  } else {
    First = getConstant(Op->getOperands().back()).value_or(UINT64_MAX);
  }
  if (First >= Whole.size())
    return {};
  if (!Inserts)
    return Nodes(ArrayRef(Whole).slice(First, Count));
  llvm::copy(lookup(Op->getOperand(!PartFirst)), Whole.begin() + First);
  return Whole;
}

Nodes ValueBuilder::lowerConstant(Operation *Op) {
  Type T = Op->getResult(0).getType();
  if (isOneOf(Op, {"llvm.mlir.undef", "llvm.mlir.poison", "ub.poison"}))
    return addForEachScalar(T, {.Op = ValueOp::Undef});
  if (isOneOf(Op, {"llvm.mlir.zero"}))
    return addForEachScalar(T, {.Op = ValueOp::Constant});

  SmallVector<APInt> Values;
  bool Unsigned = false;
  if (auto Integer = getOwnAttr<IntegerAttr>(Op, "value")) {
    Values.push_back(Integer.getValue());
    // `llvm.mlir.constant` widens an attribute that is narrower than its
    // result.
    Unsigned =
        Integer.getType().isUnsignedInteger() || Integer.getType().isInteger(1);
  } else if (auto Elements = getOwnAttr<DenseIntElementsAttr>(Op, "value")) {
    llvm::append_range(Values, Elements);
  }
  if (Values.size() != Types.getScalars(T).size())
    return {};
  Nodes Result;
  for (auto [Known, Scalar] : llvm::zip(Values, Types.getScalars(T)))
    Result.push_back(Graph.addConstant(
        Scalar.Bits, (Unsigned ? Known.zextOrTrunc(Scalar.Bits)
                               : Known.sextOrTrunc(Scalar.Bits))
                         .getZExtValue()));
  return Result;
}

Nodes ValueBuilder::lowerVariable(Operation *Op) {
  Type T = getUnderlyingType(Op->getResult(0).getType());
  ValueId Address = NoValue;
  if (isOneOf(Op, {"llvm.mlir.addressof", "memref.get_global"})) {
    Operation *Global = Symbols.lookupNearestSymbolFrom(
        Op, Op->getAttrOfType<FlatSymbolRefAttr>(
                getDialect(Op) == "llvm" ? "global_name" : "name"));
    if (isOneOf(Global, {"llvm.mlir.global", "memref.global"}))
      Address = addVariable(T, Global, MemorySpace::Global,
                            getInteger(Global, "alignment"));
  } else if (isOneOf(Op, {"llvm.alloca", "memref.alloca"})) {
    Address =
        addVariable(T, Op, MemorySpace::Local, getInteger(Op, "alignment"));
  } else if (isOneOf(Op,
                     {"gpu.dynamic_shared_memory", "nvgpu.mbarrier.create"})) {
    Address = addVariable(T, Op, MemorySpace::Global, 1);
  }
  if (Address == NoValue)
    return {};
  return isa<MemRefType>(T) ? makeMemRef(T, Address, Op) : Nodes{Address};
}

bool ValueBuilder::hasBlob(Operation *Op) {
  auto IsBlob = [&](Type T) { return Types.getScalars(T).empty(); };
  return llvm::any_of(Op->getOperandTypes(), IsBlob) ||
         llvm::any_of(Op->getResultTypes(), IsBlob);
}

Nodes ValueBuilder::lowerExactly(Operation *Op) {
  if (hasBlob(Op))
    return {};
  if (Op->getNumResults() == 1 || getDialect(Op) == "gpu")
    if (Nodes Result = lowerGPU(Op); !Result.empty())
      return Result;
  if (Nodes Result = lowerMemRef(Op); !Result.empty())
    return Result;
  if (Op->getNumResults() != 1)
    return {};
  if (Nodes Result = lowerVariable(Op); !Result.empty())
    return Result;
  if (Op->hasTrait<OpTrait::ConstantLike>())
    return lowerConstant(Op);
  if (Nodes Result = lowerAggregate(Op); !Result.empty())
    return Result;

  // `llvm` does not verify that operands and result have as many lanes.
  size_t Count = Types.getScalars(Op->getResult(0).getType()).size();
  for (Type T : Op->getOperandTypes())
    if (!llvm::is_contained({size_t(1), Count}, Types.getScalars(T).size()))
      return {};
  Nodes Result;
  for (unsigned Lane : llvm::seq(Count)) {
    Result.push_back(lowerScalar(Op, Lane));
    if (Result.back() == NoValue)
      return {};
  }
  return Result;
}
