//===- Finding.h - A decision and its reason --------------------*- C++ -*-===//
//
// Every decision, taken or refused, is a finding. Core words it; an adapter
// adds the location and turns it into a remark or a diagnostic.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_CORE_FINDING_H
#define TILEFIT_CORE_FINDING_H

#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <string>

namespace tilefit {

struct Finding {
  enum class Kind : uint8_t {
    Rewritten, ///< The code was changed.
    Refused,   ///< A change would help, but is not proved safe or useful.
    Note,      ///< Nothing needed changing.
    Warning,   ///< The kernel loses something that no rewrite can restore.
  };

  Kind Outcome = Kind::Note;
  /// A stable kebab-case name for scripts, such as "copy-localized". Always a
  /// string literal.
  llvm::StringRef Code;
  /// What happened and why, as a lower-case clause.
  std::string Message;
  /// What the author can do about it. May be empty.
  std::string Remedy;

  /// The message followed by the remedy, if there is one.
  std::string str() const;
};

/// "rewritten", "refused", "note" or "warning".
llvm::StringRef toString(Finding::Kind Outcome);

} // namespace tilefit

#endif // TILEFIT_CORE_FINDING_H
