//===- Inquiry.h - Why a kernel loses what it does --------------*- C++ -*-===//
//
// A cause is found by looking, and confirmed by experiment: the kernel's text
// is changed as the remedy would change it, and assembled. Those texts give
// figures only. They are never run or handed out, so they need no proof.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_REPORT_INQUIRY_H
#define TILEFIT_LIB_REPORT_INQUIRY_H

#include "Assessment.h"
#include "Origins.h"

namespace tilefit {
class Disassembler;
namespace ptx {
class Editor;
} // namespace ptx
} // namespace tilefit

namespace tilefit::report {

/// One kernel that ptxas has seen. The findings go to K.
struct Inquiry {
  const ptx::Module &M;
  const ptx::Function &Kernel;
  Origins &Lines;
  TargetAssembler &Ptxas;
  /// What ptxas made of M.
  const Assembly &Built;
  Architecture Arch;
  KernelReport &K;
  /// Why ptxas gave no answer in some experiment, as after a crash.
  mutable std::string Failure = {};

  /// The kernel's own, under ptxas's flags.
  LaunchBounds getBounds() const;
  /// The blocks on an SM if a thread had \p Registers; 0 if not known.
  unsigned countBlocks(unsigned Registers) const;

  /// Assembles M with \p Edits. Empty if ptxas does not.
  std::optional<TriedRemedy> tryEdits(std::string Change,
                                      const ptx::TextEdits &Edits) const;
  std::optional<TriedRemedy>
  tryEditing(std::string Change, const ptx::Function &F,
             llvm::function_ref<void(ptx::Editor &)> Edit) const;

  ReportFinding &add(Finding Report, const ptx::Statement &At) const;
};

/// Moves cheap values of the function to their uses, to fit \p Registers.
void recompute(ptx::Editor &E, unsigned Registers);

/// "with 24/240: no spill", for each of \p Tried.
std::string describe(llvm::ArrayRef<TriedRemedy> Tried);

/// \p Hot is the function that K's pressure is of, and \p Decisions are those
/// of `tilefit opt`. \p Reader may be null.
void explainSpill(const Inquiry &Q, const ptx::Function &Hot,
                  llvm::ArrayRef<Diagnostic> Decisions, Disassembler *Reader);
void explainStack(const Inquiry &Q);
void explainOccupancy(const Inquiry &Q);
void explainWideWgmma(const Inquiry &Q);

} // namespace tilefit::report

#endif // TILEFIT_LIB_REPORT_INQUIRY_H
