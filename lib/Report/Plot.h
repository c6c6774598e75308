//===- Plot.h - Register pressure as a picture ------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_PLOT_H
#define TILEFIT_LIB_REPORT_PLOT_H

#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// The most that any of \p Samples has live or may use.
unsigned getCeiling(llvm::ArrayRef<PressureSample> Samples);

/// Writes an inline SVG of \p Samples, which must not be empty, on a scale that
/// reaches \p Ceiling. Its size does not grow with their number. Each of
/// \p Marks, a line of the same text, gets its number from 1 above the curve,
/// and Samples[\p Peak] a ring.
void writePlot(llvm::ArrayRef<PressureSample> Samples, size_t Peak,
               unsigned Ceiling, llvm::ArrayRef<unsigned> Marks,
               llvm::raw_ostream &OS);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_PLOT_H
