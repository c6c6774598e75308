//===- SassReport.h - Report on a kernel from its cubin ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_INPUTS_SASSREPORT_H
#define TILEFIT_LIB_INPUTS_SASSREPORT_H

#include "Unit.h"
#include "tilefit/Driver/Report.h"

namespace tilefit::inputs {

/// Fills in \p K, which has its name, GPU and input, and as much of its launch
/// as is stated. \p Kernel is from a cubin for \p Arch.
void reportSass(const CubinKernel &Kernel, Architecture Arch, KernelReport &K);

/// The report \p OfPTX, with the figures of \p OfSass wherever they differ.
KernelReport mergeReports(KernelReport OfPTX, KernelReport OfSass);

} // namespace tilefit::inputs

#endif // TILEFIT_LIB_INPUTS_SASSREPORT_H
