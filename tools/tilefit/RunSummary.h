//===- RunSummary.h - What tilefit run says at the end ----------*- C++ -*-===//

#ifndef TILEFIT_TOOLS_TILEFIT_RUNSUMMARY_H
#define TILEFIT_TOOLS_TILEFIT_RUNSUMMARY_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace tilefit {

struct SummaryOptions {
  bool IsQuiet = false, WantsReport = false, WarnsOfNone = true;
  /// Empty for text on standard error.
  std::string ReportPath;
};

/// Sums up the ledger in \p Folder on standard error, since standard output is
/// the program's. Nothing here changes the exit status.
void summarizeRun(llvm::StringRef Folder, const SummaryOptions &Options);

} // namespace tilefit

#endif // TILEFIT_TOOLS_TILEFIT_RUNSUMMARY_H
