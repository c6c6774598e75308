//===- Overlap.cpp - Whether two accesses may touch one byte --------------===//
//
// An address is computed for each %tid.x with every unknown set to 0, together
// with the multiple of each unknown that it lacks. Only the low 32 bits count,
// which can make two addresses equal but never different.
//
//===----------------------------------------------------------------------===//

#include "Overlap.h"
#include "PTX/Analysis/ValueBuilder.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

namespace {

/// Known[thread] + the sum of each unknown times its factor.
struct Affine {
  /// One entry stands for all threads.
  SmallVector<uint64_t, 1> Known{0};
  /// An unknown is a node, a variable or a space's base, and whether all
  /// threads agree on it.
  std::map<std::pair<uintptr_t, bool>, uint32_t> Factors;
  /// Known is right in all bits, not just the low 32.
  bool IsExact = false;

  uint64_t at(size_t Thread) const { return Known[Thread % Known.size()]; }
  /// How many low bits no unknown reaches.
  unsigned getSettledBits() const {
    uint32_t Any = 0;
    for (const auto &Unknown : Factors)
      Any |= Unknown.second;
    return countr_zero(Any);
  }
  bool isUniform() const {
    return Known.size() == 1 &&
           all_of(Factors, [](const auto &X) { return X.first.second; });
  }
  uint64_t getOnes() const {
    uint64_t Any = 0;
    for (uint64_t Value : Known)
      Any |= Value;
    return Any;
  }
  unsigned getZeroBits() const {
    return std::min<unsigned>(getSettledBits(), countr_zero(getOnes()));
  }
};

struct Access {
  MemorySpace Space;
  /// For a parameter: its variable.
  const Symbol *Variable = nullptr;
  ValueId Base = NoValue;
  uint32_t Offset = 0;
  unsigned Bytes = 0;
};

} // namespace

class Overlap::Impl {
public:
  Impl(const Module &M, const Function &F);
  bool mayOverlap(const Statement &A, const Statement &B);

private:
  Access describeAccess(const Statement &S);
  const Affine &evaluate(ValueId Root);
  std::optional<Affine> evaluateLeaf(ValueId V) const;
  Affine evaluateOperation(ValueId V) const;
  std::optional<Affine> foldKnown(ValueId V) const;
  std::optional<Affine> keepFactors(ValueId V) const;
  ArrayRef<uint32_t> getStarts(ValueId Base, uint64_t Period);
  bool mayMeet(const Access &A, const Access &B);

  const Function &F;
  ValueGraph Graph;
  ValueBuilder Builder;
  unsigned Threads = 1024;
  /// The block has exactly so many threads, in one row.
  bool IsOneRow = false;
  std::map<ValueId, Affine> Values;
  std::map<std::pair<ValueId, uint64_t>, std::vector<uint32_t>> SortedStarts;
  DenseMap<const Statement *, Access> Accesses;
  DenseMap<std::tuple<ValueId, ValueId, uint64_t, unsigned, unsigned>, bool>
      Answers;
};

Overlap::Impl::Impl(const Module &M, const Function &F)
    : F(F), Builder(M, F, Graph) {
  std::optional<uint64_t> Required = F.getProduct("reqntid");
  uint64_t Bound = Required.value_or(F.getProduct("maxntid").value_or(0));
  if (!Bound || Bound > Threads)
    return;
  Threads = Bound;
  IsOneRow = Required && F.getAttribute("reqntid")->Values[0] == Bound;
}

static Affine makeUnknown(uintptr_t Name, bool Uniform, uint32_t Factor = 1) {
  return {.Factors = {{{Name, Uniform}, Factor}}};
}

std::optional<Affine> Overlap::Impl::evaluateLeaf(ValueId V) const {
  const ValueNode &N = Graph[V];
  if (N.Op == ValueOp::Constant)
    return Affine{{N.Imm}, {}, true};
  if (N.Op == ValueOp::ThreadId && N.Imm && IsOneRow)
    return Affine{.IsExact = true};
  if (N.Op == ValueOp::ThreadId ? !N.Imm
                                : N.Op == ValueOp::LaneId && IsOneRow) {
    Affine Index{{}, {}, true};
    for (unsigned Thread = 0; Thread != Threads; ++Thread)
      Index.Known.push_back(N.Op == ValueOp::LaneId ? Thread % 32 : Thread);
    return Index;
  }
  // A variable is known by its address in the host, which no node's number is.
  if (N.Op == ValueOp::Symbol && N.Bits >= 32)
    return makeUnknown(~uintptr_t(N.Origin), N.Space != MemorySpace::Local,
                       isPowerOf2_32(N.Imm) ? N.Imm : 1);
  if (N.Op >= ValueOp::Add && N.Op <= ValueOp::Shuffle && N.Op != ValueOp::Phi)
    return std::nullopt;
  return makeUnknown(V, N.Uniform || N.Op == ValueOp::ClusterRank);
}

/// The operation of \p V on the known parts of its operands.
std::optional<Affine> Overlap::Impl::foldKnown(ValueId V) const {
  const ValueNode &N = Graph[V];
  SmallVector<const Affine *, 3> In;
  size_t Count = 1;
  for (ValueId Operand : N.Operands)
    Count = std::max(Count, In.emplace_back(&Values.at(Operand))->Known.size());
  Affine Result{{}};
  for (size_t Thread = 0; Thread != Count; ++Thread) {
    SmallVector<uint64_t, 3> Inputs;
    for (const Affine *Operand : In)
      Inputs.push_back(Operand->at(Thread));
    std::optional<uint64_t> Value = Graph.fold(V, Inputs);
    if (N.Op == ValueOp::Shuffle && N.Imm < 32 && IsOneRow && Threads % 32 == 0)
      Value = In[0]->at(Thread / 32 * 32 + N.Imm);
    if (!Value)
      return std::nullopt;
    Result.Known.push_back(*Value);
  }
  Result.Known.resize(all_equal(Result.Known) ? 1 : Count);
  return Result;
}

/// \p V, if it treats the known part and each unknown by itself.
std::optional<Affine> Overlap::Impl::keepFactors(ValueId V) const {
  using enum ValueOp;
  const ValueNode &N = Graph[V];
  const Affine *A = &Values.at(N.Operands.front()),
               *B = &Values.at(N.Operands.back());
  if (N.Bits < 32 || Graph[N.Operands[0]].Bits < 32)
    return std::nullopt;
  if (N.Op == ToGeneric || N.Op == FromGeneric) {
    Affine Moved{A->Known, A->Factors};
    Moved.Factors[{NoValue - unsigned(N.Space),
                   N.Space != MemorySpace::Local}] +=
        N.Op == ToGeneric ? 1 : -1;
    return Moved;
  }
  if (A->IsExact && is_contained({Mul, Or, Xor}, N.Op))
    std::swap(A, B);
  bool ByConstant = B->IsExact && B->Known.size() == 1;
  uint32_t Left = 1, Right = 0;
  if (N.Op == Add || N.Op == Sub)
    Right = N.Op == Add ? 1 : -1;
  else if (N.Op == Mul && ByConstant)
    Left = B->Known[0];
  else if (N.Op == Shl && ByConstant && B->Known[0] < 32)
    Left <<= B->Known[0];
  else if (N.Op == Or || N.Op == Xor
               ? !B->IsExact || B->getOnes() >> A->getSettledBits()
               : !is_contained({ZExt, SExt, Trunc}, N.Op))
    return std::nullopt;

  std::optional<Affine> Result = foldKnown(V);
  for (auto [Operand, Factor] : {std::pair(A, Left), std::pair(B, Right)})
    for (auto [Unknown, Old] : Operand->Factors)
      Result->Factors[Unknown] += Old * Factor;
  // What varies stays, since its factor may only have left the low bits.
  std::erase_if(Result->Factors,
                [](const auto &X) { return !X.second && X.first.second; });
  constexpr size_t MaxUnknowns = 32;
  return Result->Factors.size() > MaxUnknowns ? std::nullopt : Result;
}

Affine Overlap::Impl::evaluateOperation(ValueId V) const {
  using enum ValueOp;
  const ValueNode &N = Graph[V];
  auto Get = [&](ValueId Operand) -> const Affine & {
    return Values.at(Operand);
  };
  if (all_of(N.Operands, [&](ValueId X) { return Get(X).IsExact; }))
    if (std::optional<Affine> Result = foldKnown(V)) {
      Result->IsExact = true;
      return *Result;
    }
  if (std::optional<Affine> Result = keepFactors(V))
    return *Result;

  // Some low bits may still be known, and the rest is a new unknown.
  const Affine &A = Get(N.Operands[N.Op == Select]),
               &B = Get(N.Operands.back());
  unsigned Zeros = N.Op == Mul      ? A.getZeroBits() + B.getZeroBits()
                   : N.Op == And    ? std::max(A.getZeroBits(), B.getZeroBits())
                   : N.Op == Select ? std::min(A.getZeroBits(), B.getZeroBits())
                                    : 0;
  unsigned Settled = 0;
  if (is_contained({Add, Sub, Mul, And, Or, Xor, ZExt, SExt, Trunc}, N.Op))
    Settled = std::min<unsigned>(
        {A.getSettledBits(), B.getSettledBits(), Graph[N.Operands[0]].Bits});
  unsigned Bits = std::min<unsigned>({std::max(Zeros, Settled), N.Bits, 31});
  Affine Result = makeUnknown(
      V, all_of(N.Operands, [&](ValueId X) { return Get(X).isUniform(); }),
      1U << Bits);
  if (Settled > Zeros) {
    Result.Known = foldKnown(V)->Known;
    for (uint64_t &Value : Result.Known)
      Value &= maskTrailingOnes<uint64_t>(Bits);
  }
  return Result;
}

const Affine &Overlap::Impl::evaluate(ValueId Root) {
  for (SmallVector<ValueId> Stack{Root}; !Stack.empty();) {
    ValueId V = Stack.back();
    if (Values.contains(V)) {
      Stack.pop_back();
    } else if (std::optional<Affine> Leaf = evaluateLeaf(V)) {
      Values[V] = std::move(*Leaf);
    } else if (const ValueId *Missing = find_if(
                   Graph[V].Operands,
                   [&](ValueId Operand) { return !Values.contains(Operand); });
               Missing != Graph[V].Operands.end()) {
      Stack.push_back(*Missing);
    } else {
      Values.emplace(V, evaluateOperation(V));
    }
  }
  return Values.at(Root);
}

Access Overlap::Impl::describeAccess(const Statement &S) {
  auto [It, IsNew] = Accesses.try_emplace(&S);
  Access &A = It->second;
  if (!IsNew)
    return A;
  const InstructionInfo &Info = Builder.getInfo(S);
  A.Space = Info.Space;
  if (!Info.Address)
    return A;
  const Symbol *Name =
      Info.Address->Elements.empty() ? nullptr : Info.Address->Elements[0].Sym;
  if (A.Space == MemorySpace::Param && Name && !Name->isRegister() &&
      !is_contained(F.Params, Name) && !is_contained(F.Results, Name))
    A.Variable = Name;
  // A device function's own parameters have local addresses too.
  else if (A.Space == MemorySpace::Param && !F.IsKernel)
    A.Space = MemorySpace::Local;
  ValueId Address = Builder.getOperand(S, *Info.Address);
  const ValueNode &N = Graph[Address];
  if (N.Bits < 32)
    return A;
  std::optional<uint64_t> Offset =
      N.Op == ValueOp::Add ? Graph.getConstant(N.Operands[1]) : std::nullopt;
  A.Base = Offset ? N.Operands[0] : Address;
  A.Offset = Offset.value_or(0);
  A.Bytes = Info.Bytes;
  return A;
}

/// The known part of \p Base in each thread, modulo \p Period and sorted.
ArrayRef<uint32_t> Overlap::Impl::getStarts(ValueId Base, uint64_t Period) {
  std::vector<uint32_t> &Starts = SortedStarts[{Base, Period}];
  if (Starts.empty()) {
    for (uint64_t Known : evaluate(Base).Known)
      Starts.push_back(Known % Period);
    sort(Starts);
  }
  return Starts;
}

bool Overlap::Impl::mayMeet(const Access &A, const Access &B) {
  const Affine &X = evaluate(A.Base), &Y = evaluate(B.Base);
  // What does not cancel moves the one against the other by multiples of this.
  uint32_t Free = 0;
  for (auto [Mine, Theirs] : {std::pair(&X, &Y), std::pair(&Y, &X)})
    for (auto [Unknown, Factor] : Mine->Factors) {
      auto Twin = Theirs->Factors.find(Unknown);
      bool Cancels = Unknown.second && Twin != Theirs->Factors.end();
      Free |= Cancels ? Factor - Twin->second : Factor;
    }
  uint64_t Period = uint64_t(1) << countr_zero(Free);

  // Each of B's ranges need only be compared with its two neighbours among A's,
  // on the circle that the period makes.
  ArrayRef<uint32_t> Starts = getStarts(A.Base, Period);
  return any_of(getStarts(B.Base, Period), [&](uint32_t Known) {
    uint64_t Mask = Period - 1, Start = (Known + B.Offset - A.Offset) & Mask;
    const uint32_t *Next = lower_bound(Starts, Start);
    uint64_t Ahead = Next == Starts.end() ? Starts.front() : *Next;
    uint64_t Behind = Next == Starts.begin() ? Starts.back() : Next[-1];
    return ((Ahead - Start) & Mask) < B.Bytes ||
           ((Start - Behind) & Mask) < A.Bytes;
  });
}

bool Overlap::Impl::mayOverlap(const Statement &First,
                               const Statement &Second) {
  Access A = describeAccess(First), B = describeAccess(Second);
  // Nothing but its name reaches a call's argument, and no store a constant.
  if (A.Variable || B.Variable)
    return A.Variable == B.Variable;
  if (!tilefit::mayOverlap(A.Space, B.Space) ||
      is_contained({A.Space, B.Space}, MemorySpace::Const) ||
      is_contained({A.Space, B.Space}, MemorySpace::Param))
    return false;
  if (A.Space != B.Space || !A.Bytes || !B.Bytes)
    return true;
  B.Offset -= std::exchange(A.Offset, 0);
  auto [It, IsNew] =
      Answers.try_emplace({A.Base, B.Base, B.Offset, A.Bytes, B.Bytes});
  if (IsNew)
    It->second = mayMeet(A, B);
  return It->second;
}

Overlap::Overlap(const Module &M, const Function &F) : M(M), F(F) {}
Overlap::~Overlap() = default;

bool Overlap::mayOverlap(const Statement &A, const Statement &B) {
  if (!Addresses)
    Addresses = std::make_unique<Impl>(M, F);
  return Addresses->mayOverlap(A, B);
}
