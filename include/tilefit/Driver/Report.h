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

/// Live values of one kind that one line makes.
struct ValueGroup {
  Site At;
  /// Such as "accumulators".
  std::string What;
  unsigned Registers = 0;
};

/// What ptxas made of the kernel after a change.
struct TriedRemedy {
  /// Such as "with 24/240".
  std::string Change;
  unsigned Registers = 0;
  uint64_t SpillBytes = 0;
  std::optional<unsigned> BlocksPerSM;
  /// As in ReportFinding.
  std::vector<unsigned> Notes;
};

/// The peak of register pressure in the role that spills most.
struct SpillPlace {
  /// The line is the PTX's.
  unsigned Line = 0, Live = 0, Budget = 0;
  /// Such as "setmaxnreg.dec 24". Empty if the kernel has no roles there.
  std::string Role;
  /// Whether the SASS has spill traffic in a loop. Empty without nvdisasm.
  std::optional<bool> IsInLoop;
};

struct ReportFinding : Diagnostic {
  /// The code under which ptxas reports it, 7506 for C7506, or 0.
  unsigned Note = 0;
  std::optional<SpillPlace> Spill;
  /// The largest groups of those that are live at the peak.
  std::vector<ValueGroup> Values;
  std::vector<TriedRemedy> Tried;
};

/// The modelled register pressure at one instruction.
struct PressureSample {
  unsigned Line = 0, Live = 0, Budget = 0;
};

/// A line that the page shows beside the plot.
struct ListedLine {
  Location At;
  /// The most registers that are live in its instructions; 0 if it has none.
  unsigned Live = 0;
  bool IsOverBudget = false, IsPeak = false;
  std::string Text;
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
  /// In text order, for the kernel or else the callee that spills most.
  std::vector<PressureSample> Pressure;
  /// The index in Pressure of the peak that the findings name.
  size_t Peak = 0;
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
  /// The source around the peak and the findings, or else the PTX.
  std::vector<ListedLine> Listing;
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
