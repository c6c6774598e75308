//===- AddressForms.h - An address in every thread at once ------*- C++ -*-===//
//
// An address is put in the form
//
//     Table[%tid.x] + Scale1 * Term1 + Scale2 * Term2 + ...     (mod 2^32)
//
// where the table is found by evaluating it for every thread, which makes any
// swizzle exact, and the terms are whatever cannot be evaluated.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_ADDRESSFORMS_H
#define TILEFIT_LIB_CORE_SCHEDULE_ADDRESSFORMS_H

#include "Footprint.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/bit.h"
#include <map>

namespace tilefit::drain {

inline constexpr unsigned FormBits = 32;

struct Term {
  /// A node's index, or a variable's Origin.
  std::pair<ValueId, const void *> Key;
  uint32_t Scale = 0;
  bool Uniform = false;
};

struct Form {
  /// One entry for each thread, or one for all.
  llvm::SmallVector<uint64_t, 1> Table = {0};
  /// Sorted by key.
  llvm::SmallVector<Term, 2> Terms;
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
    return llvm::countr_zero(Scales);
  }
  uint64_t getPossibleOnes() const {
    uint64_t Ones = 0;
    for (uint64_t Entry : Table)
      Ones |= Entry;
    return Ones;
  }
  unsigned getTrailingZeros() const {
    return std::min<unsigned>(getKnownBits(),
                              llvm::countr_zero(getPossibleOnes()));
  }
};

/// A + Factor * B
Form addScaled(const Form &A, uint32_t Factor, const Form &B);

class AddressForms {
public:
  AddressForms(const ValueGraph &Graph, ThreadShape Threads)
      : Graph(Graph), Threads(Threads) {}

  /// The result stays valid as long as this object.
  const Form &get(ValueId Root);

private:
  Form compute(ValueId V) const;
  std::optional<Form> computeLeaf(ValueId V) const;
  std::optional<Form> computeLinear(ValueId V,
                                    llvm::ArrayRef<const Form *> In) const;
  std::optional<Form> fold(ValueId V, llvm::ArrayRef<const Form *> In) const;
  Form approximate(ValueId V, llvm::ArrayRef<const Form *> In) const;
  Form tabulate(llvm::function_ref<uint64_t(unsigned)> Entry) const;

  const ValueGraph &Graph;
  ThreadShape Threads;
  std::map<ValueId, Form> Forms;
};

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_ADDRESSFORMS_H
