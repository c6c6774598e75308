//===- Comparison.h - Two versions of one function --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_COMPARISON_H
#define TILEFIT_LIB_PTX_VERIFY_COMPARISON_H

#include "Trace.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::ptx::verify {

/// As in Mismatch.
struct Failure {
  const Statement *Before = nullptr, *After = nullptr;
  llvm::StringRef Reason;
};

/// A statement of the old text, and the one that does its work in the new.
using StatementPair = std::pair<const Statement *, const Statement *>;

/// What two functions that behave alike leave for their modules to show.
struct Obligations {
  /// Those that name another state space.
  std::vector<StatementPair> Forms;
  /// The direct calls.
  std::vector<StatementPair> Calls;
  /// The setmaxnreg that have another count.
  std::vector<StatementPair> Counts;
  bool DropsSetmaxnreg = false;
};

/// Two traces whose events have been paired.
struct Pairing {
  const Trace &Before, &After;
  /// For each event of Before, the index of its partner.
  std::vector<unsigned> Partners;
  /// For each event of Before, whether it may be a flag.
  llvm::BitVector Flags;
};

std::optional<Failure> compareFunctions(const Module &OldModule,
                                        const Function &Old,
                                        const Module &NewModule,
                                        const Function &New, SpareMemory Spare,
                                        Obligations &Into);

/// Whether the memory model lets the accesses move as they have.
std::optional<Failure> checkOrder(const Pairing &Pairs, const Module &OldModule,
                                  const Module &NewModule, const Terms &All);

/// Whether each tcgen05.ld is as sure to have completed as it was.
std::optional<Failure> checkTensorWaits(const Pairing &Pairs, Terms &All);

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_COMPARISON_H
