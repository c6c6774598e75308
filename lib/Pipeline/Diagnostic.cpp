//===- Diagnostic.cpp - A finding with its place in a PTX file ------------===//

#include "tilefit/Driver/Diagnostic.h"
#include "Locator.h"
#include "PTX/IR/Reader.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace tilefit;

std::string Location::str() const {
  // The name may come from a `.file`, and must not drive the terminal.
  std::string Text;
  for (char C : File) {
    if (isASCII(C) && !isPrint(C))
      Text += "\\x" + toHex(StringRef(&C, 1));
    else
      Text += C;
  }
  if (Line)
    Text += ":" + utostr(Line);
  if (Line && Column)
    Text += ":" + utostr(Column);
  return Text;
}

static void printLine(raw_ostream &OS, const Site &At, StringRef Kind,
                      const Twine &Message) {
  OS << At.InSource.value_or(At.InPTX).str() << ": " << Kind << ": " << Message;
  if (At.InSource)
    OS << " (" << At.InPTX.str() << ')';
  OS << '\n';
}

void Diagnostic::print(raw_ostream &OS) const {
  // Standard error would make a system call for each piece.
  buffer_ostream Whole(OS);
  std::string Within = Function.empty() ? "" : "in " + Function + ": ";
  printLine(Whole, At, toString(Report.Outcome),
            Within + Report.str() + " [" + Report.Code + "]");
  if (Cause)
    printLine(Whole, *Cause, "note", "the proof breaks here");
}

std::vector<Diagnostic> tilefit::summarize(ArrayRef<Diagnostic> Diagnostics) {
  std::vector<Diagnostic> Kept;
  std::vector<unsigned> Counts;
  StringMap<size_t> Positions;
  for (const Diagnostic &D : Diagnostics) {
    size_t Position = Kept.size();
    if (D.Report.Code.starts_with("access-") || D.Report.Code == "cvta-folded")
      Position =
          Positions.try_emplace(D.Function + " " + D.Report.str(), Position)
              .first->second;
    if (Position == Kept.size()) {
      Kept.push_back(D);
      Counts.push_back(0);
    }
    ++Counts[Position];
  }
  for (auto [D, Count] : zip(Kept, Counts))
    if (Count > 1)
      D.Report.Message += " (" + utostr(Count) + " sites)";
  return Kept;
}

Location Locator::locate(size_t Offset) {
  if (LineStarts.empty()) {
    StringRef Text = Input.getBuffer();
    size_t Start = 0;
    do
      LineStarts.push_back(Start);
    while ((Start = Text.find('\n', Start) + 1) != 0);
  }
  size_t Line = upper_bound(LineStarts, Offset) - LineStarts.begin();
  return {Input.getBufferIdentifier().str(), unsigned(Line),
          unsigned(Offset - LineStarts[Line - 1] + 1)};
}

/// nvcc and clang spell a byte of a path that is not ASCII as `\303`. To ptxas
/// a backslash escapes nothing, so any other is part of the name.
static std::string decodePath(StringRef Spelled) {
  std::string Path;
  while (!Spelled.empty()) {
    uint8_t Byte = 0;
    bool IsEscape = Spelled.starts_with('\\') &&
                    to_integer(Spelled.substr(1, 3), Byte, 8) && !isASCII(Byte);
    Path += IsEscape ? char(Byte) : Spelled.front();
    Spelled = Spelled.drop_front(IsEscape ? 4 : 1);
  }
  return Path;
}

Location Locator::locate(const ptx::Module &M, StringRef Span) {
  size_t Offset = Span.begin() - M.Text.begin();
  for (const auto &[Text, Edits] : reverse(History))
    Offset = Edits.getOriginalOffset(Text, Offset);
  return locate(Offset);
}

Site Locator::locate(const ptx::Module &M, const ptx::Statement &S) {
  Site Result{locate(M, S.Text)};
  if (S.Loc && S.Loc->Line)
    if (auto File = M.Files.find(S.Loc->File); File != M.Files.end())
      Result.InSource = {decodePath(File->second), S.Loc->Line, S.Loc->Column};
  return Result;
}

Diagnostic Locator::locate(const ptx::Module &M, ptx::SiteFinding Found) {
  Diagnostic Result{std::move(Found.Report), Found.Parent->Name.str(),
                    locate(M, *Found.Site)};
  if (Found.Cause)
    Result.Cause = locate(M, *Found.Cause);
  return Result;
}

Expected<std::unique_ptr<ptx::Module>> tilefit::readPTX(MemoryBufferRef Input) {
  Expected<std::unique_ptr<ptx::Module>> M = ptx::readModule(Input.getBuffer());
  if (M)
    return M;
  return handleErrors(M.takeError(), [&](const ptx::ReadError &E) {
    return createStringError(Locator(Input).locate(E.getOffset()).str() +
                             ": error: " + E.message());
  });
}
