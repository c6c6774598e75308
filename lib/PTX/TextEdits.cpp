//===- TextEdits.cpp - Change spans of text and nothing else --------------===//

#include "tilefit/PTX/TextEdits.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit::ptx;

void TextEdits::replace(StringRef Span, std::string Replacement) {
  Edits.push_back({Span, std::move(Replacement)});
}

void TextEdits::append(const TextEdits &Other) {
  append_range(Edits, Other.Edits);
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
  size_t Done = 0;
  for (const Edit *E : getSorted(Text)) {
    size_t Start = E->Span.begin() - Text.begin();
    if (Offset < Start - Done)
      break;
    Offset -= Start - Done;
    if (Offset < E->Replacement.size())
      return Start;
    Offset -= E->Replacement.size();
    Done = Start + E->Span.size();
  }
  return Done + Offset;
}

StringRef tilefit::ptx::getNewline(StringRef Text) {
  return Text.substr(0, Text.find('\n')).ends_with("\r") ? "\r\n" : "\n";
}
