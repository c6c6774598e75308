//===- Slicing.h - Wide vectors, seen as slices -----------------*- C++ -*-===//
//
// A chunk of a load is only worth moving if its share of every wide consumer
// can move with it. This analysis says how each op would be cut up. It changes
// nothing: Splitter does the cutting, once there is a plan.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_SLICING_H
#define TILEFIT_LIB_MLIR_DRAIN_SLICING_H

#include "Operations.h"

namespace tilefit::dialects {

/// An element of a vector of one dimension. Any other value is its own only
/// lane. A lane without a source is poison.
struct Lane {
  Value Source;
  unsigned Index = 0;
};

bool hasLanes(Type T);
unsigned getNumLanes(Type T);

class Slicing {
public:
  enum class Kind : uint8_t {
    Whole,   ///< Needs all of its operands.
    Sliced,  ///< Works lane by lane, so each slice can be done alone.
    Wiring,  ///< Only renames lanes, so its users can read their sources.
    Extract, ///< Each result is one lane, and counts as a slice.
  };

  /// Classifies \p Op, after the ops that dominate it.
  Kind add(Operation *Op);

  /// The lanes in each slice of \p V.
  unsigned getWidth(Value V) const;
  unsigned getNumSlices(Operation *Op) const {
    return NumSlices.lookup_or(Op, 1);
  }
  /// Where the lanes of \p V that slice \p Slice of \p Count reads come from,
  /// behind any wiring.
  SmallVector<Lane> getLanes(Value V, unsigned Slice = 0,
                             unsigned Count = 1) const;
  /// The lane that is result \p Result of an Extract.
  Lane getExtracted(Operation *Op, unsigned Result) const;

private:
  Lane getLane(Value V, unsigned Index) const;
  std::vector<Lane> getWires(Operation *Op) const;
  unsigned chooseWidth(Operation *Op) const;

  DenseMap<Value, unsigned> Widths;
  DenseMap<Operation *, unsigned> NumSlices;
  DenseMap<Value, std::vector<Lane>> Wires;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_SLICING_H
