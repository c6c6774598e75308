//===- Baseline.h - What changed since an earlier report --------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_BASELINE_H
#define TILEFIT_LIB_REPORT_BASELINE_H

#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// What is compared of a kernel. An older report lacks some of it.
struct KernelRecord {
  std::string Name, Arch, Input;
  std::optional<uint64_t> Threads, DynamicShared;
  std::optional<uint64_t> Registers, SpillBytes, StackBytes, Blocks;
  std::optional<bool> Fits, KeepsSetmaxnreg;
  bool LosesSetmaxnreg = false, SerializesWgmma = false;
};

struct Difference {
  /// The worst comes first.
  enum class Kind : uint8_t { Worse, Unknown, Better, Other, New, Gone };
  Kind What;
  std::string Name, Arch, Input;
  /// Such as "spill bytes 0 -> 64".
  std::string Message;
};

/// "worse", "unknown", "better", "changed", "new" or "gone".
llvm::StringRef toString(Difference::Kind What);

struct Comparison {
  std::vector<Difference> Differences;
  /// The kernels that are in both reports.
  size_t Matched = 0;

  bool has(Difference::Kind What) const;
};

/// Reads what `tilefit report --json` wrote. An error is a whole diagnostic.
llvm::Expected<std::vector<KernelRecord>> readBaseline(llvm::StringRef Path);

/// If \p IsPartial, the kernels that \p Report lacks are not said to be gone.
Comparison compare(std::vector<KernelRecord> Baseline, const FitReport &Report,
                   bool IsPartial);

void writeComparison(const Comparison &Result, llvm::raw_ostream &OS);
/// The report, with \p Since as its key "baseline" unless that is null.
void writeJSON(const FitReport &Report, const Comparison *Since,
               llvm::raw_ostream &OS);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_BASELINE_H
