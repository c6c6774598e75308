//===- Listing.h - The lines beside the plot --------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_LISTING_H
#define TILEFIT_LIB_REPORT_LISTING_H

#include "Origins.h"
#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// The lines around the peak of \p K, which lies in \p Hot, and those that its
/// findings name. They are the source's if that can be read, or else the PTX's.
std::vector<ListedLine> listLines(const KernelReport &K,
                                  const ptx::Function &Hot, Origins &Lines);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_LISTING_H
