//===- Footprint.cpp - Prove that two accesses never overlap --------------===//
//
// Each address is a table and a sum of terms; see AddressForms.h. In the
// distance between two addresses, a term cancels if all threads agree on it and
// both scale it alike. Any other term may be anything, but moves the distance
// only by multiples of its scale. So the accesses are disjoint if their tables
// are, modulo the largest power of two that divides all those scales.
//
//===----------------------------------------------------------------------===//

#include "Footprint.h"
#include "AddressForms.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

class Footprints::Impl {
public:
  Impl(const ValueGraph &Graph, ThreadShape Threads)
      : Graph(Graph), Forms(Graph, Threads) {}
  bool areDisjoint(const MemoryRange &A, const MemoryRange &B);

private:
  MemoryRange peelOffsets(MemoryRange Access) const;
  bool compare(const MemoryRange &A, const MemoryRange &B);
  ArrayRef<uint64_t> getResidues(ValueId Address, uint64_t Modulus);

  const ValueGraph &Graph;
  AddressForms Forms;
  DenseMap<std::pair<ValueId, uint64_t>, std::vector<uint64_t>> Residues;
  /// By both addresses, both sizes, and the distance between the offsets.
  DenseMap<std::tuple<uint64_t, uint64_t, uint32_t>, bool> Answers;
};

ArrayRef<uint64_t> Footprints::Impl::getResidues(ValueId Address,
                                                 uint64_t Modulus) {
  std::vector<uint64_t> &Sorted = Residues[{Address, Modulus}];
  if (Sorted.empty()) {
    for (uint64_t Entry : Forms.get(Address).Table)
      Sorted.push_back(Entry & (Modulus - 1));
    sort(Sorted);
    Sorted.erase(unique(Sorted), Sorted.end());
  }
  return Sorted;
}

/// Whether any of \p Targets is among the \p Bytes that follow any of \p Begins
/// plus \p Offset. Both are sorted residues, so one pass goes round them.
static bool reaches(ArrayRef<uint64_t> Begins, uint64_t Offset, unsigned Bytes,
                    ArrayRef<uint64_t> Targets, uint64_t Modulus) {
  const uint64_t *Next = Targets.begin();
  uint64_t Last = 0;
  for (uint64_t Begin : Begins) {
    Begin = (Begin + Offset) & (Modulus - 1);
    if (Begin < std::exchange(Last, Begin))
      Next = Targets.begin();
    while (Next != Targets.end() && *Next < Begin)
      ++Next;
    uint64_t Target = Next != Targets.end() ? *Next : Targets.front() + Modulus;
    if (Target - Begin < Bytes)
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
  const Form &X = Forms.get(A.Address), &Y = Forms.get(B.Address);
  uint32_t Scales = 0;
  for (const Term &T :
       addScaled({.Terms = X.Terms}, -1, {.Terms = Y.Terms}).Terms)
    Scales |= T.Scale;
  for (const Term &T : concat<const Term>(X.Terms, Y.Terms))
    Scales |= T.Uniform ? 0 : T.Scale;
  uint64_t Modulus = uint64_t(1) << countr_zero(Scales);
  ArrayRef<uint64_t> OfA = getResidues(A.Address, Modulus),
                     OfB = getResidues(B.Address, Modulus);
  // Two ranges overlap if either begins within the other.
  uint64_t Distance = uint64_t(A.Offset) - uint64_t(B.Offset);
  return !reaches(OfA, Distance, A.Bytes, OfB, Modulus) &&
         !reaches(OfB, -Distance, B.Bytes, OfA, Modulus);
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
