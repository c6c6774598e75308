//===- Assembler.h - Run ptxas and read what it says ------------*- C++ -*-===//

#ifndef TILEFIT_DRIVER_ASSEMBLER_H
#define TILEFIT_DRIVER_ASSEMBLER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>
#include <vector>

namespace tilefit {

/// What `ptxas -v` says of one kernel or function.
struct FunctionUsage {
  std::string Name;
  unsigned Registers = 0;
  /// In bytes.
  uint64_t SpillStores = 0, SpillLoads = 0, StaticShared = 0;
  unsigned Barriers = 0;
  /// In bytes, with the frames of the functions that a kernel calls.
  uint64_t Stack = 0;
};

/// A line of ptxas's output that has a code, such as C7506.
struct AssemblerNote {
  unsigned Code = 0;
  std::string Text;
  /// Empty where the line names none.
  std::string Function;
};

struct Assembly {
  /// False if ptxas rejected the text.
  bool Accepted = false;
  std::string Log;
  std::vector<FunctionUsage> Functions;
  std::vector<AssemblerNote> Notes;
  /// The cubin.
  std::string Binary;

  const FunctionUsage *getUsage(llvm::StringRef Name) const;
};

/// Fills in Log, Functions and Notes from the output of `ptxas -v`.
Assembly parseAssemblerLog(std::string Log);

/// Most versions of ptxas reject NVRTC's final NUL and any byte that is not
/// ASCII. In a text that tilefit can read, those lie outside the code. This
/// blanks the first, and prints the others as nvcc does in paths: `\303`.
std::string toPlainASCII(llvm::StringRef PTX);

/// Fails if the cubin that ptxas wrote to a temporary file is not whole. ptxas
/// reports success even on a full disk.
llvm::Error checkWritten(llvm::StringRef Binary);

struct Assembler {
  std::string Program;
  /// Further arguments for every run.
  std::vector<std::string> Flags;
  /// Unless $TILEFIT_TIMEOUT gives another limit.
  unsigned TimeoutSeconds = 900;

  /// The ptxas that $TILEFIT_PTXAS names, or else the first on PATH, under
  /// $CUDA_HOME or $CUDA_PATH, or under /usr/local/cuda. Never tilefit-ptxas.
  static std::optional<Assembler> find();
  /// The same, with \p Named in place of $TILEFIT_PTXAS. Fails if there is
  /// none.
  static llvm::Expected<Assembler> find(llvm::StringRef Named);

  /// Fails only if ptxas cannot be run, crashes, hangs or has no room.
  llvm::Expected<Assembly> assemble(llvm::StringRef PTX,
                                    llvm::StringRef Arch) const;
};

} // namespace tilefit

#endif // TILEFIT_DRIVER_ASSEMBLER_H
