//===- RangeAnalysis.h - Bounds on a function's values ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_RANGEANALYSIS_H
#define TILEFIT_LIB_CORE_ANALYSIS_RANGEANALYSIS_H

#include "Range.h"
#include "ValueShapes.h"

namespace tilefit {

/// Bounds each node of a graph, whatever the function's arguments are. For a
/// node that has a base, the range is that of its distance from the base, and
/// holds if the base is an address in shared memory.
class RangeAnalysis {
public:
  explicit RangeAnalysis(const ValueGraph &Graph);

  /// The address that \p V is counted from, or NoValue.
  ValueId getBase(ValueId V) const { return Shapes.getBase(V); }
  /// The range of \p V, at a place that is reached only if the node \p When is
  /// true. Never empty.
  Range get(ValueId V, ValueId When = NoValue) const;

private:
  class Facts;

  void solve(llvm::ArrayRef<ValueId> Cycle);
  Range evaluate(ValueId V) const;
  Range evaluateEdge(ValueId V, ValueId From, ValueId When) const;
  Range evaluateUnder(ValueId V, Facts &Known, unsigned Depth) const;
  Range transfer(ValueId V, Facts &Known, unsigned Depth) const;
  Range refine(ValueId V, Range R, const Facts &Known) const;
  Range widen(ValueId Phi, const Range &New);
  std::optional<Range> boundByTrips(ValueId Phi) const;
  std::optional<Int128> countTrips(ValueId Counter, uint64_t Addend,
                                   ValueId Limit) const;

  const ValueGraph &Graph;
  ValueShapes Shapes;
  std::vector<Range> Ranges;
  /// How often a phi has grown with no comparison in sight.
  llvm::DenseMap<ValueId, unsigned> BlindSteps;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_RANGEANALYSIS_H
