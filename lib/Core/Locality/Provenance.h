//===- Provenance.h - What the solver knows of a value ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_PROVENANCE_H
#define TILEFIT_LIB_CORE_LOCALITY_PROVENANCE_H

#include "Core/Analysis/Range.h"
#include "Locality.h"
#include "llvm/Support/KnownBits.h"

namespace tilefit::locality {

/// A shared address is `rank << RankShift | offset`.
inline constexpr unsigned RankShift = 24;
inline constexpr int64_t WindowSize = int64_t(1) << RankShift;
inline constexpr uint64_t RankMask = ~uint64_t(0) << RankShift;
/// More shared memory than any CTA has: nothing this far apart is in bounds.
inline constexpr int64_t MaxSharedBytes = int64_t(1) << 20;
/// From here up to its own window, an address is in no CTA's memory.
inline constexpr int64_t MinOffset = MaxSharedBytes - WindowSize;
/// Even in an isolated kernel, a term this large looks meant for a peer.
/// Smaller ones that exceed MaxSharedBytes come from unrolled loops, where they
/// cancel.
inline constexpr uint64_t LargeTerm = uint64_t(1) << 22;
/// Where the ends of an interval saturate.
inline constexpr int64_t Unbounded = int64_t(1) << 40;

struct Provenance {
  enum class Kind : uint8_t {
    Unreached, ///< No value has arrived yet.
    Shared,    ///< A local address in the shared window, >> Shift.
    Generic,   ///< A local generic address, >> Shift.
    Window,    ///< The upper half of a local generic address, >> Shift.
    Stack,     ///< An address in the stack object Object.
    Number,    ///< Anything else, peer addresses included.
  };

  Kind What = Kind::Unreached;
  uint8_t Shift = 0;
  /// How often this has changed, for widening.
  uint8_t Changes = 0;
  unsigned Object = 0;
  /// Of the value; for a Stack address, of its offset.
  llvm::KnownBits Known;
  /// The bounds of an address's offset in its window or object.
  int64_t Lo = 0, Hi = 0;
  /// The bits that may depend on which CTA, this or another, is meant.
  uint64_t Ranked = 0;
  /// The largest constant among the value's terms and their coefficients. For a
  /// local address, among those that moved it far. For a Stack address, the
  /// object's alignment.
  uint64_t Scale = 1;
  /// Scale again, for a use of only the lowest LowBits bits. An optimiser
  /// clears what such a use does not see, which turns -3 into 0x3FFFD.
  uint64_t LowScale = 1;
  uint8_t LowBits = NoLowBits;
  static constexpr uint8_t NoLowBits = UINT8_MAX;
  /// For a Number: some of its Ranked bits may be a local address's.
  bool HoldsAddress = false;
  /// For an address: nothing but its type says that it is local.
  bool TypeAlone = false;
  /// It has 64 bits from outside, which may span the distance from shared to
  /// global memory.
  bool Wide = false;
  /// Why a Number is no local address.
  Proof Blame;

  static Provenance number(unsigned Bits, Obstacle Why, NodeRef At);
  static Provenance constant(unsigned Bits, uint64_t Value, NodeRef At);
  static Provenance local(Kind What, unsigned Bits);
  static Provenance stack(unsigned Object, unsigned Bits, int64_t Offset = 0);

  bool is(Kind K) const { return What == K; }
  bool isAddress() const { return is(Kind::Shared) || is(Kind::Generic); }
  unsigned getBits() const { return Known.getBitWidth(); }
  uint64_t getLowScale() const {
    return LowBits == NoLowBits ? Scale : LowScale;
  }
  bool isLarge() const { return is(Kind::Number) && Scale >= LargeTerm; }
  /// Whether this may tell another CTA where this one's shared memory is.
  bool mayHoldAddress() const { return isAddress() || HoldsAddress; }
  /// Whether this could take whoever reads it back to another CTA.
  bool mayNamePeer() const;

  /// This address, moved by an offset in \p By, if that keeps it from every
  /// peer's memory.
  std::optional<Provenance> movedBy(const Range &By) const;
  /// This with what is known of it as an address given up at \p At.
  Provenance asNumber(Obstacle Why, NodeRef At) const;
  /// Whether a join with \p Other is still the same kind of address.
  bool isLike(const Provenance &Other) const {
    return What == Other.What && Shift == Other.Shift && Object == Other.Object;
  }
  /// Makes this cover \p Other too, and says whether it changed. The caller
  /// sees to any stack object that is lost from sight.
  bool join(const Provenance &Other, NodeRef At);
};

/// The result of \p N, an arithmetic, comparing or converting node at \p At.
/// For a node with one operand, \p B is \p A. Unless \p Isolated, an offset
/// needs a range.
Provenance transfer(const ValueNode &N, NodeRef At, const Provenance &A,
                    const Provenance &B, bool Isolated);

/// The part of transfer() that takes its operands as plain numbers.
Provenance transferNumbers(const ValueNode &N, NodeRef At, const Provenance &A,
                           const Provenance &B);

/// An operation in the plainest form that its operands allow: a division by
/// 1024 is a shift by 10.
struct Operation {
  ValueOp Op;
  Provenance A, B;
};
Operation simplify(ValueOp Op, const Provenance &A, const Provenance &B);

/// The largest absolute value that \p Known allows.
uint64_t getMagnitude(const llvm::KnownBits &Known);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_PROVENANCE_H
