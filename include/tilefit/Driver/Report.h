//===- Report.h - What each kernel loses on each GPU ------------*- C++ -*-===//
//
// docs/fit.md describes the report. A figure that is not known is left empty,
// never guessed.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_DRIVER_REPORT_H
#define TILEFIT_DRIVER_REPORT_H

#include "tilefit/Core/Resources.h"
#include "tilefit/Driver/Assembler.h"
#include "tilefit/Driver/Diagnostic.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tilefit {

struct ReportOptions {
  /// Such as "sm_86". With none, the file's own target.
  std::vector<std::string> Architectures;
  /// The kernels to report. With none, all.
  std::vector<std::string> Kernels;
  /// The threads of a block; 0 takes them from each kernel's directives.
  unsigned Threads = 0;
  /// Without it, the fit of a kernel that uses dynamic shared memory is
  /// unknown.
  std::optional<uint64_t> DynamicShared;
  /// Usually Assembler::find(). Without it, there are no measured figures.
  std::optional<Assembler> Ptxas;
};

struct ReportFinding : Diagnostic {
  /// The code under which ptxas reports it, 7506 for C7506, or 0.
  unsigned Note = 0;
};

/// The modelled register pressure at one instruction.
struct PressureSample {
  unsigned Line = 0, Live = 0, Budget = 0;
};

/// A kernel in one version of the text.
struct KernelFigures {
  std::optional<unsigned> Registers;
  /// The bytes of spill stores, with those of the functions that it calls.
  std::optional<uint64_t> SpillBytes;
  /// The stack of a thread, which holds its spills and its local arrays.
  std::optional<uint64_t> StackBytes;
  std::optional<uint64_t> StaticShared;
  std::optional<bool> Fits;
  std::optional<Occupancy> Resident;
  bool UsesSetmaxnreg = false, LosesSetmaxnreg = false;
  unsigned Syscalls = 0;
  /// In text order.
  std::vector<PressureSample> Pressure;
};

/// One kernel on one architecture.
struct KernelReport {
  std::string Name;
  /// As it was asked for.
  std::string Arch;
  /// What ptxas is given: sm_90a, if sm_90 is asked of a file for sm_90a.
  std::string AssembledFor;
  std::optional<unsigned> Threads;
  std::optional<uint64_t> DynamicShared;
  /// The most that a block can opt in to. Empty for an unknown architecture.
  std::optional<uint64_t> SharedLimit;
  /// The largest dynamic size that would fit.
  std::optional<uint64_t> MaxDynamicShared;
  KernelFigures AsWritten;
  std::vector<ReportFinding> Findings;
  /// What `tilefit opt` would rewrite and, if anything, with what result.
  std::vector<Diagnostic> Changes;
  std::optional<KernelFigures> Optimized;
  /// The file that holds it: "a.ptx", or "a.whl(b.so)" for one within another.
  std::string Input;
  /// There was no PTX, so nothing is known of pressure or of `tilefit opt`.
  bool IsSassOnly = false;
};

struct FitReport {
  std::string File;
  /// By kernel in text order, then by architecture in the order asked.
  std::vector<KernelReport> Kernels;

  /// Whether some kernel does not fit, or loses setmaxnreg.
  bool fails() const;
  /// Whether it is known of every kernel whether it fits.
  bool isConclusive() const;
};

/// Fails, with a whole diagnostic, if \p Input is not valid PTX, an option is
/// malformed or ptxas cannot be run.
llvm::Expected<FitReport> reportPTX(llvm::MemoryBufferRef Input,
                                    const ReportOptions &Options);

void writeText(const FitReport &Report, llvm::raw_ostream &OS);
void writeJSON(const FitReport &Report, llvm::raw_ostream &OS);
/// One page that needs no other file and no script.
void writeHTML(const FitReport &Report, llvm::raw_ostream &OS);

} // namespace tilefit

#endif // TILEFIT_DRIVER_REPORT_H
