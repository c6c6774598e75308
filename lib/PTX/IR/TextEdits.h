//===- TextEdits.h - Change spans of text and nothing else ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_TEXTEDITS_H
#define TILEFIT_LIB_PTX_IR_TEXTEDITS_H

#include "llvm/ADT/StringRef.h"
#include <string>
#include <vector>

namespace tilefit::ptx {

/// Replacements for spans of one text. The spans must not overlap; insertions
/// at one place keep the order in which they were made.
class TextEdits {
public:
  struct Edit {
    llvm::StringRef Span;
    std::string Replacement;
  };

  void replace(llvm::StringRef Span, std::string Replacement);
  void insertBefore(llvm::StringRef Span, std::string Addition) {
    replace(Span.take_front(0), std::move(Addition));
  }
  void insertAfter(llvm::StringRef Span, std::string Addition) {
    replace(Span.drop_front(Span.size()), std::move(Addition));
  }
  void append(const TextEdits &Other);

  bool empty() const { return Edits.empty(); }
  /// In the order in which they were made.
  const std::vector<Edit> &getEdits() const { return Edits; }

  /// \p Text, which may be any part of the whole, with the edits that lie
  /// within it.
  std::string apply(llvm::StringRef Text) const;

  /// The offset in \p Text that \p Offset in apply(Text) came from. Replaced
  /// text maps to the start of its span.
  size_t getOriginalOffset(llvm::StringRef Text, size_t Offset) const;

private:
  std::vector<const Edit *> getSorted(llvm::StringRef Text) const;

  /// Where an edit lies in the text before and after it is applied.
  struct Shift {
    size_t OldBegin, OldEnd, NewBegin, NewEnd;
  };

  std::vector<Edit> Edits;
  /// getOriginalOffset() is asked about one text once for each finding.
  mutable std::vector<Shift> Shifts;
  mutable llvm::StringRef ShiftedText;
};

/// The line ending that \p Text uses, for lines that a pass adds.
llvm::StringRef getNewline(llvm::StringRef Text);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_TEXTEDITS_H
