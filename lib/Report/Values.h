//===- Values.h - What fills the registers ----------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_VALUES_H
#define TILEFIT_LIB_REPORT_VALUES_H

#include "Origins.h"
#include "PTX/Analysis/FunctionAnalyses.h"
#include "tilefit/Driver/Report.h"

namespace tilefit::report {

/// Counts are of registers.
struct LiveValues {
  /// The largest first.
  std::vector<ValueGroup> Groups;
  /// Cheap to compute, but made ahead of a loop and held through it.
  unsigned Hoisted = 0;
  /// Narrow numbers that are held as 32-bit floats.
  unsigned Widened = 0;
  unsigned Loaded = 0;
  /// What most of the hoisted values are, as a plural noun.
  std::string HoistedKind;

  /// The few groups that are worth showing.
  std::vector<ValueGroup> getLargest() const;
  /// These are about the hoisted or the widened values, whichever are more.
  std::string describeCheapest() const;
  llvm::StringRef getRemedy() const;
};

/// What is live after Body[\p Index], counted as ptxas will meet it.
LiveValues findLiveValues(ptx::FunctionAnalyses &Analyses, unsigned Index,
                          Origins &Lines);

/// By statement: the registers that are live after it, counted likewise.
std::vector<unsigned> countLiveRegisters(ptx::FunctionAnalyses &Analyses);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_VALUES_H
