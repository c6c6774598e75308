//===- IRValueBuilder.cpp - LLVM values as graph nodes --------------------===//

#include "IRValueBuilder.h"
#include "AddressSpaces.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace tilefit;
using Nodes = IRValueBuilder::Nodes;

static constexpr unsigned MaxScalars = 64;

/// A space with no name here is neither shared memory nor the stack.
static MemorySpace getSpace(Type *Pointer) {
  return toMemorySpace(Pointer->getPointerAddressSpace())
      .value_or(MemorySpace::Global);
}

bool IRValueBuilder::isPlainCall(const CallBase &Call) {
  return !Call.isInlineAsm() &&
         Call.getIntrinsicID() == Intrinsic::not_intrinsic;
}

IRValueBuilder::IRValueBuilder(const Function &F, ValueGraph &Graph)
    : F(F), DL(F.getDataLayout()), Graph(Graph) {
  for (const Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && isPlainCall(*Call))
      CallNumbers.try_emplace(Call, CallNumbers.size());
}

unsigned IRValueBuilder::getBits(Type *Ty) const {
  return DL.getTypeSizeInBits(Ty->getScalarType()).getFixedValue();
}

ArrayRef<IRValueBuilder::Scalar> IRValueBuilder::getScalars(Type *Ty) {
  auto [It, IsNew] = Scalars.try_emplace(Ty);
  if (!IsNew || !Ty->isSized() || Ty->isScalableTy())
    return It->second;
  std::vector<Scalar> Found;
  SmallVector<Scalar> Worklist{{Ty, 0}};
  for (unsigned Visits = 0; !Worklist.empty(); ++Visits) {
    auto [Part, Offset] = Worklist.pop_back_val();
    if (Visits > 4 * MaxScalars)
      return {};
    if (auto *Struct = dyn_cast<StructType>(Part)) {
      for (unsigned I : reverse(seq(Struct->getNumElements())))
        Worklist.push_back(
            {Struct->getElementType(I),
             Offset +
                 uint32_t(DL.getStructLayout(Struct)->getElementOffset(I))});
    } else if (Part->isArrayTy() || Part->isVectorTy()) {
      Type *Element = Part->getContainedType(0);
      uint64_t Count = Part->isArrayTy()
                           ? Part->getArrayNumElements()
                           : cast<FixedVectorType>(Part)->getNumElements();
      uint32_t Stride = DL.getTypeAllocSize(Element);
      if (Count > MaxScalars ||
          (Part->isVectorTy() && getBits(Element) != 8 * Stride))
        return {};
      for (uint32_t I : reverse(seq<uint32_t>(Count)))
        Worklist.push_back({Element, Offset + I * Stride});
    } else if ((Part->isIntOrPtrTy() || Part->isFloatingPointTy()) &&
               getBits(Part) <= 64 && Found.size() != MaxScalars) {
      Found.push_back({Part, Offset});
    } else {
      return {};
    }
  }
  return It->second = std::move(Found);
}

ValueId IRValueBuilder::addOffset(ValueId Address, uint64_t Offset,
                                  const void *Origin) {
  unsigned Bits = Graph[Address].Bits;
  return Offset ? Graph.add(ValueOp::Add, Bits,
                            {Address, Graph.addConstant(Bits, Offset)}, Origin)
                : Address;
}

Nodes IRValueBuilder::addForEachScalar(const Value *V, const ValueNode &Model) {
  Nodes Result;
  for (auto [Ty, Offset] : getScalars(V->getType())) {
    ValueNode N = Model;
    N.Bits = getBits(Ty);
    N.Origin = V;
    if (Ty->isPointerTy())
      N.Type = Ty->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED
                   ? ValueType::SharedPointer
                   : ValueType::Pointer;
    if (N.Op == ValueOp::Load)
      N.Operands[0] = addOffset(N.Operands[0], Offset, V);
    else if (N.Op == ValueOp::Argument || N.Op == ValueOp::CallResult)
      N.Offset = Offset;
    Result.push_back(Graph.add(std::move(N)));
  }
  if (Result.empty())
    Result.push_back(
        Graph.addOpaque(64, OpaqueSource::Memory, V, Model.Operands));
  return Result;
}

Nodes IRValueBuilder::addOpaque(const Value *V, OpaqueSource Source,
                                ArrayRef<ValueId> Inputs) {
  size_t Count = getScalars(V->getType()).size();
  if (Count == 0)
    return {Graph.addOpaque(64, Source, V, Inputs)};
  ValueNode Model{.Source = Source};
  // One node in between keeps an instruction with many of both linear.
  if (Count > 1 && Inputs.size() > 1)
    Model.Operands = {Graph.addOpaque(64, Source, V, Inputs)};
  else
    Model.Operands.assign(Inputs);
  return addForEachScalar(V, Model);
}

ValueId IRValueBuilder::addVariable(const Value *V, MemorySpace Space,
                                    uint64_t Align) {
  unsigned Bits = getBits(V->getType());
  MemorySpace Stated = getSpace(V->getType());
  if (Stated != MemorySpace::Generic)
    return Graph.add(ValueOp::Symbol, Bits, {}, V, Align, Stated);
  ValueId Symbol = Graph.add(ValueOp::Symbol, Bits, {}, V, Align, Space);
  return Graph.add(ValueOp::ToGeneric, Bits, Symbol, V, 0, Space);
}

/// Only in dead code can a value depend on itself, and so be missing here.
Nodes IRValueBuilder::lookup(const Value *V) {
  auto It = Lowered.find(V);
  return It != Lowered.end() ? It->second
                             : addForEachScalar(V, {.Op = ValueOp::Undef});
}

Nodes IRValueBuilder::lookupOperands(const User &U) {
  Nodes All;
  for (const Value *Operand : U.operands())
    if (Operand->getType()->isSized() && !isa<Function, InlineAsm>(Operand))
      append_range(All, lookup(Operand));
  return All;
}

Nodes IRValueBuilder::lowerConstant(const Constant &C) {
  if (isa<UndefValue>(C))
    return addForEachScalar(&C, {.Op = ValueOp::Undef});
  if (const auto *Variable = dyn_cast<GlobalVariable>(&C))
    return {addVariable(&C, MemorySpace::Global,
                        Variable->getAlign().valueOrOne().value())};
  if (isa<GlobalValue>(C))
    return addOpaque(&C, OpaqueSource::Instruction, {});
  if (size_t Count = getScalars(C.getType()).size()) {
    ValueNode Model{.Op = ValueOp::Constant};
    if (const auto *Int = dyn_cast<ConstantInt>(&C))
      Model.Imm = Int->getZExtValue();
    if (C.isNullValue() || isa<ConstantInt>(C))
      return addForEachScalar(&C, Model);
    if (const auto *Data = dyn_cast<ConstantDataSequential>(&C);
        Data && Data->getElementType()->isIntegerTy()) {
      Nodes Elements = addForEachScalar(&C, Model);
      for (auto [I, Element] : enumerate(Elements))
        Graph[Element].Imm = Data->getElementAsInteger(I);
      return Elements;
    }
    auto IsBlob = [&](const Value *Part) {
      return getScalars(Part->getType()).empty();
    };
    if (isa<ConstantAggregate>(C) && none_of(C.operands(), IsBlob))
      if (Nodes Parts = lookupOperands(C); Parts.size() == Count)
        return Parts;
  }
  bool IsFloat = C.getType()->isFPOrFPVectorTy();
  return addOpaque(
      &C, IsFloat ? OpaqueSource::Instruction : OpaqueSource::Permutation,
      lookupOperands(C));
}

/// An optimiser makes a table of a switch, which must not hide its constants.
Nodes IRValueBuilder::lowerLoad(const LoadInst &Load) {
  const auto *Table =
      dyn_cast<GlobalVariable>(getUnderlyingObject(Load.getPointerOperand()));
  const auto *Data =
      Table && Table->isConstant() && Table->hasDefinitiveInitializer()
          ? dyn_cast<ConstantDataArray>(Table->getInitializer())
          : nullptr;
  if (Data && Data->getElementType() == Load.getType() &&
      Load.getType()->isIntegerTy() && !getScalars(Data->getType()).empty() &&
      std::min(Load.getAlign(), Table->getAlign().valueOrOne()) >=
          Data->getElementByteSize())
    return {Graph.add(ValueOp::Phi, getBits(Load.getType()),
                      lowerConstant(*Data), &Load)};
  return addForEachScalar(
      &Load, {.Op = ValueOp::Load,
              .Space = getSpace(Load.getPointerOperandType()),
              .Operands = {lookup(Load.getPointerOperand()).front()}});
}

ValueId IRValueBuilder::lowerGEP(const GEPOperator &GEP) {
  unsigned Bits = getBits(GEP.getType());
  SmallMapVector<Value *, APInt, 4> Terms;
  APInt Offset(Bits, 0);
  if (GEP.getType()->isVectorTy() ||
      DL.getIndexTypeSizeInBits(GEP.getType()) != Bits ||
      !GEP.collectOffset(DL, Bits, Terms, Offset))
    return NoValue;
  ValueId Address = lookup(GEP.getPointerOperand()).front();
  for (auto &[Index, Stride] : Terms) {
    ValueId Term =
        Graph.resize(lookup(Index).front(), Bits, /*Signed=*/true, &GEP);
    if (!Stride.isOne())
      Term = Graph.add(ValueOp::Mul, Bits,
                       {Term, Graph.addConstant(Bits, Stride.getZExtValue())},
                       &GEP);
    Address = Graph.add(ValueOp::Add, Bits, {Address, Term}, &GEP);
  }
  return addOffset(Address, Offset.getZExtValue(), &GEP);
}

static ValueOp getBinaryOp(unsigned Opcode) {
  switch (Opcode) {
  case Instruction::Add:
    return ValueOp::Add;
  case Instruction::Sub:
    return ValueOp::Sub;
  case Instruction::Mul:
    return ValueOp::Mul;
  case Instruction::UDiv:
    return ValueOp::UDiv;
  case Instruction::SDiv:
    return ValueOp::SDiv;
  case Instruction::URem:
    return ValueOp::URem;
  case Instruction::SRem:
    return ValueOp::SRem;
  case Instruction::And:
    return ValueOp::And;
  case Instruction::Or:
    return ValueOp::Or;
  case Instruction::Xor:
    return ValueOp::Xor;
  case Instruction::Shl:
    return ValueOp::Shl;
  case Instruction::LShr:
    return ValueOp::LShr;
  case Instruction::AShr:
    return ValueOp::AShr;
  default:
    return ValueOp::Opaque;
  }
}

static ValueOp getCompareOp(CmpInst::Predicate Test) {
  if (CmpInst::isEquality(Test))
    return Test == CmpInst::ICMP_EQ ? ValueOp::Eq : ValueOp::Ne;
  if (CmpInst::isStrictPredicate(Test))
    return CmpInst::isSigned(Test) ? ValueOp::SLt : ValueOp::ULt;
  return CmpInst::isSigned(Test) ? ValueOp::SLe : ValueOp::ULe;
}

/// One scalar of an operation that treats each alike, or NoValue.
ValueId IRValueBuilder::lowerScalar(const Operator &Op, unsigned Lane) {
  unsigned Bits = getBits(getScalars(Op.getType())[Lane].Ty);
  auto Get = [&](unsigned I) {
    Nodes All = lookup(Op.getOperand(I));
    return All[All.size() == 1 ? 0 : Lane];
  };
  if (ValueOp Binary = getBinaryOp(Op.getOpcode()); Binary != ValueOp::Opaque)
    return Graph.add(Binary, Bits, {Get(0), Get(1)}, &Op);

  switch (Op.getOpcode()) {
  case Instruction::ICmp: {
    CmpInst::Predicate Test = cast<ICmpInst>(Op).getPredicate();
    bool Swapped = ICmpInst::isGT(Test) || ICmpInst::isGE(Test);
    return Graph.add(getCompareOp(Test), 1, {Get(Swapped), Get(!Swapped)}, &Op);
  }
  case Instruction::Select:
    return Graph.add(ValueOp::Select, Bits, {Get(0), Get(1), Get(2)}, &Op);
  case Instruction::Freeze:
    return Graph[Get(0)].Op == ValueOp::Undef ? NoValue : Get(0);
  case Instruction::BitCast:
    return getBits(Op.getOperand(0)->getType()) == Bits ? Get(0) : NoValue;
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
  case Instruction::IntToPtr:
    return Graph.resize(Get(0), Bits, Op.getOpcode() == Instruction::SExt, &Op);
  case Instruction::AddrSpaceCast: {
    MemorySpace From = getSpace(Op.getOperand(0)->getType()),
                To = getSpace(Op.getType());
    if (From == To)
      return Graph.resize(Get(0), Bits, /*Signed=*/false, &Op);
    if (To == MemorySpace::Generic)
      return Graph.add(ValueOp::ToGeneric, Bits, Get(0), &Op, 0, From);
    return From == MemorySpace::Generic
               ? Graph.add(ValueOp::FromGeneric, Bits, Get(0), &Op, 0, To)
               : NoValue;
  }
  case Instruction::GetElementPtr:
    return lowerGEP(cast<GEPOperator>(Op));
  default:
    return NoValue;
  }
}

/// An operation that only moves scalars about. Empty for any other.
Nodes IRValueBuilder::lowerAggregate(const Operator &Op) {
  if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&Op)) {
    Nodes From = lookupOperands(Op),
          Result = addForEachScalar(&Op, {.Op = ValueOp::Undef});
    for (auto [To, Index] : zip(Result, Shuffle->getShuffleMask()))
      To = Index < 0 ? To : From[Index];
    return Result;
  }
  bool Inserts = isa<InsertValueInst, InsertElementInst>(Op);
  if (!Inserts && !isa<ExtractValueInst, ExtractElementInst>(Op))
    return {};

  Nodes Whole = lookup(Op.getOperand(0));
  Type *Ty = Op.getOperand(0)->getType();
  uint64_t First = 0;
  if (Ty->isVectorTy()) {
    const auto *Index = dyn_cast<ConstantInt>(Op.getOperand(1 + Inserts));
    if (!Index || Index->uge(Whole.size()))
      return {};
    First = Index->getZExtValue();
  } else {
    for (unsigned Index : Inserts ? cast<InsertValueInst>(Op).getIndices()
                                  : cast<ExtractValueInst>(Op).getIndices()) {
      for (unsigned Before = 0; Before != Index; ++Before)
        First +=
            getScalars(ExtractValueInst::getIndexedType(Ty, Before)).size();
      Ty = ExtractValueInst::getIndexedType(Ty, Index);
    }
  }
  if (!Inserts)
    return Nodes(ArrayRef(Whole).slice(First, getScalars(Op.getType()).size()));
  copy(lookup(Op.getOperand(1)), Whole.begin() + First);
  return Whole;
}

Nodes IRValueBuilder::lower(const Value *V) {
  if (const auto *Arg = dyn_cast<Argument>(V)) {
    if (Arg->hasByValAttr())
      return {Graph.add(ValueOp::ParamAddress, getBits(V->getType()), {}, V,
                        Arg->getArgNo())};
    return addForEachScalar(
        V, {.Op = ValueOp::Argument,
            .Uniform = F.getCallingConv() == CallingConv::PTX_Kernel,
            .Imm = Arg->getArgNo()});
  }
  if (const auto *Alloca = dyn_cast<AllocaInst>(V))
    return {addVariable(V, MemorySpace::Local, Alloca->getAlign().value())};
  if (const auto *Load = dyn_cast<LoadInst>(V))
    return lowerLoad(*Load);
  if (const auto *Phi = dyn_cast<PHINode>(V)) {
    PendingPhis.push_back(Phi);
    return addForEachScalar(V, {.Op = ValueOp::Phi});
  }
  if (const auto *Call = dyn_cast<CallBase>(V))
    return lowerCall(*Call);
  const auto *Op = dyn_cast<Operator>(V);
  if (!Op)
    return isa<Constant>(V) ? lowerConstant(cast<Constant>(*V))
                            : addOpaque(V, OpaqueSource::Instruction, {});
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst>(V))
    return addOpaque(V, OpaqueSource::Memory, {});

  auto IsBlob = [&](const Value *Part) {
    return getScalars(Part->getType()).empty();
  };
  bool HasBlob = IsBlob(V) || any_of(Op->operands(), IsBlob);
  if (!HasBlob) {
    if (Nodes Moved = lowerAggregate(*Op); !Moved.empty())
      return Moved;
    Nodes Result;
    for (unsigned Lane : seq(getScalars(V->getType()).size()))
      Result.push_back(lowerScalar(*Op, Lane));
    if (!is_contained(Result, NoValue))
      return Result;
  }
  // No coefficient is followed through floating point.
  bool Permutes = HasBlob || isa<BitCastOperator, FPToSIInst, FPToUIInst>(Op);
  return addOpaque(
      V, Permutes ? OpaqueSource::Permutation : OpaqueSource::Instruction,
      lookupOperands(*Op));
}

void IRValueBuilder::lowerWithOperands(const Value *Root) {
  SmallVector<const Value *> Stack{Root};
  while (!Stack.empty()) {
    const Value *V = Stack.back();
    if (!Lowered.contains(V) && Entered.insert(V).second && isa<User>(V) &&
        !isa<PHINode, GlobalValue>(V)) {
      for (const Value *Operand : cast<User>(V)->operands())
        if (Operand->getType()->isSized() && !isa<InlineAsm>(Operand))
          Stack.push_back(Operand);
      continue;
    }
    Stack.pop_back();
    if (!Lowered.contains(V)) {
      Nodes Result = lower(V);
      Lowered[V] = std::move(Result);
    }
  }
}

Nodes IRValueBuilder::getAll(const Value *V) {
  lowerWithOperands(V);
  while (!PendingPhis.empty()) {
    const PHINode *Phi = PendingPhis.back();
    PendingPhis.pop_back();
    for (const Value *Incoming : Phi->incoming_values()) {
      lowerWithOperands(Incoming);
      for (auto [Node, Operand] : zip(lookup(Phi), lookup(Incoming)))
        Graph[Node].Operands.push_back(Operand);
    }
  }
  return Lowered.at(V);
}
