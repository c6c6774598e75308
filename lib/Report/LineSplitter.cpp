//===- LineSplitter.cpp - A text with one instruction to a line -----------===//

#include "LineSplitter.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

LineSplitter::LineSplitter(const ptx::Module &M) {
  auto BreakBefore = [&](StringRef Part) {
    size_t Offset = Part.begin() - M.Text.begin();
    if (!M.Text.take_front(Offset).rtrim(" \t").ends_with("\n"))
      LineStarts.push_back(Offset);
  };
  for (const ptx::Function &F : M.Functions) {
    BreakBefore(F.Text);
    for (const ptx::Statement &S : F.Body)
      if (S.isInstruction())
        BreakBefore(S.Text);
  }
  for (size_t Start = 0; (Start = M.Text.find('\n', Start) + 1) != 0;)
    LineStarts.push_back(Start);
  sort(LineStarts);
}

std::string LineSplitter::apply(StringRef Text) const {
  std::string Result;
  for (auto [Begin, End] : zip(LineStarts, drop_begin(LineStarts))) {
    Result += Text.slice(Begin, End);
    if (Result.back() != '\n')
      Result += '\n';
  }
  Result += Text.substr(LineStarts.back());
  // Within a comment or a string this does no harm, unless it touches a `*/`.
  for (size_t At = 0; (At = Result.find('#', At)) < Result.size() - 1; ++At)
    if ((At == 0 || Result[At - 1] != '*') &&
        StringRef("l \t0123456789").contains(Result[At + 1]))
      Result.replace(At, 2, "//");
  return Result;
}

unsigned LineSplitter::getLine(size_t Offset) const {
  return upper_bound(LineStarts, Offset) - LineStarts.begin();
}

size_t LineSplitter::getOffset(unsigned Line) const {
  return LineStarts[std::clamp<size_t>(Line, 1, LineStarts.size()) - 1];
}
