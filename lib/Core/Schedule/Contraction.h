//===- Contraction.h - What llc fuses into multiply-adds --------*- C++ -*-===//
//
// llc settles a product whose sums it sees in the same block, and each adapter
// above PTX keeps such a pair in one block. Any other product is for Fusion.h
// to watch, whatever its flags: llc may be set to fuse without them, and then
// lets ptxas do so too.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_CONTRACTION_H
#define TILEFIT_LIB_CORE_SCHEDULE_CONTRACTION_H

#include "DrainModel.h"
#include "llvm/ADT/SetVector.h"

namespace tilefit::contraction {

/// What the rule needs to know of an operation that llc is yet to compile.
struct Arithmetic {
  enum class Kind : uint8_t {
    Other,
    Multiply,
    Divide,
    Sum,     ///< A floating-point addition or subtraction.
    Compare, ///< Reads a product, and has no say in whether it is fused.
    MayAdd,  ///< A reduction, or a return to a caller.
    Opaque,  ///< Yet to be inlined or expanded, into anything.
  };

  Kind What = Kind::Other;
  const void *Block = nullptr;
  /// A product that it takes can still be fused with a sum after it.
  bool HandsOn = false;
  /// It may hand an operand on once llc has simplified it.
  bool MaySimplify = false;
  /// For a multiply-add: a factor is 1 or -1; the addend is zero.
  bool HasUnitFactor = false, HasZeroAddend = false;
  /// For a Multiply: it may become a mul.f32x2.
  bool MayBePacked = false;
  /// For a Multiply or a Sum: its flags let llc itself fuse it in packed form.
  bool ContractsPacked = false;
  /// It has the flag `reassoc`.
  bool Reassociates = false;
  /// For a Divide: it has the flag `arcp`.
  bool AllowsReciprocal = false;
};

// An Adapter has the type Op, and the static functions `Arithmetic
// describe(Op *)` and `getUsers(Op *)`, which gives a range of Op *.

/// Whether llc sees each sum that \p Product may reach, and leaves none of them
/// for ptxas to fuse.
template <typename Adapter> bool isSettledByLLC(typename Adapter::Op *Product) {
  Arithmetic From = Adapter::describe(Product);
  llvm::SmallSetVector<typename Adapter::Op *, 8> Carriers;
  Carriers.insert(Product);
  for (size_t At = 0; At != Carriers.size(); ++At)
    for (auto *User : Adapter::getUsers(Carriers[At])) {
      Arithmetic To = Adapter::describe(User);
      if (To.What == Arithmetic::Kind::Compare)
        continue;
      if (To.Block != From.Block)
        return false;
      if (To.HandsOn)
        Carriers.insert(User);
      // ptxas fuses a mul.f32x2 whatever its rounding.
      else if (To.What != Arithmetic::Kind::Sum || To.MaySimplify ||
               (From.MayBePacked &&
                !(From.ContractsPacked && To.ContractsPacked)))
        return false;
    }
  return true;
}

template <typename Adapter> FusionRole getRole(typename Adapter::Op *Op) {
  using Kind = Arithmetic::Kind;
  Arithmetic A = Adapter::describe(Op);
  FusionRole Role = A.MaySimplify ? FusionRole::Move : FusionRole::None;
  // Only llc's options say whether a division is exact or ends in a multiply.
  if (A.What == Kind::Divide || A.What == Kind::Opaque || A.HasZeroAddend ||
      (A.What == Kind::Multiply && !isSettledByLLC<Adapter>(Op)))
    Role |= FusionRole::Product;
  if (A.What == Kind::Sum || A.What == Kind::MayAdd || A.What == Kind::Opaque ||
      A.HasUnitFactor)
    Role |= FusionRole::Sum;
  if (A.Reassociates || (A.What == Kind::Divide && A.AllowsReciprocal))
    Role |= FusionRole::Relaxed;
  return Role;
}

} // namespace tilefit::contraction

#endif // TILEFIT_LIB_CORE_SCHEDULE_CONTRACTION_H
