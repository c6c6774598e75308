//===- OperatorLowering.cpp - What an operator computes -------------------===//

#include "IRValueBuilder.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace tilefit;
using common::Nodes;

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
  return common::addOffset(Graph, Address, Offset.getZExtValue(), &GEP);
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
  unsigned Bits = getScalars(Op.getType())[Lane].Bits;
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
  case Instruction::AddrSpaceCast:
    return common::addSpaceCast(Graph, Get(0),
                                getScalars(Op.getOperand(0)->getType())[0].Kind,
                                getSpace(Op.getOperand(0)->getType()),
                                getSpace(Op.getType()), Bits, &Op);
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

Nodes IRValueBuilder::lowerOperator(const Operator &Op) {
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst>(Op))
    return addOpaque(&Op, OpaqueSource::Memory, {});

  size_t Count = getScalars(Op.getType()).size();
  bool HasBlob = !Count || hasBlobOperand(Op);
  if (!HasBlob) {
    if (Nodes Moved = lowerAggregate(Op); !Moved.empty())
      return Moved;
    Nodes Result;
    for (unsigned Lane : seq(Count))
      Result.push_back(lowerScalar(Op, Lane));
    if (!is_contained(Result, NoValue))
      return Result;
  }
  // No coefficient is followed through floating point.
  bool Permutes = HasBlob || isa<BitCastOperator, FPToSIInst, FPToUIInst>(Op);
  return addOpaque(
      &Op, Permutes ? OpaqueSource::Permutation : OpaqueSource::Instruction,
      lookupOperands(Op));
}
