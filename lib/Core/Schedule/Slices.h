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

#include "DrainPlanner.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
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
  return std::clamp(llvm::bit_floor(8 * RegisterBits / LaneBits), 1U, NumLanes);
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

/// The variables of a DrainFunction that hold the lanes of each value.
template <typename ValueT> class VariableMap {
public:
  /// Gives \p V a new variable of \p F for every \p LanesEach of its
  /// \p NumLanes lanes. \p GetBits has the size of a run of lanes, by its
  /// start and its length.
  llvm::iota_range<unsigned>
  add(DrainFunction &F, ValueT V, unsigned NumLanes, unsigned LanesEach,
      llvm::function_ref<unsigned(unsigned, unsigned)> GetBits) {
    unsigned First = F.VariableBits.size();
    Variables[V] = {First, LanesEach};
    for (unsigned At = 0; At < NumLanes; At += LanesEach)
      F.VariableBits.push_back(GetBits(At, std::min(LanesEach, NumLanes - At)));
    return llvm::seq<unsigned>(First, F.VariableBits.size());
  }

  bool contains(ValueT V) const { return Variables.contains(V); }

  /// Empty for a lane that takes no register, as that of a constant.
  std::optional<unsigned> lookup(Lane<ValueT> L) const {
    auto It = Variables.find(L.Source);
    if (It == Variables.end())
      return std::nullopt;
    return It->second.First + L.Index / It->second.LanesEach;
  }

private:
  struct Entry {
    unsigned First = 0, LanesEach = 1;
  };
  llvm::DenseMap<ValueT, Entry> Variables;
};

/// The chunks that replace each load that a plan splits, by the load's op.
using ChunkMap = llvm::DenseMap<unsigned, llvm::SmallVector<TensorChunk>>;

inline ChunkMap findChunks(llvm::ArrayRef<DrainPlan> Plans) {
  ChunkMap Chunks;
  for (const DrainPlan &Plan : Plans)
    for (const DrainStep &Step : Plan.After)
      if (Step.What == DrainStep::Kind::Chunk)
        Chunks[Step.First].push_back(Step.Chunk);
  return Chunks;
}

// A slice is gathered source by source: one shuffle brings a source's lanes
// into place, and another blends them in. In a mask, -1 is a lane left open.

/// The mask of the first of these shuffles, for each source of \p Lanes.
template <typename ValueT>
llvm::SmallMapVector<ValueT, llvm::SmallVector<int>, 2>
getMasks(llvm::ArrayRef<Lane<ValueT>> Lanes) {
  llvm::SmallMapVector<ValueT, llvm::SmallVector<int>, 2> Masks;
  for (auto [At, L] : llvm::enumerate(Lanes))
    if (L.Source)
      Masks.try_emplace(L.Source, Lanes.size(), -1).first->second[At] =
          int(L.Index);
  return Masks;
}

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
