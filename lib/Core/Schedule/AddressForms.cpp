//===- AddressForms.cpp - An address in every thread at once --------------===//

#include "AddressForms.h"
#include "Core/Target/Registers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

static Form makeTerm(ValueId V, bool Uniform) {
  return {.Terms = {{{V, nullptr}, 1, Uniform}}};
}

static bool areUniform(ArrayRef<const Form *> Forms) {
  return all_of(Forms, [](const Form *F) { return F->Uniform; });
}

Form drain::addScaled(const Form &A, uint32_t Factor, const Form &B) {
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

Form AddressForms::tabulate(function_ref<uint64_t(unsigned)> Entry) const {
  return {.Table = map_to_vector<1>(seq(Threads.MaxX), Entry), .Exact = true};
}

/// Empty for a node whose value follows from its operands.
std::optional<Form> AddressForms::computeLeaf(ValueId V) const {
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
      return tabulate([](unsigned Thread) { return Thread % ThreadsPerWarp; });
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
std::optional<Form> AddressForms::fold(ValueId V,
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
AddressForms::computeLinear(ValueId V, ArrayRef<const Form *> In) const {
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
Form AddressForms::approximate(ValueId V, ArrayRef<const Form *> In) const {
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

/// Whether \p Result needed more than 16 bits. The ISA lets a machine keep the
/// others, and a later shift or division would show them.
static bool overflows(const ValueNode &N, ArrayRef<const Form *> In,
                      const Form &Result) {
  if (N.Bits != 16 ||
      !is_contained({ValueOp::Add, ValueOp::Sub, ValueOp::Mul, ValueOp::Shl},
                    N.Op))
    return false;
  size_t Threads = std::max(In[0]->Table.size(), In[1]->Table.size());
  return any_of(seq(Threads), [&](size_t Thread) {
    uint64_t A = In[0]->at(Thread), B = In[1]->at(Thread);
    uint64_t Wide = N.Op == ValueOp::Add   ? A + B
                    : N.Op == ValueOp::Sub ? A - B
                    : N.Op == ValueOp::Mul ? A * B
                                           : A << std::min<uint64_t>(B, N.Bits);
    return Wide != Result.at(Thread);
  });
}

Form AddressForms::compute(ValueId V) const {
  const ValueNode &N = Graph[V];
  auto In = map_to_vector(N.Operands,
                          [&](ValueId Operand) { return &Forms.at(Operand); });
  if (all_of(In, [](const Form *F) { return F->Exact; })) {
    if (N.Op == ValueOp::Shuffle && N.Imm < ThreadsPerWarp &&
        Threads.IsLinear && Threads.MaxX % ThreadsPerWarp == 0)
      return tabulate([&](unsigned Thread) {
        return In[0]->at(Thread - Thread % ThreadsPerWarp + N.Imm);
      });
    if (std::optional<Form> Folded = fold(V, In);
        Folded && !overflows(Graph[V], In, *Folded)) {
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

const Form &AddressForms::get(ValueId Root) {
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
