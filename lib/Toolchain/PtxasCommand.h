//===- PtxasCommand.h - What a ptxas command line asks for ------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_PTXASCOMMAND_H
#define TILEFIT_LIB_TOOLCHAIN_PTXASCOMMAND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tilefit {

struct OptimizeOptions;

/// Only the flags that matter to tilefit are understood, so that those of a
/// newer ptxas pass through.
struct PtxasCommand {
  /// Reads the option files that \p Args names. The program \p Ptxas is asked
  /// whether other flags take a value; without it, none is thought to.
  static PtxasCommand parse(llvm::ArrayRef<std::string> Args,
                            llvm::StringRef Ptxas = "");

  /// Every argument but the inputs, the output and the architecture.
  std::vector<std::string> Flags;
  std::vector<std::string> Inputs;
  /// Empty where the command names none.
  std::string Output, Arch;
  /// --maxrregcount, or 0.
  unsigned MaxRegisters = 0;
  bool Verbose = false, Debug = false, Relocatable = false, Version = false;
  /// Its flags replace the launch bounds in the text.
  bool OverridesBounds = false;
  /// It cannot be taken apart, or compiles nothing: run it as it is.
  bool IsOpaque = false;

  /// Whether it only checks its input.
  bool isVirtual() const { return Arch.starts_with("compute_"); }
  std::string getOutput() const { return Output.empty() ? "elf.o" : Output; }
  std::vector<std::string> spell() const;
  /// Tells the passes what the flags mean for them.
  void adapt(OptimizeOptions &Passes) const;
};

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_PTXASCOMMAND_H
