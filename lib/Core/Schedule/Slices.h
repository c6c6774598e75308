//===- Slices.h - Wide vectors, seen as slices ------------------*- C++ -*-===//
//
// A chunk of a load is only worth moving if its share of every wide consumer
// can move with it. So an adapter describes a wide operation as several ops,
// one for each slice, and cuts it up once there is a plan. These are the rules
// of that which hold for any IR. A width counts lanes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_SLICES_H
#define TILEFIT_LIB_CORE_SCHEDULE_SLICES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"
#include <algorithm>
#include <vector>

namespace tilefit::slices {

/// Wiring takes memory for each lane, so a longer value stays whole.
inline constexpr unsigned MaxLanes = 1024;

enum class Kind : uint8_t {
  Whole,   ///< Needs all of its operands.
  Sliced,  ///< Works lane by lane, so each slice can be done alone.
  Wiring,  ///< Only renames lanes, so its users can read their sources.
  Extract, ///< Each result is one lane of an operand.
};

/// The width of a slice of eight registers, the narrowest chunk.
inline unsigned getDefaultWidth(unsigned LaneBits, unsigned NumLanes) {
  return std::clamp(llvm::bit_floor(8 * 32 / LaneBits), 1U, NumLanes);
}

/// The width at which to access a value whose own slices have \p Width. Less
/// than 128 bits would waste bandwidth.
inline unsigned getAccessWidth(unsigned LaneBits, unsigned Width) {
  return std::max(Width, 128 / LaneBits);
}

/// The width of a slice of \p SliceBits after a bit cast; 0 if it has none.
inline unsigned getCastWidth(unsigned LaneBits, unsigned SliceBits) {
  return SliceBits % LaneBits ? 0 : SliceBits / LaneBits;
}

/// Whether \p Width, which may be 0, makes several equal slices.
inline bool cutsEvenly(unsigned Width, unsigned NumLanes) {
  return Width && Width < NumLanes && NumLanes % Width == 0;
}

/// An element of a value. One without elements is its own only lane, and a lane
/// without a source is poison.
template <typename ValueT> struct Lane {
  ValueT Source = {};
  unsigned Index = 0;
};

/// Where the lanes of some values are to be found instead.
template <typename ValueT> class LaneMap {
public:
  void set(ValueT V, std::vector<Lane<ValueT>> Lanes) {
    Homes[V] = std::move(Lanes);
  }

  /// Notes that \p Piece holds \p Size of the \p NumLanes lanes of \p Whole,
  /// from \p Begin on.
  void addPiece(ValueT Whole, unsigned NumLanes, unsigned Begin, ValueT Piece,
                unsigned Size) {
    std::vector<Lane<ValueT>> &Lanes = Homes[Whole];
    Lanes.resize(NumLanes);
    for (unsigned Index = 0; Index != Size; ++Index)
      Lanes[Begin + Index] = {Piece, Index};
  }

  Lane<ValueT> resolve(Lane<ValueT> L) const {
    auto It = Homes.find(L.Source);
    return It == Homes.end() ? L : It->second[L.Index];
  }

private:
  llvm::DenseMap<ValueT, std::vector<Lane<ValueT>>> Homes;
};

// A slice is gathered source by source: one shuffle brings a source's lanes
// into place, and another blends them in. In a mask, -1 is a lane left open.

/// Whether the first of these shuffles, by \p Mask, would move no lane.
inline bool isInPlace(llvm::ArrayRef<int> Mask) {
  return llvm::all_of(llvm::enumerate(Mask), [](const auto &Entry) {
    return Entry.value() == -1 || Entry.value() == int(Entry.index());
  });
}

/// Turns the mask of the first shuffle into that of the second.
inline void makeBlend(llvm::MutableArrayRef<int> Mask) {
  for (auto [At, From] : llvm::enumerate(Mask))
    From = int(From == -1 ? At : Mask.size() + At);
}

} // namespace tilefit::slices

#endif // TILEFIT_LIB_CORE_SCHEDULE_SLICES_H
