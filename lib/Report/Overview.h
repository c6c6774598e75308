//===- Overview.h - Many kernels at a glance --------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_OVERVIEW_H
#define TILEFIT_LIB_REPORT_OVERVIEW_H

#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// A few kernels in full. For more, a table with the worst kernel first, and
/// then each kind of finding once, and \p Advice on how to see the rest.
void writeForReader(const FitReport &Report, llvm::StringRef Advice,
                    llvm::raw_ostream &OS);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_OVERVIEW_H
