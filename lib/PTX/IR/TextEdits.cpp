//===- TextEdits.cpp - Change spans of text and nothing else --------------===//

#include "TextEdits.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit::ptx;

void TextEdits::replace(StringRef Span, std::string Replacement) {
  Edits.push_back({Span, std::move(Replacement)});
  Shifts.clear();
}

void TextEdits::append(const TextEdits &Other) {
  append_range(Edits, Other.Edits);
  Shifts.clear();
}

std::vector<const TextEdits::Edit *>
TextEdits::getSorted(StringRef Text) const {
  std::vector<const Edit *> Sorted;
  for (const Edit &E : Edits)
    if (E.Span.begin() >= Text.begin() && E.Span.end() <= Text.end())
      Sorted.push_back(&E);
  sort(Sorted, [](const Edit *A, const Edit *B) {
    return std::tuple(A->Span.begin(), A->Span.end(), A) <
           std::tuple(B->Span.begin(), B->Span.end(), B);
  });
  return Sorted;
}

std::string TextEdits::apply(StringRef Text) const {
  std::string Result;
  Result.reserve(Text.size());
  const char *Done = Text.begin();
  for (const Edit *E : getSorted(Text)) {
    assert(Done <= E->Span.begin() && "edits overlap");
    Result.append(Done, E->Span.begin()).append(E->Replacement);
    Done = E->Span.end();
  }
  Result.append(Done, Text.end());
  return Result;
}

size_t TextEdits::getOriginalOffset(StringRef Text, size_t Offset) const {
  if (Shifts.empty() || Text.begin() != ShiftedText.begin() ||
      Text.end() != ShiftedText.end()) {
    ShiftedText = Text;
    Shifts.assign(1, {});
    for (const Edit *E : getSorted(Text)) {
      size_t Old = E->Span.begin() - Text.begin(),
             New = Shifts.back().NewEnd + Old - Shifts.back().OldEnd;
      Shifts.push_back(
          {Old, Old + E->Span.size(), New, New + E->Replacement.size()});
    }
  }
  const Shift &Last = partition_point(
      Shifts, [&](const Shift &S) { return S.NewBegin <= Offset; })[-1];
  return Offset < Last.NewEnd ? Last.OldBegin
                              : Last.OldEnd + Offset - Last.NewEnd;
}

StringRef tilefit::ptx::getNewline(StringRef Text) {
  return Text.substr(0, Text.find('\n')).ends_with("\r") ? "\r\n" : "\n";
}
