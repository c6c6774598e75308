//===- IRValueBuilder.cpp - LLVM values as graph nodes --------------------===//
//
// The order of lowering, and the leaves: constants, variables, arguments and
// loads. The rest is in OperatorLowering.cpp and CallLowering.cpp.
//
//===----------------------------------------------------------------------===//

#include "IRValueBuilder.h"
#include "AddressSpaces.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace tilefit;
using common::Nodes;

/// A space with no name here is neither shared memory nor the stack.
MemorySpace IRValueBuilder::getSpace(Type *Pointer) {
  return toMemorySpace(Pointer->getPointerAddressSpace())
      .value_or(MemorySpace::Global);
}

bool IRValueBuilder::isPlainCall(const CallBase &Call) {
  return !Call.isInlineAsm() &&
         Call.getIntrinsicID() == Intrinsic::not_intrinsic;
}

IRValueBuilder::IRValueBuilder(const Function &F, ValueGraph &Graph)
    : F(F), DL(F.getDataLayout()), Graph(Graph),
      Asm(Graph, [this](StringRef Name) { return findVariable(Name); }) {
  for (const Instruction &I : instructions(F))
    if (const auto *Call = dyn_cast<CallBase>(&I); Call && isPlainCall(*Call))
      CallNumbers.try_emplace(Call, CallNumbers.size());
}

unsigned IRValueBuilder::getBits(Type *Ty) const {
  return DL.getTypeSizeInBits(Ty->getScalarType()).getFixedValue();
}

common::Shape IRValueBuilder::getScalars(Type *Ty) {
  auto [It, IsNew] = Scalars.try_emplace(Ty);
  if (IsNew)
    It->second = common::findScalars(Ty, DL);
  return It->second;
}

Nodes IRValueBuilder::addForEachScalar(const Value *V, ValueNode Model) {
  Model.Origin = V;
  return common::addForEachScalar(Graph, getScalars(V->getType()), Model);
}

Nodes IRValueBuilder::addOpaque(const Value *V, OpaqueSource Source,
                                ArrayRef<ValueId> Inputs) {
  return common::addOpaque(Graph, getScalars(V->getType()), Source, V, Inputs);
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

bool IRValueBuilder::hasBlobOperand(const User &U) {
  return any_of(U.operands(), [&](const Value *Operand) {
    return getScalars(Operand->getType()).empty();
  });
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
    if (isa<ConstantAggregate>(C) && !hasBlobOperand(C))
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
  if (const auto *Op = dyn_cast<Operator>(V))
    return lowerOperator(*Op);
  return isa<Constant>(V) ? lowerConstant(cast<Constant>(*V))
                          : addOpaque(V, OpaqueSource::Instruction, {});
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
