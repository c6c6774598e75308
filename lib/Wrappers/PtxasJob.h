//===- PtxasJob.h - Rewrite the inputs of a ptxas command -------*- C++ -*-===//
//
// The stand-in for ptxas and `tilefit nvcc` share this. Schedules are measured
// with the user's own command, so the run that wins is also the real one.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_WRAPPERS_PTXASJOB_H
#define TILEFIT_LIB_WRAPPERS_PTXASJOB_H

#include "Pipeline/Settings.h"
#include "Support/Scratch.h"
#include "Toolchain/PtxasCommand.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tilefit {

/// All that a run of ptxas left.
struct PtxasRun {
  /// As Invocation::run gives it.
  int Status = 0;
  std::string Out, Err;
  /// Empty if ptxas wrote none, or wrote straight to the command's output.
  std::string Binary;

  /// Acts as if \p Command had just run and done this. Gives its status.
  llvm::Expected<int> replay(const PtxasCommand &Command) const;
};

class PtxasJob {
public:
  PtxasJob(std::string Program, PtxasCommand Command, const Settings &Options)
      : Program(std::move(Program)), Command(std::move(Command)),
        Options(Options) {}

  /// Reads and rewrites the inputs. One that cannot be read gets a warning,
  /// and stays as it is.
  void rewrite();

  /// Whether the user's command, run as it is, is all that is left to do.
  bool isUntouched() const;
  bool isChanged() const;
  llvm::StringRef getText(unsigned Index) const { return Inputs[Index].Text; }

  /// Warnings, or all of them with --verbose.
  void printFindings() const;

  /// Assembles the texts, unless measuring did so, and prints the findings. If
  /// ptxas takes only the originals, it goes back to those. With \p InPlace a
  /// new run writes the command's own output file.
  llvm::Expected<PtxasRun> finish(bool InPlace);

  /// Equal for two commands only if ptxas makes the same of them.
  static std::string getKey(const PtxasCommand &Command,
                            llvm::ArrayRef<llvm::StringRef> Texts);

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
  enum class Purpose : uint8_t { Measure, Keep, InPlace };

  llvm::Error rewrite(Input &In);
  std::string getKey(const PtxasCommand &Variant) const;
  llvm::Expected<PtxasRun> assemble(const PtxasCommand &Variant, Purpose Why);
  llvm::Expected<PtxasRun> runPtxas(PtxasCommand Variant, Purpose Why);

  std::string Program;
  PtxasCommand Command;
  const Settings &Options;
  std::vector<Input> Inputs;
  std::vector<Diagnostic> Diagnostics;
  std::map<std::string, PtxasRun> Runs;
  /// Whether ptxas has failed on a text with odd bytes.
  bool NeedsPlainASCII = false;
  ScratchFolder Scratch;
};

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_PTXASJOB_H
