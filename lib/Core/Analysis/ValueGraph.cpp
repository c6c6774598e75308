//===- ValueGraph.cpp - Integer and address expressions -------------------===//

#include "ValueGraph.h"
#include "llvm/ADT/APInt.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

std::optional<uint64_t> tilefit::getMaxValue(const ValueNode &N) {
  switch (N.Op) {
  case ValueOp::ThreadId:
    return 1023;
  case ValueOp::LaneId:
    return 31;
  case ValueOp::ClusterRank:
    return 255;
  default:
    if (N.Op == ValueOp::Opaque && N.Source == OpaqueSource::SpecialRegister &&
        N.Imm)
      return N.Imm;
    return std::nullopt;
  }
}

ValueId ValueGraph::add(ValueNode Node) {
  assert(Node.Bits >= 1 && Node.Bits <= 64 && "unsupported width");
  Nodes.push_back(std::move(Node));
  return Nodes.size() - 1;
}

ValueId ValueGraph::add(ValueOp Op, unsigned Bits, ArrayRef<ValueId> Operands,
                        const void *Origin, uint64_t Imm, MemorySpace Space) {
  // Reassociation writes the distance between two addresses as `a + -b`.
  if (Op == ValueOp::Add)
    for (unsigned I : {0, 1})
      if (const ValueNode &Term = Nodes[Operands[I]];
          Term.Op == ValueOp::Sub && getConstant(Term.Operands[0]) == 0)
        return add(ValueOp::Sub, Bits, {Operands[1 - I], Term.Operands[1]},
                   Origin);
  ValueNode Node;
  Node.Op = Op;
  Node.Bits = Bits;
  Node.Space = Space;
  Node.Imm = Imm;
  Node.Operands.assign(Operands);
  Node.Origin = Origin;
  return add(std::move(Node));
}

ValueId ValueGraph::addConstant(unsigned Bits, uint64_t Value) {
  return add(ValueOp::Constant, Bits, {}, nullptr,
             Value & maskTrailingOnes<uint64_t>(Bits));
}

ValueId ValueGraph::addOpaque(unsigned Bits, OpaqueSource Source,
                              const void *Origin, ArrayRef<ValueId> Inputs,
                              bool Uniform) {
  ValueId V = add(ValueOp::Opaque, Bits, Inputs, Origin);
  Nodes[V].Source = Source;
  Nodes[V].Uniform = Uniform;
  return V;
}

ValueId ValueGraph::addShuffle(ValueId V, bool ByIndex,
                               std::optional<uint64_t> Lane,
                               const void *Origin) {
  ValueId Result = add(ValueOp::Shuffle, Nodes[V].Bits, V, Origin,
                       Lane ? *Lane % 32 : ValueNode::AnyLane);
  Nodes[Result].Offset = ByIndex;
  return Result;
}

ValueId ValueGraph::resize(ValueId V, unsigned Bits, bool Signed,
                           const void *Origin) {
  unsigned From = Nodes[V].Bits;
  if (From == Bits)
    return V;
  if (std::optional<uint64_t> C = getConstant(V))
    return addConstant(Bits, Signed ? SignExtend64(*C, From) : *C);
  bool Extended = Nodes[V].Op == ValueOp::ZExt || Nodes[V].Op == ValueOp::SExt;
  if (Extended && Nodes[Nodes[V].Operands[0]].Bits == Bits)
    return Nodes[V].Operands[0];
  ValueOp Extend = Signed ? ValueOp::SExt : ValueOp::ZExt;
  return add(Bits < From ? ValueOp::Trunc : Extend, Bits, V, Origin);
}

ValueId ValueGraph::addCondition(ValueId Condition, bool Holds, ValueId Outer) {
  if (Condition == NoValue)
    return Outer;
  if (!Holds)
    Condition = add(ValueOp::Xor, 1, {Condition, addConstant(1, 1)});
  return Outer == NoValue ? Condition
                          : add(ValueOp::And, 1, {Condition, Outer});
}

const PhiEdges *ValueGraph::getEdges(ValueId V) const {
  if (Nodes[V].Op != ValueOp::Phi)
    return nullptr;
  auto It = Edges.find(V);
  return It == Edges.end() ? nullptr : &It->second;
}

std::optional<uint64_t> ValueGraph::getConstant(ValueId V) const {
  if (Nodes[V].Op == ValueOp::Constant)
    return Nodes[V].Imm;
  return std::nullopt;
}

static std::optional<APInt> foldBinary(ValueOp Op, const APInt &A,
                                       const APInt &B) {
  bool Undefined = B.isZero();
  if (Op == ValueOp::SDiv || Op == ValueOp::SRem)
    Undefined |= A.isMinSignedValue() && B.isAllOnes();
  unsigned Amount = B.getLimitedValue(A.getBitWidth());
  switch (Op) {
  case ValueOp::Add:
    return A + B;
  case ValueOp::Sub:
    return A - B;
  case ValueOp::Mul:
    return A * B;
  case ValueOp::MulHiU:
    return APIntOps::mulhu(A, B);
  case ValueOp::MulHiS:
    return APIntOps::mulhs(A, B);
  case ValueOp::UDiv:
    return Undefined ? std::nullopt : std::optional(A.udiv(B));
  case ValueOp::SDiv:
    return Undefined ? std::nullopt : std::optional(A.sdiv(B));
  case ValueOp::URem:
    return Undefined ? std::nullopt : std::optional(A.urem(B));
  case ValueOp::SRem:
    return Undefined ? std::nullopt : std::optional(A.srem(B));
  case ValueOp::And:
    return A & B;
  case ValueOp::Or:
    return A | B;
  case ValueOp::Xor:
    return A ^ B;
  case ValueOp::Shl:
    return A.shl(Amount);
  case ValueOp::LShr:
    return A.lshr(Amount);
  case ValueOp::AShr:
    return A.ashr(Amount);
  case ValueOp::UMin:
    return APIntOps::umin(A, B);
  case ValueOp::UMax:
    return APIntOps::umax(A, B);
  case ValueOp::SMin:
    return APIntOps::smin(A, B);
  case ValueOp::SMax:
    return APIntOps::smax(A, B);
  case ValueOp::Eq:
    return APInt(1, A == B);
  case ValueOp::Ne:
    return APInt(1, A != B);
  case ValueOp::ULt:
    return APInt(1, A.ult(B));
  case ValueOp::ULe:
    return APInt(1, A.ule(B));
  case ValueOp::SLt:
    return APInt(1, A.slt(B));
  case ValueOp::SLe:
    return APInt(1, A.sle(B));
  default:
    return std::nullopt;
  }
}

std::optional<uint64_t> ValueGraph::fold(ValueId V,
                                         ArrayRef<uint64_t> Values) const {
  const ValueNode &N = Nodes[V];
  assert(Values.size() == N.Operands.size() && "one value for each operand");
  auto Get = [&](unsigned I) {
    return APInt(64, Values[I]).trunc(Nodes[N.Operands[I]].Bits);
  };
  switch (N.Op) {
  case ValueOp::Constant:
    return N.Imm;
  case ValueOp::ZExt:
  case ValueOp::Trunc:
    return Get(0).zextOrTrunc(N.Bits).getZExtValue();
  case ValueOp::SExt:
    return Get(0).sext(N.Bits).getZExtValue();
  case ValueOp::Select:
    return Values[0] ? Values[1] : Values[2];
  default:
    if (Values.size() != 2)
      return std::nullopt;
    if (std::optional<APInt> Result = foldBinary(N.Op, Get(0), Get(1)))
      return Result->getZExtValue();
    return std::nullopt;
  }
}
