//===- Terms.h - Values as uninterpreted operations -------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_TERMS_H
#define TILEFIT_LIB_PTX_VERIFY_TERMS_H

#include "PTX/IR/Module.h"
#include "llvm/ADT/StringMap.h"

namespace tilefit::ptx::verify {

using TermId = unsigned;
inline constexpr TermId NoTerm = ~0U;

struct Term {
  /// The part that it has in a round trip through generic addresses.
  enum class Role : uint8_t {
    None,
    Unwritten,
    ToGeneric,
    ToShared,
    Passes, ///< The result is in the window of the operands that are Carriers.
    Adds,   ///< The same, for whichever of two operands is an address.
  };

  /// The operation, with all that it names but registers and variables.
  unsigned Key = 0;
  /// For an effect: which one. Two loads of one address may differ.
  unsigned Serial = 0;
  llvm::SmallVector<TermId, 3> Operands;
  const Statement *Source = nullptr;
  /// The term that stands for this one, if any.
  TermId Forward = NoTerm;
  /// For a product that ptxas may fuse: the straight code that it is in.
  unsigned Stretch = 0;
  Role What = Role::None;
  uint8_t Carriers = 0;
  /// For a sum: the operands that are products in its own stretch.
  uint8_t Fusible = 0;
  /// For a plain sum of integers, or the constant zero: its width.
  uint8_t SumBits = 0, ZeroBits = 0;
  /// Its last operand comes round a loop.
  bool IsCyclic = false;
  /// Threads may differ in it, whatever its operands are.
  bool Varies = false;
  /// It is computed from what a load gave in this trip of its loop.
  bool HasData = false;
};

/// The terms of both versions of one function.
class Terms {
public:
  /// Invalidated by adding a term.
  Term &operator[](TermId T) { return All[T]; }
  const Term &operator[](TermId T) const { return All[T]; }
  TermId size() const { return All.size(); }

  TermId add(llvm::StringRef Key, llvm::ArrayRef<TermId> Operands = {},
             const Statement *Source = nullptr);
  /// `Condition ? IfTrue : IfFalse`.
  TermId addSelect(TermId Condition, TermId IfTrue, TermId IfFalse,
                   const Statement *Source);
  TermId resolve(TermId T) const;

  /// The same term for all those of one text that apply the same operations to
  /// the results of the same effects.
  TermId getOriginal(TermId T);

  /// Equal for terms that are equal, if their effects can be paired.
  uint64_t getHash(TermId T);

  struct Difference {
    /// The statements nearest to it.
    const Statement *Before = nullptr, *After = nullptr;
    bool InFusionAlone = false;
  };
  /// Shows that two terms have one value, or else finds where they differ. No
  /// more may be asked after a difference.
  std::optional<Difference> compare(TermId Before, TermId After);

  /// Writes each conversion to a shared address as what it comes to, if that
  /// is known, so that a round trip equals its result. See RoundTrips.cpp.
  void foldRoundTrips();

private:
  /// A value that goes round a loop, with something added on each trip.
  struct Induction {
    TermId Loop, First, Next;
    /// The operand of Next that is the value itself.
    unsigned Own;
    /// The term in question is Next, rather than the value as a trip begins.
    bool IsAdvanced;
  };
  using Equations = llvm::SmallVector<std::pair<TermId, TermId>, 3>;

  std::optional<Induction> getInduction(TermId T) const;
  Equations matchRebased(TermId Before, TermId After) const;
  TermId findLeader(TermId T);

  std::vector<Term> All;
  llvm::StringMap<unsigned> Keys;
  llvm::DenseMap<TermId, TermId> Originals;
  /// By the bytes of the key and of the operands' originals.
  llvm::StringMap<TermId> ByOperation;
  std::vector<uint64_t> Hashes;
  std::vector<TermId> Leaders;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_TERMS_H
