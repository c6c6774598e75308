//===- Assessment.h - One text on one architecture --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_REPORT_ASSESSMENT_H
#define TILEFIT_LIB_REPORT_ASSESSMENT_H

#include "Trial.h"
#include "tilefit/Driver/Report.h"
#include "llvm/ADT/StringSet.h"

namespace tilefit::report {

struct KernelAssessment {
  std::string Name;
  /// 0 if not known.
  unsigned Threads = 0;
  /// As it was stated, or 0 for a kernel that uses none.
  std::optional<uint64_t> DynamicShared;
  KernelFigures Figures;
  std::vector<ReportFinding> Findings;
  /// The names of the kernel and of all that it calls.
  llvm::StringSet<> Functions;
  /// The kernel's name.
  Site Head;
  /// In Module::Functions: the kernel, and the function whose pressure it has.
  unsigned Index = 0, HotIndex = 0;
  /// Whether the target rejects something that no rewrite removes.
  bool IsHopeless = false;
};

struct Assessment {
  /// In text order.
  std::vector<KernelAssessment> Kernels;
  /// The text to hand to the passes, with the same lines as the input.
  std::string Repairable;
  /// The run of ptxas that gave the figures.
  Assembly Built;
};

/// Assesses the kernels that \p Options asks for. \p Ptxas may be null.
llvm::Expected<Assessment> assess(llvm::MemoryBufferRef Input,
                                  Architecture Arch, TargetAssembler *Ptxas,
                                  const ReportOptions &Options);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_ASSESSMENT_H
