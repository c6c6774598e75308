//===- Diagnostic.h - A finding with its place in a PTX file ----*- C++ -*-===//

#ifndef TILEFIT_DRIVER_DIAGNOSTIC_H
#define TILEFIT_DRIVER_DIAGNOSTIC_H

#include "tilefit/Core/Finding.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"
#include <optional>
#include <vector>

namespace tilefit {

struct Location {
  std::string File;
  /// From 1; 0 if not known.
  unsigned Line = 0, Column = 0;

  /// "file:line:col", with control characters escaped.
  std::string str() const;
};

/// Where a statement is in the PTX input and, by `.loc`, in its source.
struct Site {
  Location InPTX;
  std::optional<Location> InSource;
};

struct Diagnostic {
  Finding Report;
  /// Empty for a finding about the whole module.
  std::string Function;
  Site At;
  /// Where a proof broke.
  std::optional<Site> Cause;

  /// Prints it as a compiler would, at the source line if that is known.
  void print(llvm::raw_ostream &OS) const;
};

/// An unrolled kernel has hundreds of accesses and conversions. Of those in one
/// function that say the same, this keeps the first and adds their number.
std::vector<Diagnostic> summarize(llvm::ArrayRef<Diagnostic> Diagnostics);

} // namespace tilefit

#endif // TILEFIT_DRIVER_DIAGNOSTIC_H
