//===- Slicing.h - Wide vectors, seen as slices -----------------*- C++ -*-===//
//
// Says how each op would be cut up, by the rules of Core/Schedule/Slices.h. It
// changes nothing: Splitter does the cutting, once there is a plan.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_SLICING_H
#define TILEFIT_LIB_MLIR_DRAIN_SLICING_H

#include "Core/Schedule/Slices.h"
#include "Operations.h"

namespace tilefit::dialects {

/// The lanes of a vector count in row-major order. A slice has one dimension.
using Lane = slices::Lane<Value>;

bool hasLanes(Type T);
unsigned getNumLanes(Type T);

class Slicing {
public:
  /// Each result of an Extract counts as a slice.
  using Kind = slices::Kind;

  /// Classifies \p Op, after the ops that dominate it.
  Kind add(Operation *Op);

  /// The lanes in each slice of \p V.
  unsigned getWidth(Value V) const;
  unsigned getNumSlices(Operation *Op) const {
    return NumSlices.lookup_or(Op, 1);
  }
  /// Where the lanes of \p V that slice \p Slice of \p Count reads come from,
  /// through any wiring.
  SmallVector<Lane> getLanes(Value V, unsigned Slice = 0,
                             unsigned Count = 1) const;
  /// The lane that is result \p Result of an Extract.
  Lane getExtracted(Operation *Op, unsigned Result) const;

private:
  std::vector<Lane> getWires(Operation *Op) const;
  unsigned chooseWidth(Operation *Op) const;

  DenseMap<Value, unsigned> Widths;
  DenseMap<Operation *, unsigned> NumSlices;
  slices::LaneMap<Value> Wires;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_SLICING_H
