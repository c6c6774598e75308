//===- Printer.cpp - Print an edited function -----------------------------===//
//
// The statements that are still in place cut the body into stretches. One that
// nothing has entered or left is not printed at all. In any other, the text
// from the first statement that left to the last is replaced by those that now
// belong there, one to a line, each under its own `.loc`. Only the comments
// between those that left are lost.
//
// ptxas wants to have seen a location before `inlined_at` names it, so some are
// listed again with no instruction under them.
//
//===----------------------------------------------------------------------===//

#include "Printer.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;
using namespace tilefit::ptx;

namespace {

using Statements = ArrayRef<const EditedStatement *>;

class BodyPrinter {
public:
  BodyPrinter(const Function &F, StringRef Newline, TextEdits &Edits);
  void print(Statements Body);

private:
  using Place = std::tuple<unsigned, unsigned, unsigned>;

  void printStretch(ArrayRef<Statement> Old, Statements New);
  StringRef getInsertionSpan(const Statement *Next) const;
  void addStatements(Statements New);
  void addLine(StringRef Line) { Text.append(Line).append(LineBreak); }
  void setLoc(const SourceLine *Loc);
  void repeatLocs();
  void declareCallSites(const SourceLine &Loc);

  const Function &F;
  StringRef Newline;
  TextEdits &Edits;
  /// The first `.loc` for each place. Empty unless some code is inlined.
  DenseMap<Place, const SourceLine *> FirstLocs;
  DenseSet<const SourceLine *> Declared;

  // The stretch that is being printed.
  StringRef Span, CurrentLoc;
  std::string Text, LineBreak;
};

} // namespace

constexpr StringLiteral InlinedAt = "inlined_at";

static StringRef getSpan(const char *Begin, const char *End) {
  return {Begin, size_t(End - Begin)};
}

/// \p Span with the rest of its line in \p Text, if that is blank.
static StringRef widenToLine(StringRef Span, StringRef Text) {
  StringRef Before = getSpan(Text.begin(), Span.begin()).rtrim(" \t"),
            After = getSpan(Span.end(), Text.end()).ltrim(" \t\r");
  return Before.ends_with("\n") && After.consume_front("\n")
             ? getSpan(Before.end(), After.begin())
             : Span;
}

BodyPrinter::BodyPrinter(const Function &F, StringRef Newline, TextEdits &Edits)
    : F(F), Newline(Newline), Edits(Edits) {
  if (any_of(F.Locs, [](auto *Loc) { return Loc->Text.contains(InlinedAt); }))
    for (const SourceLine *Loc : F.Locs)
      FirstLocs.try_emplace({Loc->File, Loc->Line, Loc->Column}, Loc);
}

void BodyPrinter::setLoc(const SourceLine *Loc) {
  if (Loc && std::exchange(CurrentLoc, Loc->Text) != Loc->Text)
    addLine(Loc->Text);
}

/// Lists the locations of the text that is replaced, as they came. Then they
/// may be named in any order, here and in the code that follows.
void BodyPrinter::repeatLocs() {
  DenseSet<StringRef> Seen;
  auto It = partition_point(F.Locs, [&](const SourceLine *Loc) {
    return Loc->Text.begin() <= Span.begin();
  });
  for (; It != F.Locs.end() && (*It)->Text.end() < Span.end(); ++It)
    if (Seen.insert((*It)->Text).second)
      setLoc(*It);
}

/// Lists the call sites of \p Loc that the text has not yet come to.
void BodyPrinter::declareCallSites(const SourceLine &Loc) {
  SmallVector<const SourceLine *> Sites;
  for (const SourceLine *Site = &Loc;;) {
    StringRef Rest = Site->Text.rsplit(InlinedAt).second;
    auto Read = [&] {
      unsigned Number = 0;
      Rest = Rest.ltrim();
      return Rest.consumeInteger(0, Number) ? 0 : Number;
    };
    Site = FirstLocs.lookup(Place{Read(), Read(), Read()});
    if (!Site || Site->Text.begin() < Span.end() ||
        !Declared.insert(Site).second)
      break;
    Sites.push_back(Site);
  }
  for (const SourceLine *Site : reverse(Sites))
    setLoc(Site);
}

void BodyPrinter::addStatements(Statements New) {
  // The locations in a gap that moves up might name what is still to come.
  auto KeepsGap = [&](size_t I) {
    return I && I != New.size() && New[I]->KeepsGap && New[I - 1]->IsSource &&
           New[I - 1]->Source + 1 == New[I]->Source &&
           (FirstLocs.empty() || New[I]->Source->Text.end() <= Span.end());
  };
  for (auto [I, S] : enumerate(New)) {
    const SourceLine *Loc = S->Source ? S->Source->Loc : nullptr;
    if (KeepsGap(I)) {
      Text += getSpan(S->Source[-1].Text.end(), S->Source->Text.begin());
      CurrentLoc = Loc ? Loc->Text : CurrentLoc;
    } else if (Loc &&
               (S->Source->What != Statement::Kind::Label || KeepsGap(I + 1))) {
      if (!FirstLocs.empty() && S->Source->Text.begin() >= Span.end())
        declareCallSites(*Loc);
      setLoc(Loc);
    }
    Text += S->getText();
    if (!KeepsGap(I + 1))
      Text += LineBreak;
  }
}

/// Where new statements go that come before \p Next and replace none.
StringRef BodyPrinter::getInsertionSpan(const Statement *Next) const {
  if (Next != F.Body.data() + F.Body.size())
    return Next->Text.take_front(0);
  if (!F.Body.empty())
    return F.Body.back().Text.take_back(0);
  return F.Sym ? F.Text.drop_back().take_back(0) : F.Text.take_front(0);
}

void BodyPrinter::printStretch(ArrayRef<Statement> Old, Statements New) {
  bool AtEnd = Old.begin() == F.Body.data() + F.Body.size();
  Span = Old.empty() ? getInsertionSpan(Old.begin())
                     : getSpan(Old.front().Text.begin(), Old.back().Text.end());
  if (New.empty() && Old.front().Loc == Old.back().Loc)
    return Edits.replace(widenToLine(Span, F.Text), "");

  // The text that follows expects this one.
  const SourceLine *LocAtEnd =
      AtEnd ? nullptr : (Old.empty() ? Old.begin() : &Old.back())->Loc;
  CurrentLoc = Old.empty() && LocAtEnd ? LocAtEnd->Text : "";
  LineBreak = (Newline + (New.empty() ? "\t" : New.front()->Indent)).str();
  // A directive with no semicolon may end where the next statement begins.
  bool Abuts = Old.begin() != F.Body.data() && !AtEnd &&
               Old.begin()[-1].What == Statement::Kind::Directive &&
               Old.begin()[-1].Text.end() == Span.begin();
  Text = AtEnd || Abuts ? LineBreak : "";

  auto IsNewBrace = [](StringRef Brace) {
    return [=](auto *S) { return !S->Source && S->Text == Brace; };
  };
  size_t Closed = New.take_while(IsNewBrace("}")).size(),
         Opened = find_if_not(reverse(New), IsNewBrace("{")) - New.rbegin();
  if (Closed)
    addLine(std::string(Closed, '}'));
  if (!FirstLocs.empty())
    repeatLocs();
  addStatements(New.drop_front(Closed).drop_back(Opened));
  setLoc(LocAtEnd);
  // The text that follows has a line break of its own.
  if ((!Old.empty() || AtEnd) && StringRef(Text).ends_with(";" + LineBreak))
    Text.resize(Text.size() - LineBreak.size());
  Edits.replace(Span, Text.append(Opened, '{'));
}

void BodyPrinter::print(Statements Body) {
  for (ArrayRef<Statement> Rest = F.Body;;) {
    Statements New = Body.take_until([](auto *S) { return S->InPlace; });
    Body = Body.drop_front(New.size());
    ArrayRef<Statement> Old(Rest.begin(),
                            Body.empty() ? Rest.end() : Body.front()->Source);
    if (!Old.empty() || !New.empty())
      printStretch(Old, New);
    if (Body.empty())
      return;

    const EditedStatement &Kept = *Body.consume_front();
    Rest = Rest.drop_front(Old.size() + 1);
    if (Kept.Changes || Kept.Text.data() != Kept.Source->Text.data())
      if (std::string Changed = Kept.getText(); Changed != Kept.Source->Text)
        Edits.replace(Kept.Source->Text, std::move(Changed));
    while (!Body.empty() && Body.front()->SharesLine)
      Edits.insertAfter(Kept.Source->Text,
                        " " + Body.consume_front()->getText());
  }
}

void tilefit::ptx::printBody(const Function &F, Statements Body,
                             StringRef Newline, TextEdits &Edits) {
  BodyPrinter(F, Newline, Edits).print(Body);
}
