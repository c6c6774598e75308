//===- Footprint.cpp - Prove that two accesses never overlap --------------===//
//
// An address is put in the form
//
//     Table[%tid.x] + Scale1 * Term1 + Scale2 * Term2 + ...     (mod 2^32)
//
// where the table is found by evaluating it for every thread, which makes any
// swizzle exact, and the terms are whatever cannot be evaluated. In the
// distance between two addresses, a term cancels if all threads agree on it and
// both scale it alike. Any other term may be anything, but moves the distance
// only by multiples of its scale. So the accesses are disjoint if their tables
// are, modulo the largest power of two that divides all those scales.
//
//===----------------------------------------------------------------------===//

#include "tilefit/Core/Footprint.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/bit.h"
#include <map>

using namespace llvm;
using namespace tilefit;

static constexpr unsigned FormBits = 32, WarpSize = 32;

namespace {

struct Term {
  /// A node's index, or a variable's Origin.
  std::pair<ValueId, const void *> Key;
  uint32_t Scale = 0;
  bool Uniform = false;
};

struct Form {
  /// One entry for each thread, or one for all.
  SmallVector<uint64_t, 1> Table = {0};
  /// Sorted by key.
  SmallVector<Term, 2> Terms;
  /// The table is the whole value, not just its low bits.
  bool Exact = false;
  /// All threads agree on the whole value, bits beyond the form's included.
  bool Uniform = false;

  uint64_t at(size_t Thread) const {
    return Table[Table.size() == 1 ? 0 : Thread];
  }
  /// The low bits that the table alone decides.
  unsigned getKnownBits() const {
    uint32_t Scales = 0;
    for (const Term &T : Terms)
      Scales |= T.Scale;
    return countr_zero(Scales);
  }
  uint64_t getPossibleOnes() const {
    uint64_t Ones = 0;
    for (uint64_t Entry : Table)
      Ones |= Entry;
    return Ones;
  }
  unsigned getTrailingZeros() const {
    return std::min<unsigned>(getKnownBits(), countr_zero(getPossibleOnes()));
  }
};

/// Sorted, disjoint half-open ranges.
using Ranges = std::vector<std::pair<uint64_t, uint64_t>>;

} // namespace

class Footprints::Impl {
public:
  Impl(const ValueGraph &Graph, ThreadShape Threads)
      : Graph(Graph), Threads(Threads) {}
  bool areDisjoint(const MemoryRange &A, const MemoryRange &B);

private:
  MemoryRange peelOffsets(MemoryRange Access) const;
  bool compare(const MemoryRange &A, const MemoryRange &B);
  const Form &getForm(ValueId Root);
  Form compute(ValueId V) const;
  std::optional<Form> computeLeaf(ValueId V) const;
  std::optional<Form> computeLinear(ValueId V, ArrayRef<const Form *> In) const;
  std::optional<Form> fold(ValueId V, ArrayRef<const Form *> In) const;
  Form approximate(ValueId V, ArrayRef<const Form *> In) const;
  Form tabulate(function_ref<uint64_t(unsigned)> Entry) const;
  const Ranges &getRanges(const MemoryRange &Access, uint64_t Modulus);

  const ValueGraph &Graph;
  ThreadShape Threads;
  std::map<ValueId, Form> Forms;
  std::map<std::tuple<ValueId, int64_t, unsigned, uint64_t>, Ranges> Covered;
  /// By both addresses, both sizes, and the distance between the offsets.
  DenseMap<std::tuple<uint64_t, uint64_t, uint32_t>, bool> Answers;
};

static Form makeTerm(ValueId V, bool Uniform) {
  return {.Terms = {{{V, nullptr}, 1, Uniform}}};
}

static bool areUniform(ArrayRef<const Form *> Forms) {
  return all_of(Forms, [](const Form *F) { return F->Uniform; });
}

/// A + Factor * B
static Form addScaled(const Form &A, uint32_t Factor, const Form &B) {
  Form Sum;
  Sum.Table.resize(std::max(A.Table.size(), B.Table.size()));
  for (auto [Thread, Entry] : enumerate(Sum.Table))
    Entry = uint32_t(A.at(Thread) + Factor * B.at(Thread));
  Sum.Terms = A.Terms;
  for (const Term &T : B.Terms) {
    auto *It = partition_point(
        Sum.Terms, [&](const Term &Old) { return Old.Key < T.Key; });
    if (It == Sum.Terms.end() || It->Key != T.Key)
      It = Sum.Terms.insert(It, {T.Key, 0, T.Uniform});
    It->Scale += Factor * T.Scale;
  }
  erase_if(Sum.Terms, [](const Term &T) { return T.Scale == 0; });
  return Sum;
}

Form Footprints::Impl::tabulate(function_ref<uint64_t(unsigned)> Entry) const {
  return {.Table = map_to_vector<1>(seq(Threads.MaxX), Entry), .Exact = true};
}

/// Empty for a node whose value follows from its operands.
std::optional<Form> Footprints::Impl::computeLeaf(ValueId V) const {
  const ValueNode &N = Graph[V];
  switch (N.Op) {
  case ValueOp::Constant:
    return Form{.Table = {N.Imm & maskTrailingOnes<uint64_t>(N.Bits)},
                .Exact = true};
  case ValueOp::Symbol: {
    if (!N.Origin || N.Bits < FormBits)
      return makeTerm(V, /*Uniform=*/false);
    uint32_t Align = isPowerOf2_32(N.Imm) ? N.Imm : 1;
    return Form{
        .Terms = {{{NoValue, N.Origin}, Align, N.Space != MemorySpace::Local}}};
  }
  case ValueOp::ThreadId:
    if (N.Imm == 0)
      return tabulate([](unsigned Thread) { return Thread; });
    return Threads.IsLinear ? Form{.Exact = true}
                            : makeTerm(V, /*Uniform=*/false);
  case ValueOp::LaneId:
    if (Threads.IsLinear)
      return tabulate([](unsigned Thread) { return Thread % WarpSize; });
    return makeTerm(V, /*Uniform=*/false);
  case ValueOp::ClusterRank:
    return makeTerm(V, /*Uniform=*/true);
  case ValueOp::Opaque:
  case ValueOp::Load:
  case ValueOp::Argument:
    return makeTerm(V, N.Uniform);
  case ValueOp::Undef:
  case ValueOp::Phi:
  case ValueOp::CallResult:
    return makeTerm(V, /*Uniform=*/false);
  default:
    return std::nullopt;
  }
}

/// Applies the node to its operands' tables, as if they had no terms.
std::optional<Form> Footprints::Impl::fold(ValueId V,
                                           ArrayRef<const Form *> In) const {
  Form Result;
  for (const Form *Operand : In)
    Result.Table.resize(std::max(Result.Table.size(), Operand->Table.size()));
  SmallVector<uint64_t, 3> Values(In.size());
  for (auto [Thread, Entry] : enumerate(Result.Table)) {
    for (auto [Value, Operand, Id] : zip(Values, In, Graph[V].Operands))
      Value = Operand->at(Thread) & maskTrailingOnes<uint64_t>(Graph[Id].Bits);
    std::optional<uint64_t> Folded = Graph.fold(V, Values);
    if (!Folded)
      return std::nullopt;
    Entry = *Folded;
  }
  if (all_equal(Result.Table))
    Result.Table.resize(1);
  return Result;
}

/// The cases that keep their operands' terms.
std::optional<Form>
Footprints::Impl::computeLinear(ValueId V, ArrayRef<const Form *> In) const {
  const ValueNode &N = Graph[V];
  // A narrower value wraps where the form does not.
  if (N.Bits < FormBits || In.empty() || Graph[N.Operands[0]].Bits < FormBits)
    return std::nullopt;
  const Form *A = In.front(), *B = In.back();
  if (is_contained({ValueOp::Mul, ValueOp::And, ValueOp::Or, ValueOp::Xor},
                   N.Op) &&
      A->Exact)
    std::swap(A, B);
  bool ByConstant = B->Exact && B->Table.size() == 1;

  switch (N.Op) {
  case ValueOp::Add:
  case ValueOp::Sub:
    return addScaled(*A, N.Op == ValueOp::Add ? 1 : -1, *B);
  case ValueOp::Mul:
    return ByConstant ? std::optional(addScaled({}, B->Table[0], *A))
                      : std::nullopt;
  case ValueOp::Shl:
    if (!ByConstant || B->Table[0] >= FormBits)
      return std::nullopt;
    return addScaled({}, uint32_t(1) << B->Table[0], *A);
  case ValueOp::ZExt:
  case ValueOp::SExt:
  case ValueOp::Trunc:
    return addScaled({}, 1, *A);
  case ValueOp::ToGeneric:
  case ValueOp::FromGeneric: {
    // Each space is a window at some base of its own.
    Form Base = makeTerm(NoValue - 1 - unsigned(N.Space),
                         N.Space != MemorySpace::Local);
    return addScaled(*A, N.Op == ValueOp::ToGeneric ? 1 : -1, Base);
  }
  case ValueOp::Or:
  case ValueOp::Xor: {
    // The bits that change must lie below every term.
    if (!B->Exact ||
        unsigned(bit_width(B->getPossibleOnes())) > A->getKnownBits())
      return std::nullopt;
    std::optional<Form> Result = fold(V, In);
    if (Result)
      Result->Terms = A->Terms;
    return Result;
  }
  default:
    return std::nullopt;
  }
}

/// Keeps the low bits that are still known, and makes the rest a new term.
Form Footprints::Impl::approximate(ValueId V, ArrayRef<const Form *> In) const {
  const ValueNode &N = Graph[V];
  unsigned Known = 0, Zeros = 0;
  if (is_contained({ValueOp::Add, ValueOp::Sub, ValueOp::Mul, ValueOp::And,
                    ValueOp::Or, ValueOp::Xor, ValueOp::ZExt, ValueOp::SExt,
                    ValueOp::Trunc},
                   N.Op))
    Known = std::min({In.front()->getKnownBits(), In.back()->getKnownBits(),
                      unsigned(Graph[N.Operands[0]].Bits)});
  if (N.Op == ValueOp::Mul)
    Zeros = In[0]->getTrailingZeros() + In[1]->getTrailingZeros();
  else if (N.Op == ValueOp::And)
    Zeros = std::max(In[0]->getTrailingZeros(), In[1]->getTrailingZeros());
  else if (N.Op == ValueOp::Select)
    Zeros = std::min(In[1]->getTrailingZeros(), In[2]->getTrailingZeros());

  std::optional<Form> Low = Known > Zeros ? fold(V, In) : std::nullopt;
  unsigned Bits =
      std::min({Low ? Known : Zeros, unsigned(N.Bits), FormBits - 1});
  Form Result = Low.value_or(Form());
  for (uint64_t &Entry : Result.Table)
    Entry &= maskTrailingOnes<uint64_t>(Bits);
  Result.Terms = {{{V, nullptr}, uint32_t(1) << Bits, areUniform(In)}};
  return Result;
}

Form Footprints::Impl::compute(ValueId V) const {
  const ValueNode &N = Graph[V];
  auto In = map_to_vector(N.Operands,
                          [&](ValueId Operand) { return &Forms.at(Operand); });
  if (all_of(In, [](const Form *F) { return F->Exact; })) {
    if (N.Op == ValueOp::Shuffle && N.Imm < WarpSize && Threads.IsLinear &&
        Threads.MaxX % WarpSize == 0)
      return tabulate([&](unsigned Thread) {
        return In[0]->at(Thread - Thread % WarpSize + N.Imm);
      });
    if (std::optional<Form> Folded = fold(V, In)) {
      Folded->Exact = true;
      Folded->Uniform = Folded->Table.size() == 1;
      return *Folded;
    }
  }
  std::optional<Form> Linear = computeLinear(V, In);
  // Long sums prove nothing, and would cost quadratic time.
  constexpr size_t MaxTerms = 16;
  Form Result =
      Linear && Linear->Terms.size() <= MaxTerms ? *Linear : approximate(V, In);
  Result.Uniform = areUniform(In);
  return Result;
}

const Form &Footprints::Impl::getForm(ValueId Root) {
  for (SmallVector<ValueId> Stack = {Root}; !Stack.empty();) {
    ValueId V = Stack.back();
    size_t Depth = Stack.size();
    if (!Forms.contains(V)) {
      if (std::optional<Form> Leaf = computeLeaf(V)) {
        Leaf->Uniform =
            Leaf->Table.size() == 1 &&
            all_of(Leaf->Terms, [](const Term &T) { return T.Uniform; });
        Forms.emplace(V, std::move(*Leaf));
      } else {
        copy_if(Graph[V].Operands, std::back_inserter(Stack),
                [&](ValueId Operand) { return !Forms.contains(Operand); });
        if (Stack.size() != Depth)
          continue;
        Forms.emplace(V, compute(V));
      }
    }
    Stack.pop_back();
  }
  return Forms.at(Root);
}

const Ranges &Footprints::Impl::getRanges(const MemoryRange &Access,
                                          uint64_t Modulus) {
  auto [It, IsNew] = Covered.try_emplace(
      {Access.Address, Access.Offset, Access.Bytes, Modulus});
  Ranges &Merged = It->second;
  if (!IsNew)
    return Merged;
  Ranges Pieces;
  for (uint64_t Entry : getForm(Access.Address).Table) {
    uint64_t Begin = (Entry + Access.Offset) % Modulus,
             End = Begin + Access.Bytes;
    Pieces.emplace_back(Begin, End);
    if (End > Modulus)
      Pieces.emplace_back(0, End - Modulus);
  }
  sort(Pieces);
  for (auto [Begin, End] : Pieces) {
    if (!Merged.empty() && Begin <= Merged.back().second)
      Merged.back().second = std::max(Merged.back().second, End);
    else
      Merged.emplace_back(Begin, End);
  }
  return Merged;
}

static bool intersect(const Ranges &A, const Ranges &B) {
  for (auto X = A.begin(), Y = B.begin(); X != A.end() && Y != B.end();) {
    if (X->second <= Y->first)
      ++X;
    else if (Y->second <= X->first)
      ++Y;
    else
      return true;
  }
  return false;
}

MemoryRange Footprints::Impl::peelOffsets(MemoryRange Access) const {
  const ValueNode &N = Graph[Access.Address];
  if (N.Op == ValueOp::Add && Graph[N.Operands[1]].Op == ValueOp::Constant) {
    Access.Offset += uint32_t(Graph[N.Operands[1]].Imm);
    Access.Address = N.Operands[0];
  }
  return Access;
}

bool Footprints::Impl::areDisjoint(const MemoryRange &A, const MemoryRange &B) {
  auto IsUsable = [&](const MemoryRange &Access) {
    return Access.Address != NoValue && Access.Bytes &&
           Graph[Access.Address].Bits >= FormBits;
  };
  if (!IsUsable(A) || !IsUsable(B) || A.Space != B.Space)
    return false;
  // A drain's many pairs of stores have few bases and few distances.
  MemoryRange X = peelOffsets(A), Y = peelOffsets(B);
  Y.Offset =
      uint32_t(uint64_t(Y.Offset) - uint64_t(std::exchange(X.Offset, 0)));
  auto [It, IsNew] = Answers.try_emplace(
      {Make_64(X.Address, Y.Address), Make_64(X.Bytes, Y.Bytes), Y.Offset});
  if (IsNew)
    It->second = compare(X, Y);
  return It->second;
}

bool Footprints::Impl::compare(const MemoryRange &A, const MemoryRange &B) {
  const Form &X = getForm(A.Address), &Y = getForm(B.Address);
  uint32_t Scales = 0;
  for (const Term &T :
       addScaled({.Terms = X.Terms}, -1, {.Terms = Y.Terms}).Terms)
    Scales |= T.Scale;
  for (const Term &T : concat<const Term>(X.Terms, Y.Terms))
    Scales |= T.Uniform ? 0 : T.Scale;
  uint64_t Modulus = uint64_t(1) << countr_zero(Scales);
  return Modulus > A.Bytes &&
         !intersect(getRanges(A, Modulus), getRanges(B, Modulus));
}

Footprints::Footprints(const ValueGraph &Graph, ThreadShape Threads) {
  constexpr unsigned MaxThreads = 1024;
  if (Threads.MaxX == 0 || Threads.MaxX > MaxThreads)
    Threads = {};
  P = std::make_unique<Impl>(Graph, Threads);
}

Footprints::~Footprints() = default;

bool Footprints::areDisjoint(const MemoryRange &A, const MemoryRange &B) {
  return P->areDisjoint(A, B);
}
