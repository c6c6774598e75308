//===- Remainders.cpp - Bounds on a number less its quotient --------------===//
//
// By the time that `k % 3` is PTX, it reads
//
//   q = k * 0xAAAAAAAB >> 33;   r = k - 3 * q
//
// or one of many variants, perhaps scaled and spread over a loop's counters.
// None of them is matched. Each rounding is written as an exact division less
// an error, here q = (k * 0xAAAAAAAB - e) / 2^33 with e below 2^33. In the sum
// k all but cancels, and the errors' bounds leave -0.5 < r < 3.
//
//===----------------------------------------------------------------------===//

#include "Remainders.h"
#include "llvm/ADT/DynamicAPInt.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;

namespace {

using Integer = DynamicAPInt;

/// A node, and what is meant of it.
enum class Part : uint8_t {
  Signed,   ///< Its value, read as signed.
  Unsigned, ///< Its value, read as unsigned.
  Error,    ///< What it rounds away.
  Trips,    ///< How often the loop that it heads has gone round.
};
using Variable = std::pair<ValueId, Part>;

/// Constant plus each variable times its coefficient.
template <typename T> struct LinearForm {
  SmallMapVector<Variable, T, 4> Terms;
  T Constant{0};
};

/// A form that equals a node's value modulo its width.
using Congruence = LinearForm<uint64_t>;

/// A form over Denominator that equals a value.
struct Fraction : LinearForm<Integer> {
  Integer Denominator{1};

  void add(const Fraction &Other, const Integer &Factor) {
    Integer Common = lcm(Denominator, Other.Denominator);
    Integer Mine = Common / Denominator,
            Theirs = Common / Other.Denominator * Factor;
    for (auto &Term : Terms)
      Term.second *= Mine;
    for (const auto &[Name, Coefficient] : Other.Terms)
      Terms[Name] += Coefficient * Theirs;
    Constant = Constant * Mine + Other.Constant * Theirs;
    Denominator = Common;
  }
};

class Expander {
public:
  Expander(const ValueGraph &Graph, const ValueShapes &Shapes,
           ArrayRef<Range> Ranges)
      : Graph(Graph), Shapes(Shapes), Ranges(Ranges) {}

  Range bound(ValueId V);

private:
  void collect(ValueId V, uint64_t Factor, Congruence &Into);
  bool collectOperands(ValueId V, uint64_t Factor, Congruence &Into);
  Fraction expand(const Congruence &Form, unsigned Bits);
  Fraction expand(Variable X);
  std::optional<Fraction> expandQuotient(ValueId V);
  Fraction expandExactly(ValueId V, Part Reading);
  std::pair<Integer, Integer> getBounds(Variable X) const;
  std::pair<Integer, Integer> getBounds(const Fraction &F) const;

  const ValueGraph &Graph;
  const ValueShapes &Shapes;
  ArrayRef<Range> Ranges;
  SmallDenseMap<ValueId, std::pair<Integer, Integer>> Errors;
  /// A phi that stands for each loop's block.
  SmallDenseMap<const void *, ValueId> Loops;
  /// The dividends that may have wrapped, and so are not taken apart.
  SmallDenseMap<ValueId, Part> Dividends;
  unsigned Budget = 160;
};

} // namespace

static Integer toInteger(Int128 Value) {
  if (Value == int64_t(Value))
    return Integer(int64_t(Value));
  return Integer(APInt(128, {uint64_t(Value), uint64_t(Value >> 64)}));
}

static Fraction asFraction(Variable X) {
  Fraction F;
  F.Terms[X] = 1;
  return F;
}

/// Returns false unless \p V is linear in its operands.
bool Expander::collectOperands(ValueId V, uint64_t Factor, Congruence &Into) {
  const ValueNode &N = Graph[V];
  if (std::optional<ValueShapes::Induction> IV = Shapes.getInduction(V)) {
    if (Shapes.getBase(IV->Entry->Value) != Shapes.getBase(V))
      return false;
    ValueId Loop = Loops.try_emplace(Graph.getEdges(V)->Block, V).first->second;
    Into.Terms[{Loop, Part::Trips}] += Factor * IV->Step;
    collect(IV->Entry->Value, Factor, Into);
    return true;
  }
  if (!isArithmetic(N.Op) ||
      (Shapes.getBase(V) == NoValue && any_of(N.Operands, [&](ValueId X) {
         return Shapes.getBase(X) != NoValue;
       })))
    return false;

  ValueId A = N.Operands.front(), B = N.Operands.back();
  if (N.Op == ValueOp::Mul && Graph.getConstant(A))
    std::swap(A, B);
  std::optional<uint64_t> C = Graph.getConstant(B);
  if (N.Op == ValueOp::Add || N.Op == ValueOp::Sub) {
    collect(B, N.Op == ValueOp::Add ? Factor : -Factor, Into);
  } else if (C && N.Op == ValueOp::Mul) {
    Factor *= *C;
  } else if (C && N.Op == ValueOp::Shl && *C < N.Bits) {
    Factor <<= *C;
  } else if (uint64_t Unit = -SignExtend64(C.value_or(0), N.Bits);
             N.Op == ValueOp::And && isPowerOf2_64(Unit)) {
    Errors[V] = {Integer(0), toInteger(Unit - 1)};
    Into.Terms[{V, Part::Error}] -= Factor;
  } else if (N.Op != ValueOp::Trunc) {
    return false;
  }
  collect(A, Factor, Into);
  return true;
}

/// Adds \p Factor times \p V, or times its distance from its base.
void Expander::collect(ValueId V, uint64_t Factor, Congruence &Into) {
  if (Ranges[V].isConstant() && Shapes.isInvariant(V)) {
    Into.Constant += Factor * Ranges[V].Lo;
    return;
  }
  if (auto It = Dividends.find(V); It != Dividends.end()) {
    Into.Terms[*It] += Factor;
    return;
  }
  Budget -= Budget != 0;
  if (!Budget || !collectOperands(V, Factor, Into))
    Into.Terms[{V, Part::Signed}] += Factor;
}

Fraction Expander::expand(const Congruence &Form, unsigned Bits) {
  Fraction F;
  F.Constant = SignExtend64(Form.Constant, Bits);
  for (auto [X, Coefficient] : Form.Terms)
    if (int64_t Factor = SignExtend64(Coefficient, Bits))
      F.add(expand(X), Integer(Factor));
  return F;
}

/// \p V, read in one way, with no wrap left in it.
Fraction Expander::expandExactly(ValueId V, Part Reading) {
  unsigned Bits = Graph[V].Bits;
  bool Signed = Reading == Part::Signed;
  // A dividend that is found on the way may cancel in a second try.
  for (size_t Known = -1;
       std::exchange(Known, Dividends.size()) != Dividends.size();) {
    Congruence Form;
    collect(V, 1, Form);
    Fraction F = expand(Form, Bits);
    auto [Lo, Hi] = getBounds(F);
    if (Lo >= (Signed ? minIntN(Bits) : 0) &&
        Hi <= toInteger(Signed ? maxIntN(Bits) : maxUIntN(Bits)))
      return F;
  }
  Dividends.try_emplace(V, Reading);
  return asFraction({V, Reading});
}

/// The value of \p V, if it extends or divides its first operand.
std::optional<Fraction> Expander::expandQuotient(ValueId V) {
  using enum ValueOp;
  const ValueNode &N = Graph[V];
  if (!isArithmetic(N.Op) || Shapes.getBase(N.Operands[0]) != NoValue)
    return std::nullopt;
  bool Signed = is_contained({SExt, AShr, MulHiS, SDiv}, N.Op);
  Part Reading = Signed ? Part::Signed : Part::Unsigned;
  if (N.Op == ZExt || N.Op == SExt)
    return expandExactly(N.Operands[0], Reading);

  std::optional<uint64_t> C = Graph.getConstant(N.Operands.back());
  if (!C)
    return std::nullopt;
  Int128 Operand = Signed ? Int128(SignExtend64(*C, N.Bits)) : *C;
  Int128 Factor = 1, Divisor = 0;
  if ((N.Op == LShr || N.Op == AShr) && *C < N.Bits)
    Divisor = Int128(1) << *C;
  else if (N.Op == UDiv || N.Op == SDiv)
    Divisor = Operand;
  else if (N.Op == MulHiU || N.Op == MulHiS)
    std::tie(Factor, Divisor) = std::pair(Operand, Int128(1) << N.Bits);
  if (Divisor <= 0)
    return std::nullopt;

  // A signed division rounds toward zero, and all the others down.
  bool RoundsUp = N.Op == SDiv && Ranges[N.Operands[0]].Lo < 0;
  Errors[V] = {toInteger(RoundsUp ? 1 - Divisor : 0), toInteger(Divisor - 1)};
  Fraction F;
  F.add(expandExactly(N.Operands[0], Reading), toInteger(Factor));
  F.add(asFraction({V, Part::Error}), Integer(-1));
  F.Denominator *= toInteger(Divisor);
  return F;
}

/// Something that is congruent to \p X.
Fraction Expander::expand(Variable X) {
  if (X.second == Part::Signed && Shapes.getBase(X.first) == NoValue) {
    if (const Range &R = Ranges[X.first]; R.isConstant()) {
      Fraction F;
      F.Constant = R.Lo;
      return F;
    }
    if (std::optional<Fraction> F =
            Budget ? expandQuotient(X.first) : std::nullopt)
      return *F;
  }
  return asFraction(X);
}

std::pair<Integer, Integer> Expander::getBounds(Variable X) const {
  auto [V, What] = X;
  const Range &R = Ranges[V];
  switch (What) {
  case Part::Signed:
    return {Integer(R.Lo), Integer(R.Hi)};
  case Part::Unsigned: {
    auto [Lo, Hi] = R.getUnsigned(Graph[V].Bits);
    return {toInteger(Lo), toInteger(Hi)};
  }
  case Part::Error:
    return Errors.at(V);
  case Part::Trips:
    return {Integer(0), toInteger(UINT64_MAX)};
  }
  llvm_unreachable("unknown part");
}

std::pair<Integer, Integer> Expander::getBounds(const Fraction &F) const {
  Integer Lo = F.Constant, Hi = F.Constant;
  for (const auto &[X, Coefficient] : F.Terms) {
    auto [Min, Max] = getBounds(X);
    Lo += Coefficient * (Coefficient < 0 ? Max : Min);
    Hi += Coefficient * (Coefficient < 0 ? Min : Max);
  }
  return {ceilDiv(Lo, F.Denominator), floorDiv(Hi, F.Denominator)};
}

Range Expander::bound(ValueId V) {
  unsigned Bits = Graph[V].Bits;
  Congruence Form;
  collect(V, 1, Form);
  Fraction F = expand(Form, Bits);

  // A dividend that may have wrapped is one variable, but the sum has its
  // terms. Trade as much of the one for the others as is whole.
  Fraction Traded;
  auto Found = Dividends;
  Dividends.clear();
  for (const auto &[X, Coefficient] : F.Terms) {
    Integer Whole =
        floorDiv(2 * Coefficient + F.Denominator, 2 * F.Denominator);
    if (Whole == 0 || abs(Whole) > INT64_MAX || X.second > Part::Unsigned ||
        Graph[X.first].Bits < Bits || Form.Terms.lookup(X))
      continue;
    collect(X.first, int64_t(Whole), Form);
    Traded.add(asFraction(X), -Whole);
  }
  if (!Traded.Terms.empty()) {
    Dividends = std::move(Found);
    F = expand(Form, Bits);
    F.add(Traded, Integer(1));
  }

  auto [Lo, Hi] = getBounds(F);
  if (Lo < INT64_MIN || Hi > INT64_MAX)
    return Range::full(Bits);
  return Range::wrap(Bits, int64_t(Lo), int64_t(Hi));
}

Range tilefit::boundRemainder(const ValueGraph &Graph,
                              const ValueShapes &Shapes, ArrayRef<Range> Ranges,
                              ValueId V) {
  return Expander(Graph, Shapes, Ranges).bound(V);
}
