//===- Ledger.h - The kernels that a run has seen ---------------*- C++ -*-===//
//
// $TILEFIT_RUN names a folder for each `tilefit run` above this process, one a
// line. Any process may add files to them, which are named by a digest:
//
//   built-DIGEST    a record of a module that went through tilefit
//   cached-DIGEST   code that a front end took from its cache, or a link to it
//   stock-DIGEST    the same, for code that never went through tilefit
//   group-DIGEST    the part of `log` that went into one entry of a cache whose
//                   format tilefit cannot read
//   recall-DIGEST   an empty file: that entry has been loaded
//   warned-DIGEST   a warning that has been printed
//
// The file `log` gets a line with the digest of each module as it is built. A
// record has its PTX only if the folder has a file named `report`, which holds
// the report's path, if it has one. Records and
// groups also go into tilefit's own cache, so that a later run knows what
// became of the kernels that it finds cached.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_WRAPPERS_LEDGER_H
#define TILEFIT_LIB_WRAPPERS_LEDGER_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>
#include <vector>

namespace tilefit {

constexpr llvm::StringLiteral RunVariable = "TILEFIT_RUN";

/// What became of one module.
struct Record {
  struct Kernel {
    std::string Name;
    /// Whether its machine code differs from stock. Only then has it figures.
    bool IsChanged = false;
    uint64_t StockRegisters = 0, Registers = 0, StockSpills = 0, Spills = 0;
  };

  std::vector<Kernel> Kernels;
  /// What was assembled, by which program, and how.
  std::string PTX, Ptxas, Arch, Arguments;
  std::optional<uint64_t> DynamicShared;

  /// A line of JSON, and then the PTX.
  std::string print(bool WithPTX) const;
  static std::optional<Record> parse(llvm::StringRef Text);
};

/// Whether there is a run to tell.
bool isInRun();

/// Tells every run. A failure to write costs only the count.
void addToLedger(llvm::StringRef Cubin, const Record &Module);

/// Keeps \p Text for later runs. A record's \p Name is from digestMachineCode.
void remember(llvm::StringRef Name, std::string Text);
/// Empty if it is gone.
std::string recall(llvm::StringRef Name);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_LEDGER_H
