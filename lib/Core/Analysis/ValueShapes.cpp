//===- ValueShapes.cpp - How a graph's nodes relate -----------------------===//
//
// Only a phi has operands that were added after it, so one pass in the order of
// the nodes settles all but the bases.
//
//===----------------------------------------------------------------------===//

#include "ValueShapes.h"
#include "Range.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

/// The base of a node that no value has reached yet.
static constexpr ValueId AnyBase = NoValue - 1;
static constexpr unsigned MaxComparisons = 64;

ArrayRef<ValueId> tilefit::getArms(const ValueNode &N) {
  if (N.Op == ValueOp::Phi || N.Op == ValueOp::Select)
    return ArrayRef(N.Operands).drop_front(N.Op == ValueOp::Select);
  return {};
}

static bool isPure(ValueOp Op) {
  return Op >= ValueOp::Add && Op <= ValueOp::Select;
}

static bool isSharedAddress(const ValueNode &N) {
  if (N.Op == ValueOp::Argument)
    return N.Type != ValueType::Bits;
  return N.Op == ValueOp::Symbol && N.Space == MemorySpace::Shared;
}

static bool isInvariantLeaf(const ValueNode &N) {
  return isSharedAddress(N) || (N.Op != ValueOp::Load && N.Uniform) ||
         is_contained({ValueOp::Constant, ValueOp::ThreadId, ValueOp::LaneId,
                       ValueOp::ClusterRank},
                      N.Op);
}

ValueShapes::ValueShapes(const ValueGraph &Graph)
    : Graph(Graph), Nodes(Graph.size()), Families(Graph.size()) {
  numberValues();
  findBases();
  findComparisons();
}

void ValueShapes::numberValues() {
  // The operation and its widths, then what it works on.
  DenseMap<std::tuple<uint64_t, uint64_t, ValueId, ValueId, ValueId>, ValueId>
      First;
  std::vector<ValueId> Leaders(Graph.size());
  for (ValueId V = 0; V != Graph.size(); ++V) {
    const ValueNode &N = Graph[V];
    Node &Shape = Nodes[V];
    bool Pure = isPure(N.Op), IsVariable = N.Op == ValueOp::Symbol;
    Shape.Invariant =
        Pure ? all_of(N.Operands, [&](ValueId X) { return isInvariant(X); })
             : isInvariantLeaf(N);
    // Two such nodes may look alike and still differ.
    bool Unique = N.Op == ValueOp::Opaque || N.Op == ValueOp::ClusterRank ||
                  (IsVariable && !N.Origin) || (!Pure && !Shape.Invariant);
    auto Leader = [&](unsigned I) {
      return I < N.Operands.size() ? Leaders[N.Operands[I]] : NoValue;
    };
    uint64_t Kind = uint64_t(N.Offset) << 24 | unsigned(N.Op) << 16 |
                    unsigned(N.Space) << 8 | N.Bits;
    Leaders[V] =
        Unique
            ? V
            : First
                  .try_emplace({Kind, IsVariable ? uint64_t(N.Origin) : N.Imm,
                                Leader(0), Leader(1), Leader(2)},
                               V)
                  .first->second;
    Shape.Form = {Leaders[V], 0};
    if (N.Op == ValueOp::Select)
      Shape.Choice = N.Operands[0];
    if (!isArithmetic(N.Op))
      continue;

    ValueId A = N.Operands.front(), B = N.Operands.back();
    if (N.Op == ValueOp::Add && Graph.getConstant(A))
      std::swap(A, B);
    std::optional<uint64_t> C = Graph.getConstant(B);
    if (C && (N.Op == ValueOp::Add || N.Op == ValueOp::Sub))
      Shape.Form = {getSum(A).Root,
                    getSum(A).Addend + (N.Op == ValueOp::Add ? *C : -*C)};
    // As in `n - (n == 3) * 3`. It is lost at the first sum.
    if (Graph[A].Bits == 1 && N.Bits > 1)
      Shape.Choice = A;
    for (ValueId Term : {A, B})
      if (getChoice(Term) != NoValue && Graph[Term].Op != ValueOp::Add &&
          Graph[Term].Op != ValueOp::Sub)
        Shape.Choice = getChoice(Term);
    Shape.HasQuotient =
        hasQuotient(A) || hasQuotient(B) ||
        (C && is_contained({ValueOp::LShr, ValueOp::AShr, ValueOp::MulHiU,
                            ValueOp::MulHiS, ValueOp::UDiv, ValueOp::SDiv,
                            ValueOp::And},
                           N.Op));
  }
}

ValueId ValueShapes::computeBase(ValueId V) const {
  const ValueNode &N = Graph[V];
  if (isSharedAddress(N))
    return getSum(V).Root;
  if (N.Op == ValueOp::Phi || N.Op == ValueOp::Select) {
    ValueId Common = AnyBase;
    for (ValueId Arm : getArms(N))
      if (ValueId Base = getBase(Arm);
          Base != AnyBase && Graph[Arm].Op != ValueOp::Undef)
        Common = Common == AnyBase || Common == Base ? Base : NoValue;
    return Common;
  }
  if (!isPure(N.Op) || N.Bits < 32)
    return NoValue;

  ValueId Left = getBase(N.Operands.front()),
          Right = N.Operands.size() == 2 ? getBase(N.Operands[1]) : NoValue;
  if (Left == AnyBase || Right == AnyBase)
    return AnyBase;
  if ((Left == NoValue) == (Right == NoValue) ||
      (N.Op == ValueOp::Sub && Left == NoValue))
    return NoValue;
  ValueId Base = std::min(Left, Right);
  bool Adds = N.Op == ValueOp::Add || N.Op == ValueOp::Sub;
  if (!isInvariant(V))
    return Adds ? Base : NoValue;
  // An address that is aligned, converted or moved once is a base of its own,
  // so that a pointer and its limit cancel.
  bool Aligns = N.Op == ValueOp::And &&
                (Graph.getConstant(N.Operands[1]).value_or(0) >> 24 & 1);
  return Adds || Aligns || N.Operands.size() == 1 ? getSum(V).Root : NoValue;
}

/// Optimistic, so that a pointer may step through a loop. A base that changes
/// is given up, which bounds the work and may only lose bases.
void ValueShapes::findBases() {
  std::vector<SmallVector<ValueId, 2>> Users(Graph.size());
  std::vector<ValueId> Worklist;
  for (ValueId V = Graph.size(); V--;) {
    Nodes[V].Base = AnyBase;
    Worklist.push_back(V);
    for (ValueId Operand : Graph[V].Operands)
      Users[Operand].push_back(V);
  }
  auto Settle = [&](ValueId V, ValueId Base) {
    Nodes[V].Base = Base;
    append_range(Worklist, Users[V]);
  };
  auto Drain = [&] {
    while (!Worklist.empty()) {
      ValueId V = Worklist.back();
      Worklist.pop_back();
      ValueId Old = getBase(V);
      if (Old == NoValue)
        continue;
      if (ValueId New = computeBase(V); New != Old)
        Settle(V, Old == AnyBase ? New : NoValue);
    }
  };
  Drain();
  for (ValueId V = 0; V != Graph.size(); ++V)
    if (getBase(V) == AnyBase) {
      Settle(V, NoValue);
      Drain();
    }
}

void ValueShapes::findComparisons() {
  for (ValueId V = 0; V != Graph.size(); ++V) {
    const ValueNode &N = Graph[V];
    bool Follows = is_contained({ValueOp::Add, ValueOp::Sub, ValueOp::Or,
                                 ValueOp::ZExt, ValueOp::SExt, ValueOp::Trunc},
                                N.Op);
    for (ValueId Operand : Follows ? ArrayRef(N.Operands) : getArms(N))
      if (!isInvariant(Operand) && Graph[Operand].Op != ValueOp::Undef)
        Families.join(V, Operand);
  }
  Families.compress();
  for (ValueId V = 0; V != Graph.size(); ++V)
    if (const ValueNode &N = Graph[V]; isComparison(N.Op))
      for (unsigned Side : {0, 1})
        if (ValueId Counted = N.Operands[Side]; !isInvariant(Counted))
          if (auto &Known = Comparisons[Families[Counted]];
              Known.size() < MaxComparisons)
            Known.push_back({Counted, N.Operands[1 - Side]});
}

ArrayRef<ValueShapes::Comparison>
ValueShapes::getComparisons(ValueId Phi) const {
  auto It = Comparisons.find(Families[Phi]);
  return It == Comparisons.end() ? ArrayRef<Comparison>() : It->second;
}

std::optional<ValueShapes::Induction>
ValueShapes::getInduction(ValueId V) const {
  const PhiEdges *Phi = Graph.getEdges(V);
  if (!Phi || Phi->Edges.size() != 2)
    return std::nullopt;
  bool BackFirst = Phi->Edges[0].IsBackEdge;
  const PhiEdge &Entry = Phi->Edges[BackFirst], &Back = Phi->Edges[!BackFirst];
  if (Entry.IsBackEdge || !Back.IsBackEdge || getSum(Back.Value).Root != V)
    return std::nullopt;
  return Induction{&Entry, &Back,
                   SignExtend64(getSum(Back.Value).Addend, Graph[V].Bits)};
}
