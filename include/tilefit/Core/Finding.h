//===- Finding.h - A decision and its reason --------------------*- C++ -*-===//
//
// Every decision, taken or refused, is a finding. Core words it; an adapter
// adds the location and turns it into a remark or a diagnostic.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_CORE_FINDING_H
#define TILEFIT_CORE_FINDING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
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
  /// The end of Message that says why, for a sentence with another beginning.
  /// Empty unless refuse() made the finding.
  std::string Reason;

  /// A refusal whose message is "\p Decision: \p Reason".
  static Finding refuse(llvm::StringRef Code, const llvm::Twine &Decision,
                        const llvm::Twine &Reason, llvm::StringRef Remedy = "");

  /// Adds \p Clause to the end of the message, and so of its reason.
  void append(const llvm::Twine &Clause);

  /// The message followed by the remedy, if there is one.
  std::string str() const;
};

/// "rewritten", "refused", "note" or "warning".
llvm::StringRef toString(Finding::Kind Outcome);

} // namespace tilefit

#endif // TILEFIT_CORE_FINDING_H
