//===- PtxasJob.h - Rewrite the inputs of a ptxas command -------*- C++ -*-===//
//
// The stand-in for ptxas and `tilefit nvcc` share this. Rewrites are measured
// with the user's own command, so the run that wins is also the real one.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_WRAPPERS_PTXASJOB_H
#define TILEFIT_LIB_WRAPPERS_PTXASJOB_H

#include "Pipeline/Settings.h"
#include "Toolchain/PtxasRunner.h"
#include "llvm/Support/MemoryBuffer.h"
#include <atomic>

namespace tilefit {

class PtxasJob {
public:
  PtxasJob(std::string Program, PtxasCommand Command, const Settings &Options)
      : Ptxas(std::move(Program)), Command(std::move(Command)),
        Options(Options) {}

  /// Reads and rewrites the inputs. One that cannot be read gets a warning,
  /// and stays as it is.
  void rewrite();
  /// The same, for inputs from which another assembler has made \p Cubin. Fails
  /// unless this one makes the same code of them, since only then do the judges
  /// compare with what the user would have run. If that code stays, \p Cubin
  /// itself is the output.
  llvm::Error rewriteAgainst(llvm::StringRef Cubin);

  /// Whether the user's command, run as it is, is all that is left to do.
  bool isUntouched() const;
  bool isChanged() const;
  llvm::StringRef getText(unsigned Index) const { return Inputs[Index].Text; }

  /// Of the kernels that ask for one, in the texts as they stand.
  llvm::ArrayRef<LaunchSize> getLaunchSizes() const { return LaunchSizes; }

  /// Warnings, or all of them with --verbose.
  void printFindings() const;

  /// Assembles the texts, unless measuring did so, and prints the findings. If
  /// ptxas takes only the originals, it goes back to those. With \p InPlace a
  /// new run writes the command's own output file.
  llvm::Expected<PtxasRun> finish(bool InPlace);

private:
  struct Input {
    /// Null if the file cannot be read.
    std::unique_ptr<llvm::MemoryBuffer> Original;
    std::string Text;
    /// It was a pipe, which ptxas cannot read again.
    bool IsConsumed = false;
    /// It is PTX, but has bytes that only some versions of ptxas take.
    bool HasOddBytes = false;

    bool isChanged() const { return Original && Text != Original->getBuffer(); }
    bool mayNeedCopy() const {
      return isChanged() || IsConsumed || HasOddBytes;
    }
  };

  void readInputs();
  void rewriteInputs();
  llvm::Error rewrite(Input &In);
  /// The user's command, on the texts as they stand.
  PtxasRequest getRequest() const;
  llvm::Expected<PtxasRun> assemble(bool InPlace);
  /// The user's command with -v and \p Flags, and \p PTX in place of \p In.
  llvm::Expected<Assembly> measure(const Input &In, llvm::StringRef PTX,
                                   llvm::StringRef Target,
                                   llvm::ArrayRef<std::string> Flags);
  /// Tells `tilefit run` what has become of the only input.
  llvm::Error record(const PtxasRun &Run);

  PtxasRunner Ptxas;
  PtxasCommand Command;
  const Settings &Options;
  std::vector<Input> Inputs;
  std::vector<Diagnostic> Diagnostics;
  std::vector<LaunchSize> LaunchSizes;
  /// What a recipe adds to the flags.
  std::vector<std::string> AddedFlags;
  std::string StockCubin;
  std::atomic<bool> WasMeasured = false;
};

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_PTXASJOB_H
