//===- RangeAnalysis.cpp - Bounds on a function's values ------------------===//
//
// A pipeline counts its stages in one of a few ways:
//
//   stage = stage + 1 == 3 ? 0 : stage + 1     compare and reset
//   stage = k - k / 3 * 3                      a remainder; see Remainders.cpp
//   for (s = 0; s < 3; ++s, tile += 4096)      a loop's bound
//
// The first and the last have a range only under a condition. So an arm of a
// select or an edge of a phi is evaluated again, a few operations deep, with
// the comparisons that must hold there. A pointer is treated as a counter of
// the bytes from its base.
//
// Ranges start empty and grow, one strongly connected component at a time. A
// loop's phi jumps to the next value that it is compared with, since counting
// up to a large bound would take as long as the loop.
//
//===----------------------------------------------------------------------===//

#include "RangeAnalysis.h"
#include "Remainders.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

/// How far a condition, and a value under it, are followed.
static constexpr unsigned MaxConditionNodes = 32, MaxDepth = 8;
static constexpr unsigned MaxBlindSteps = 4, MaxSweeps = 64;

/// What is known at one place, where each of some nodes is true or false.
class RangeAnalysis::Facts {
public:
  struct Comparison {
    ValueOp Test;
    std::array<ValueId, 2> Sides;
  };

  Facts(const RangeAnalysis &Analysis, ValueId Condition, bool Holds = true);

  SmallDenseMap<ValueId, bool, 8> Truths;
  SmallVector<Comparison, 4> Comparisons;
  /// No earlier node can be affected.
  ValueId First = NoValue;
  SmallDenseMap<ValueId, Range, 8> Evaluated;
};

/// The test of the swapped operands that holds where \p Test does not.
static ValueOp invert(ValueOp Test) {
  // Each test is next to its inverse.
  unsigned Index = unsigned(Test) - unsigned(ValueOp::Eq);
  return ValueOp(unsigned(ValueOp::Eq) + (Index ^ 1));
}

/// A condition, and the value of it for which alone \p V is not 0. That is how
/// a `bool` is kept in an integer.
static std::optional<std::pair<ValueId, bool>> findFlag(const ValueGraph &G,
                                                        ValueId V) {
  const ValueNode &N = G[V];
  if (N.Op == ValueOp::ZExt && G[N.Operands[0]].Bits == 1)
    return std::pair(N.Operands[0], true);
  if (N.Op != ValueOp::Select)
    return std::nullopt;
  std::optional<uint64_t> IfTrue = G.getConstant(N.Operands[1]),
                          IfFalse = G.getConstant(N.Operands[2]);
  if (!IfTrue || !IfFalse || !*IfTrue == !*IfFalse)
    return std::nullopt;
  return std::pair(N.Operands[0], *IfTrue != 0);
}

RangeAnalysis::Facts::Facts(const RangeAnalysis &Analysis, ValueId Condition,
                            bool Holds) {
  const ValueGraph &G = Analysis.Graph;
  SmallVector<std::pair<ValueId, bool>> Worklist;
  if (Condition != NoValue)
    Worklist.emplace_back(Condition, Holds);
  while (!Worklist.empty() && Truths.size() != MaxConditionNodes) {
    auto [V, True] = Worklist.pop_back_val();
    if (!Truths.try_emplace(V, True).second)
      continue;
    First = std::min(First, V);
    const ValueNode &N = G[V];
    if (N.Operands.size() < 2)
      continue;
    ValueId A = N.Operands[0], B = N.Operands[1];
    std::optional<uint64_t> Last = G.getConstant(N.Operands.back());
    if (N.Op == (True ? ValueOp::And : ValueOp::Or)) {
      Worklist.append({{B, True}, {A, True}});
    } else if (N.Op == ValueOp::Select) {
      // `a && b` and `a || b`, where b may be poison.
      if (Last == uint64_t(!True))
        Worklist.append({{B, True}, {A, true}});
      else if (G.getConstant(B) == uint64_t(!True))
        Worklist.append({{N.Operands[2], True}, {A, false}});
    } else if (Last && G[A].Bits == 1) {
      if (N.Op == ValueOp::Xor || N.Op == ValueOp::Ne || N.Op == ValueOp::Eq)
        Worklist.emplace_back(A, (True ^ *Last) != (N.Op == ValueOp::Eq));
    } else if (auto Flag =
                   Last == 0U && (N.Op == ValueOp::Ne || N.Op == ValueOp::Eq)
                       ? findFlag(G, A)
                       : std::nullopt) {
      Worklist.emplace_back(Flag->first,
                            (True == (N.Op == ValueOp::Ne)) == Flag->second);
    } else if (isComparison(N.Op) &&
               Analysis.getBase(A) == Analysis.getBase(B)) {
      Comparisons.push_back(True ? Comparison{N.Op, {A, B}}
                                 : Comparison{invert(N.Op), {B, A}});
      First = std::min({First, Analysis.Shapes.getSum(A).Root,
                        Analysis.Shapes.getSum(B).Root});
    }
  }
}

/// Whether two addresses with such offsets are in the order of the offsets.
static bool isWithinWindow(const Range &Offset) {
  return Offset.Lo >= 0 && isUInt<24>(Offset.Hi);
}

/// \p R, less what the comparisons rule out for \p V.
Range RangeAnalysis::refine(ValueId V, Range R, const Facts &Known) const {
  unsigned Bits = Graph[V].Bits;
  ValueShapes::Sum Own = Shapes.getSum(V);
  for (auto [Test, Sides] : Known.Comparisons)
    for (bool Swapped : {false, true}) {
      ValueShapes::Sum Tested = Shapes.getSum(Sides[Swapped]);
      if (Tested.Root != Own.Root || getBase(Sides[Swapped]) != getBase(V))
        continue;
      Int128 Distance = SignExtend64(Tested.Addend - Own.Addend, Bits);
      Range Moved = R.add(Bits, Distance), Limit = Ranges[Sides[!Swapped]];
      if (getBase(V) == NoValue || Test == ValueOp::Eq || Test == ValueOp::Ne ||
          (isWithinWindow(Moved) && isWithinWindow(Limit)))
        R = R.meet(Moved.satisfy(Test, Swapped, Limit).add(Bits, -Distance));
    }
  return R;
}

/// What an unwritten register brings to \p V. Some bits of a number may be set
/// later, and a kernel that works does so if the others start as 0. Nothing
/// makes an address of it.
static Range getUnwritten(const ValueShapes &Shapes, ValueId V) {
  return Shapes.getBase(V) == NoValue ? Range::of(0) : Range();
}

/// What \p V, an arithmetic node or a select, makes of its operands.
Range RangeAnalysis::transfer(ValueId V, Facts &Known, unsigned Depth) const {
  const ValueNode &N = Graph[V];
  auto Get = [&](ValueId Operand) {
    // Where the result has no base, an operand's offset is of no use.
    return getBase(Operand) != NoValue && getBase(V) == NoValue
               ? Range::full(Graph[Operand].Bits)
               : evaluateUnder(Operand, Known, Depth);
  };
  if (N.Op != ValueOp::Select) {
    ValueId A = N.Operands.front(), B = N.Operands.back();
    return computeRange(N.Op, N.Bits, Get(A), Get(B), Graph[A].Bits);
  }
  Range R;
  auto Truth = Known.Truths.find(N.Operands[0]);
  for (bool Holds : {true, false})
    if (ValueId Arm = N.Operands[2 - Holds];
        Truth == Known.Truths.end() || Truth->second == Holds)
      R = R.join(Graph[Arm].Op == ValueOp::Undef ? getUnwritten(Shapes, V)
                                                 : Get(Arm));
  return R;
}

/// Whether \p V is a base, or at a constant distance from one.
static bool isAtBase(const ValueShapes &Shapes, ValueId V) {
  return Shapes.getBase(V) == Shapes.getSum(V).Root;
}

Range RangeAnalysis::evaluateUnder(ValueId V, Facts &Known,
                                   unsigned Depth) const {
  Range R = Ranges[V];
  if (V < Known.First || R.isEmpty())
    return R;
  if (auto It = Known.Truths.find(V); It != Known.Truths.end())
    return Range::of(-int64_t(It->second));
  if (auto It = Known.Evaluated.find(V); It != Known.Evaluated.end())
    return It->second;
  ValueOp Op = Graph[V].Op;
  if (Depth && (isArithmetic(Op) || Op == ValueOp::Select) &&
      !isAtBase(Shapes, V))
    R = R.meet(transfer(V, Known, Depth - 1));
  return Known.Evaluated[V] = refine(V, R, Known);
}

/// What \p From brings to the phi \p V.
Range RangeAnalysis::evaluateEdge(ValueId V, ValueId From, ValueId When) const {
  if (Graph[From].Op == ValueOp::Undef)
    return getUnwritten(Shapes, V);
  if (getBase(From) != getBase(V))
    return Range::full(Graph[V].Bits);
  Facts Known(*this, When);
  return evaluateUnder(From, Known, MaxDepth);
}

Range RangeAnalysis::evaluate(ValueId V) const {
  const ValueNode &N = Graph[V];
  if (isAtBase(Shapes, V))
    return Range::of(SignExtend64(Shapes.getSum(V).Addend, N.Bits));
  if (std::optional<uint64_t> Max = getMaxValue(N))
    return Range::wrap(N.Bits, 0, *Max);
  if (N.Op == ValueOp::Opaque && N.Source == OpaqueSource::BitCount)
    return Range::wrap(N.Bits, -1, 64);
  if (N.Op == ValueOp::Constant)
    return Range::of(SignExtend64(N.Imm, N.Bits));
  if (N.Op == ValueOp::Shuffle && Graph.isBeforeBranches(V) &&
      getBase(N.Operands[0]) == NoValue)
    return Ranges[N.Operands[0]];

  Range R;
  if (N.Op == ValueOp::Phi) {
    if (const PhiEdges *Phi = Graph.getEdges(V))
      for (const PhiEdge &Edge : Phi->Edges)
        R = R.join(evaluateEdge(V, Edge.Value, Edge.When));
    else
      for (ValueId From : N.Operands)
        R = R.join(evaluateEdge(V, From, NoValue));
    return R;
  }
  if (!isArithmetic(N.Op) && N.Op != ValueOp::Select)
    return Range::full(N.Bits);

  ValueId Choice = Shapes.getChoice(V);
  for (bool Holds : {true, false}) {
    Facts Known(*this, Choice, Holds);
    R = R.join(transfer(V, Known, MaxDepth));
    if (Choice == NoValue)
      break;
  }
  if (Shapes.hasQuotient(V) && (N.Op == ValueOp::Add || N.Op == ValueOp::Sub))
    R = R.meet(boundRemainder(Graph, Shapes, Ranges, V));
  return R;
}

/// How often the loop may go round, if it does so only while \p Counter plus
/// \p Addend, truncated to the width of \p Limit, is not \p Limit.
std::optional<Int128> RangeAnalysis::countTrips(ValueId Counter,
                                                uint64_t Addend,
                                                ValueId Limit) const {
  ValueShapes::Induction IV = *Shapes.getInduction(Counter);
  unsigned Bits = Graph[Limit].Bits;
  Facts Known(*this, IV.Entry->When);
  Range Start = evaluateEdge(Counter, IV.Entry->Value, IV.Entry->When);
  if (Bits != Graph[Counter].Bits)
    Start =
        computeRange(ValueOp::Trunc, Bits, Start, Start, Graph[Counter].Bits);
  Range Distance =
      computeRange(ValueOp::Sub, Bits, evaluateUnder(Limit, Known, MaxDepth),
                   Start, Bits)
          .add(Bits, -Int128(SignExtend64(Addend, Bits)));
  Int128 Step = IV.Step;
  if (Distance.Lo % Step || Distance.Stride % Step ||
      std::min(Distance.Lo / Step, Distance.Hi / Step) < 0)
    return std::nullopt;
  return std::max(Distance.Lo / Step, Distance.Hi / Step);
}

/// The range that the loop's trip count gives \p Phi.
std::optional<Range> RangeAnalysis::boundByTrips(ValueId Phi) const {
  std::optional<ValueShapes::Induction> Own = Shapes.getInduction(Phi);
  if (!Own)
    return std::nullopt;
  std::optional<Int128> ByLimit, BySibling;
  auto Lower = [](std::optional<Int128> &Least, std::optional<Int128> Trips) {
    if (Trips && (!Least || Trips < Least))
      Least = Trips;
  };
  bool IsCounter = false;
  Facts Continues(*this, Own->Back->When);
  for (auto [Test, Sides] : Continues.Comparisons)
    for (bool Swapped : {false, true}) {
      // LLVM widens a counter that indexes memory, and tests its low half.
      const ValueNode &Tested = Graph[Sides[Swapped]];
      bool IsNarrowed = Test == ValueOp::Ne && Tested.Op == ValueOp::Trunc;
      auto [Counter, Addend] =
          Shapes.getSum(IsNarrowed ? Tested.Operands[0] : Sides[Swapped]);
      IsCounter |= Counter == Phi;
      std::optional<ValueShapes::Induction> IV = Shapes.getInduction(Counter);
      if (!IV || !IV->Step || getBase(Counter) != NoValue ||
          Graph.getEdges(Counter)->Block != Graph.getEdges(Phi)->Block)
        continue;
      if (Test == ValueOp::Ne && Shapes.isInvariant(Sides[!Swapped]))
        Lower(ByLimit, countTrips(Counter, Addend, Sides[!Swapped]));
      // A counter that keeps to so few values has not wrapped.
      Int128 Size = std::max<Int128>(IV->Step, -Int128(IV->Step));
      Int128 Span = Int128(Ranges[Counter].Hi) - Ranges[Counter].Lo;
      if (!IsNarrowed && Span + Size <= maxIntN(Graph[Counter].Bits))
        Lower(BySibling, std::max<Int128>(Span, 0) / Size);
    }
  // Counters that bounded each other would never start to grow.
  if (!IsCounter)
    Lower(ByLimit, BySibling);
  if (!ByLimit)
    return std::nullopt;
  unsigned Bits = Graph[Phi].Bits;
  Range Travelled =
      computeRange(ValueOp::Mul, Bits, Range::wrap(Bits, 0, *ByLimit),
                   Range::of(Own->Step), Bits);
  return computeRange(ValueOp::Add, Bits,
                      evaluateEdge(Phi, Own->Entry->Value, Own->Entry->When),
                      Travelled, Bits);
}

/// \p New, with each end that has moved taken on to where a comparison may stop
/// it.
Range RangeAnalysis::widen(ValueId Phi, const Range &New) {
  const Range &Old = Ranges[Phi];
  if (Old.isEmpty() || Old == New)
    return New;
  unsigned Bits = Graph[Phi].Bits;
  Range All = Range::full(Bits);
  std::optional<Int128> Below, Above;
  for (auto [Counted, Limit] : Shapes.getComparisons(Phi)) {
    const Range &Stop = Ranges[Limit];
    int64_t Lead =
        SignExtend64(Shapes.getSum(Counted).Addend, Graph[Counted].Bits);
    for (Int128 End : {Stop.Lo, Stop.Hi})
      for (Int128 At : {End - Lead - 1, End - Lead, End - Lead + 1, End - 1,
                        End, End + 1}) {
        if (At >= All.Lo && At <= New.Lo)
          Below = std::max(Below.value_or(At), At);
        if (At <= All.Hi && At >= New.Hi)
          Above = std::min(Above.value_or(At), At);
      }
  }
  bool Falls = New.Lo<Old.Lo, Rises = New.Hi> Old.Hi;
  bool Blind = (Falls && !Below) || (Rises && !Above);
  const Range &Last = Blind && ++BlindSteps[Phi] > MaxBlindSteps ? All : New;
  return New.extend(Falls ? Below.value_or(Last.Lo) : New.Lo,
                    Rises ? Above.value_or(Last.Hi) : New.Hi);
}

void RangeAnalysis::solve(ArrayRef<ValueId> Cycle) {
  bool Changed = true;
  for (unsigned Sweep = 0; std::exchange(Changed, false); ++Sweep)
    for (ValueId V : Cycle) {
      Range New = Ranges[V].join(evaluate(V));
      const PhiEdges *Phi = Graph.getEdges(V);
      bool HeadsLoop = Graph[V].Op == ValueOp::Phi &&
                       (!Phi || any_of(Phi->Edges, [](const PhiEdge &Edge) {
                         return Edge.IsBackEdge;
                       }));
      if (HeadsLoop)
        New = widen(V, New);
      if (std::optional<Range> Bound = boundByTrips(V))
        New = Ranges[V].join(New.meet(*Bound));
      // Give up on the phis that still grow, and at last on all of them.
      if (Graph[V].Op == ValueOp::Phi &&
          Sweep >= MaxSweeps * (New == Ranges[V] ? 2 : 1))
        New = Range::full(Graph[V].Bits);
      Changed |= std::exchange(Ranges[V], New) != New;
    }
  // Every range holds now, so each may be used to narrow the others.
  for (unsigned Sweep = 0; Sweep != 2; ++Sweep)
    for (ValueId V : Cycle)
      Ranges[V] = evaluate(V).meet(Ranges[V]);
}

namespace {
struct Dependent {
  SmallVector<const Dependent *, 2> Inputs;
};
} // namespace

template <> struct llvm::GraphTraits<const Dependent *> {
  using NodeRef = const Dependent *;
  using ChildIteratorType = const NodeRef *;
  static NodeRef getEntryNode(NodeRef N) { return N; }
  // NOLINTBEGIN(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef N) { return N->Inputs.begin(); }
  static ChildIteratorType child_end(NodeRef N) { return N->Inputs.end(); }
  // NOLINTEND(readability-identifier-naming)
};

RangeAnalysis::RangeAnalysis(const ValueGraph &Graph)
    : Graph(Graph), Shapes(Graph), Ranges(Graph.size()) {
  // One more node, which depends on all the others, is the way in.
  std::vector<Dependent> Nodes(Graph.size() + 1);
  const Dependent *Root = &Nodes.back();
  auto Link = [&](ValueId V, ValueId Input) {
    if (Input != NoValue)
      Nodes[V].Inputs.push_back(&Nodes[Input]);
  };
  auto LinkEdges = [&](ValueId V, bool Back) {
    const PhiEdges *Phi = Graph.getEdges(V);
    for (const PhiEdge &Edge : Phi ? Phi->Edges : ArrayRef<PhiEdge>())
      if (Edge.IsBackEdge == Back) {
        Link(V, Edge.Value);
        Link(V, Edge.When);
      }
    return Phi;
  };
  for (ValueId V = 0; V != Graph.size(); ++V) {
    Link(Graph.size(), V);
    ValueOp Op = Graph[V].Op;
    if (!LinkEdges(V, /*Back=*/false) && Op != ValueOp::Opaque &&
        Op != ValueOp::Load)
      for (ValueId Operand : Graph[V].Operands)
        Link(V, Operand);
  }
  std::vector<unsigned> Rank(Nodes.size());
  unsigned Count = 0;
  for (const Dependent *N : post_order(Root))
    Rank[N - Nodes.data()] = Count++;
  for (ValueId V = 0; V != Graph.size(); ++V)
    LinkEdges(V, /*Back=*/true);

  for (auto It = scc_begin(Root); It->front() != Root; ++It) {
    SmallVector<ValueId> Members;
    for (const Dependent *N : *It)
      Members.push_back(N - Nodes.data());
    sort(Members, [&](ValueId A, ValueId B) { return Rank[A] < Rank[B]; });
    if (It.hasCycle())
      solve(Members);
    else
      Ranges[Members.front()] = evaluate(Members.front());
  }
}

Range RangeAnalysis::get(ValueId V, ValueId When) const {
  Facts Known(*this, When);
  Range R = evaluateUnder(V, Known, MaxDepth);
  return R.isEmpty() ? Range::full(Graph[V].Bits) : R;
}
