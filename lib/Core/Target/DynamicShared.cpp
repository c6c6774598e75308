//===- DynamicShared.cpp - How much dynamic shared memory -----------------===//
//
// Each node gets an interval: of its value, or of its offset in dynamic shared
// memory. The result only words a finding, and no rewrite may rest on it: it
// ignores the conditions around an access, and takes nothing to overflow.
//
//===----------------------------------------------------------------------===//

#include "DynamicShared.h"
#include "Registers.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>
#include <queue>

using namespace llvm;
using namespace tilefit;

namespace {

constexpr double Infinity = HUGE_VAL;
/// A larger offset names another CTA of the cluster.
constexpr double WindowBytes = 1 << 24;
/// How often an interval may grow before it is widened.
constexpr unsigned MaxChanges = 8;

struct Interval {
  double Lo = -Infinity, Hi = Infinity;
  bool IsOffset = false;

  bool isNatural() const { return !IsOffset && Lo >= 0; }
  bool isConstant() const { return !IsOffset && Lo == Hi; }
  bool operator==(const Interval &) const = default;
};

/// What nothing is known of, and the same where it comes from outside.
constexpr Interval Anything, Index{0, Infinity};

class ExtentFinder {
public:
  ExtentFinder(const ValueGraph &Graph,
               const SmallPtrSetImpl<const void *> &Arrays, unsigned Threads)
      : Graph(Graph), Arrays(Arrays), Threads(Threads), Values(Graph.size()) {}

  void solve();
  /// The end of \p Bytes at \p Address; 0 if that is not known.
  uint64_t getEnd(ValueId Address, uint64_t Bytes) const;

private:
  std::optional<Interval> evaluate(const ValueNode &N) const;

  const ValueGraph &Graph;
  const SmallPtrSetImpl<const void *> &Arrays;
  unsigned Threads;
  /// Empty until a value is known to arrive.
  std::vector<std::optional<Interval>> Values;
};

} // namespace

static Interval join(Interval A, Interval B) {
  if (A.IsOffset != B.IsOffset)
    return Anything;
  return {std::min(A.Lo, B.Lo), std::max(A.Hi, B.Hi), A.IsOffset};
}

static Interval multiply(Interval A, Interval B) {
  if (A.IsOffset || B.IsOffset)
    return Anything;
  auto Times = [](double X, double Y) { return X && Y ? X * Y : 0; };
  auto [Lo, Hi] = std::minmax({Times(A.Lo, B.Lo), Times(A.Lo, B.Hi),
                               Times(A.Hi, B.Lo), Times(A.Hi, B.Hi)});
  return {Lo, Hi};
}

static Interval combine(ValueOp Op, Interval A, Interval B) {
  switch (Op) {
  case ValueOp::Add:
    if (A.IsOffset && B.IsOffset)
      return Anything;
    return {A.Lo + B.Lo, A.Hi + B.Hi, A.IsOffset || B.IsOffset};
  case ValueOp::Sub:
    return {A.Lo - B.Hi, A.Hi - B.Lo, A.IsOffset && !B.IsOffset};
  case ValueOp::Mul:
    return multiply(A, B);
  case ValueOp::Shl:
    return multiply(A, {std::exp2(B.Lo), std::exp2(B.Hi)});
  case ValueOp::LShr:
  case ValueOp::AShr:
    B = {std::exp2(B.Lo), std::exp2(B.Hi)};
    [[fallthrough]];
  case ValueOp::UDiv:
  case ValueOp::SDiv:
    if (!A.isNatural() || B.IsOffset || B.Lo < 1)
      return Anything;
    return {std::floor(A.Lo / B.Hi), std::floor(A.Hi / B.Lo)};
  case ValueOp::URem:
  case ValueOp::SRem:
    return A.isNatural() && B.isNatural() ? Interval{0, B.Hi} : Anything;
  case ValueOp::And:
    if (B.isNatural() && !std::isinf(B.Hi))
      return {0, B.Hi};
    // A negative mask takes away at most the bits that it lacks.
    if (B.isConstant())
      return {A.isNatural() ? 0 : A.Lo + B.Lo + 1, A.Hi, A.IsOffset};
    return A.isNatural() ? Interval{0, A.Hi} : Anything;
  case ValueOp::Or:
    return B.isNatural() ? Interval{A.isNatural() ? std::max(A.Lo, B.Lo) : A.Lo,
                                    A.Hi + B.Hi, A.IsOffset}
                         : Anything;
  case ValueOp::Xor:
    return B.isNatural() ? Interval{A.isNatural() ? 0 : A.Lo - B.Hi,
                                    A.Hi + B.Hi, A.IsOffset}
                         : Anything;
  case ValueOp::UMin:
  case ValueOp::UMax:
  case ValueOp::SMin:
  case ValueOp::SMax:
    return join(A, B);
  default:
    return Anything;
  }
}

std::optional<Interval> ExtentFinder::evaluate(const ValueNode &N) const {
  switch (N.Op) {
  case ValueOp::Constant: {
    double Value = N.Bits > 1 ? SignExtend64(N.Imm, N.Bits) : int64_t(N.Imm);
    return Interval{Value, Value};
  }
  case ValueOp::Undef:
    return std::nullopt;
  case ValueOp::Symbol:
    return Arrays.contains(N.Origin) ? Interval{0, 0, true} : Anything;
  case ValueOp::ThreadId:
    return Interval{0, Threads - 1.0};
  case ValueOp::LaneId:
    return Interval{0, ThreadsPerWarp - 1.0};
  case ValueOp::Argument:
  case ValueOp::CallResult:
  case ValueOp::ClusterRank:
  case ValueOp::Load:
  case ValueOp::Opaque:
    return Index;
  case ValueOp::ZExt:
    if (const std::optional<Interval> &A = Values[N.Operands[0]];
        A && !A->IsOffset && A->Lo < 0)
      return Index;
    [[fallthrough]];
  case ValueOp::SExt:
  case ValueOp::Trunc:
  case ValueOp::ToGeneric:
  case ValueOp::FromGeneric:
  case ValueOp::Shuffle:
    return Values[N.Operands[0]];
  case ValueOp::Select:
  case ValueOp::Phi: {
    std::optional<Interval> Result;
    for (ValueId V : drop_begin(N.Operands, N.Op == ValueOp::Select))
      if (const std::optional<Interval> &In = Values[V])
        Result = join(Result.value_or(*In), *In);
    return Result;
  }
  default:
    if (N.Bits == 1)
      return Interval{0, 1};
    if (N.Operands.size() != 2)
      return Anything;
    const auto &A = Values[N.Operands[0]], &B = Values[N.Operands[1]];
    if (!A || !B)
      return std::nullopt;
    // Where the order is free, a mask or an offset may stand on either side.
    bool Swaps =
        is_contained({ValueOp::And, ValueOp::Or, ValueOp::Xor}, N.Op) &&
        (A->isConstant() || B->IsOffset);
    Interval Result = Swaps ? combine(N.Op, *B, *A) : combine(N.Op, *A, *B);
    return Result.Lo < Infinity && Result.Hi > -Infinity ? Result : Anything;
  }
}

void ExtentFinder::solve() {
  std::vector<SmallVector<ValueId, 2>> Users(Graph.size());
  std::vector<unsigned> Changes(Graph.size());
  std::queue<ValueId> Work;
  for (ValueId V : seq(Graph.size())) {
    for (ValueId Operand : Graph[V].Operands)
      Users[Operand].push_back(V);
    Work.push(V);
  }
  for (; !Work.empty(); Work.pop()) {
    ValueId V = Work.front();
    std::optional<Interval> New = evaluate(Graph[V]), &Old = Values[V];
    if (New && Old)
      New = join(*Old, *New);
    if (!New || New == Old)
      continue;
    if (Old && ++Changes[V] > MaxChanges) {
      New->Lo = New->Lo < Old->Lo ? -Infinity : New->Lo;
      New->Hi = New->Hi > Old->Hi ? Infinity : New->Hi;
    }
    Old = New;
    for (ValueId User : Users[V])
      Work.push(User);
  }
}

uint64_t ExtentFinder::getEnd(ValueId Address, uint64_t Bytes) const {
  Interval At =
      Address == NoValue ? Anything : Values[Address].value_or(Anything);
  return At.IsOffset && At.Lo >= 0 && At.Lo < WindowBytes
             ? uint64_t(At.Lo) + Bytes
             : 0;
}

std::optional<uint64_t>
tilefit::findDynamicExtent(const AddressFunction &F,
                           const SmallPtrSetImpl<const void *> &Arrays,
                           unsigned MaxThreads) {
  const ValueGraph &Graph = F.Graph;
  if (none_of(seq(Graph.size()), [&](ValueId V) {
        return Graph[V].Op == ValueOp::Symbol &&
               Arrays.contains(Graph[V].Origin);
      }))
    return std::nullopt;

  ExtentFinder Finder(Graph, Arrays,
                      MaxThreads ? MaxThreads : MaxThreadsPerBlock);
  Finder.solve();
  uint64_t Extent = 0;
  auto Touch = [&](ValueId Address, uint64_t Bytes) {
    Extent = std::max(Extent, Finder.getEnd(Address, Bytes));
  };
  for (const Step &S : F.Steps) {
    if (S.What == Step::Kind::Load) {
      Touch(Graph[S.Value].Operands[0], Graph[S.Value].Bits / 8);
    } else if (S.What == Step::Kind::Store) {
      Touch(S.Address, Graph[S.Value].Bits / 8);
    } else if (S.What == Step::Kind::Copy) {
      Touch(S.Address, S.Bytes);
      Touch(S.Value, S.Bytes);
    } else if (S.What == Step::Kind::Expose) {
      Touch(S.Address, 1);
    }
  }
  return Extent;
}
