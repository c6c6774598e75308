//===- Remainders.h - Bounds on a number less its quotient ------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_REMAINDERS_H
#define TILEFIT_LIB_CORE_ANALYSIS_REMAINDERS_H

#include "Range.h"
#include "ValueShapes.h"

namespace tilefit {

/// A range for the sum \p V in which quotients cancel their dividends, given
/// the \p Ranges of the nodes that it depends on.
Range boundRemainder(const ValueGraph &Graph, const ValueShapes &Shapes,
                     llvm::ArrayRef<Range> Ranges, ValueId V);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_REMAINDERS_H
