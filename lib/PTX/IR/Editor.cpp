//===- Editor.cpp - Change a PTX function ---------------------------------===//

#include "Editor.h"
#include "Instructions.h"
#include "Lexer.h"
#include "Reader.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

Editor::Editor(const Module &M, const Function &F)
    : M(M), Input(F), Newline(getNewline(M.Text)), Nodes(F.Body.size() + 1),
      View(&F) {
  for (auto [Id, N] : enumerate(Nodes)) {
    N.Prev = Id ? Id - 1 : getSentinel();
    N.Next = Id == getSentinel() ? 0 : Id + 1;
  }
  for (auto [S, N] : zip_first(F.Body, Nodes)) {
    N.Text = S.Text;
    N.Source = N.Parsed = &S;
    N.IsSource = N.InPlace = true;
  }
}

StatementId Editor::getId(Ref S) const {
  if (!S.Viewed)
    return S.Id;
  size_t Index = S.Viewed - View->Body.data();
  assert(Index < View->Body.size() && "the statement is not in the view");
  return ViewModule ? ViewIds[Index] : StatementId(Index);
}

const Statement *Editor::getStatement(StatementId Id) const {
  const Statement *S = get(Id).Parsed;
  return S && getId(*S) == Id ? S : nullptr;
}

//===----------------------------------------------------------------------===//
// The order of statements
//===----------------------------------------------------------------------===//

void Editor::erase(Ref S) {
  Node &N = get(S);
  if (N.Next == Erased)
    return;
  Nodes[N.Prev].Next = N.Next;
  Nodes[N.Next].Prev = N.Prev;
  N.Prev = N.Next = Erased;
  N.InPlace = N.KeepsGap = N.SharesLine = false;
  IsEdited = true;
}

void Editor::move(Ref S, Position At) {
  if (At == before(S))
    return;
  erase(S);
  Node &N = get(S), &Next = Nodes[unsigned(At)];
  assert(Next.Prev != Erased && "the position has been erased");
  N.Prev = Next.Prev;
  N.Next = unsigned(At);
  Nodes[N.Prev].Next = Next.Prev = unsigned(getId(S));
  N.Indent = Indent;
  IsEdited = true;
}

void Editor::moveRange(ArrayRef<Statement> Range, Position At) {
  for (const Statement &S : Range) {
    assert(At != before(S) && "the position lies in the range");
    move(S, At);
    get(S).KeepsGap = &S != Range.begin() && get(S).IsSource;
  }
}

StatementId Editor::add(Node N, Position At) {
  auto Id = StatementId(Nodes.size());
  Nodes.push_back(std::move(N));
  move(Id, At);
  return Id;
}

StatementId Editor::insert(Position At, const Twine &Text,
                           std::optional<Ref> Like) {
  Node N;
  N.Text = Strings.save(Text);
  N.Source = Like ? getSource(*Like) : nullptr;
  return add(std::move(N), At);
}

StatementId Editor::append(Ref S, const Twine &Text) {
  StatementId Id = insert(after(S), Text);
  get(Id).SharesLine = true;
  return Id;
}

StatementId Editor::clone(Ref S, Position At) {
  const Node &Original = get(S);
  Node N;
  N.Text = Original.Text;
  N.Source = Original.Source;
  N.Parsed = Original.Parsed;
  if (Original.Changes)
    N.Changes = std::make_unique<TextEdits>(*Original.Changes);
  return add(std::move(N), At);
}

void Editor::indentLike(const Statement &S) {
  StringRef Before = View->Text.take_front(S.Text.data() - View->Text.data());
  StringRef Line = Before.substr(Before.rfind('\n') + 1);
  Indent = Strings.save(Line.take_front(Line.find_first_not_of(" \t")));
}

//===----------------------------------------------------------------------===//
// Operands, registers and attributes
//===----------------------------------------------------------------------===//

/// The first token of \p Text that \p IsWanted.
static StringRef findToken(StringRef Text,
                           function_ref<bool(const Token &)> IsWanted) {
  Lexer Lex(Text, /*IsInlineAsm=*/false);
  while (!Lex.atEnd() && !IsWanted(Lex.peek()))
    Lex.take();
  return Lex.peek().Text;
}

static StringRef findOpeningBrace(const Function &F) {
  return findToken(F.Text, [](const Token &T) { return T.is('{'); });
}

TextEdits &Editor::change(Ref S) {
  std::unique_ptr<TextEdits> &Changes = get(S).Changes;
  if (!Changes)
    Changes = std::make_unique<TextEdits>();
  IsEdited = true;
  return *Changes;
}

void Editor::rename(Ref S, ArrayRef<Operand> Operands, const Symbol &Reg,
                    StringRef Name) {
  auto IsWord = [](const Token &T) { return T.is(Token::Kind::Word); };
  for (const Operand &O : Operands)
    O.forEachName([&](const Operand &Found) {
      // A negation, a part or an offset stays.
      if (Found.Sym == &Reg)
        change(S).replace(
            Found.Text == Reg.Name ? Found.Text : findToken(Found.Text, IsWord),
            Name.str());
    });
}

void Editor::renameInputs(Ref S, const Symbol &Reg, StringRef Name) {
  const Statement *Parsed = get(S).Parsed;
  assert(Parsed && "inserted text has no operands until it is committed");
  if (Parsed->Guard)
    rename(S, *Parsed->Guard, Reg, Name);
  rename(S, Parsed->Operands.drop_front(describe(*Parsed).HasResult), Reg,
         Name);
}

void Editor::renameResult(Ref S, const Symbol &Reg, StringRef Name) {
  const Statement *Parsed = get(S).Parsed;
  assert(Parsed && "inserted text has no operands until it is committed");
  rename(S, Parsed->Operands.take_front(describe(*Parsed).HasResult), Reg,
         Name);
}

std::string ptx::makeUniquePrefix(StringRef Stem, StringRef Text) {
  size_t Underscores = 0;
  for (StringRef Rest : drop_begin(split(Text, Stem)))
    Underscores =
        std::max(Underscores, Rest.size() - Rest.ltrim('_').size() + 1);
  return Stem.str() + std::string(Underscores, '_');
}

std::string Editor::addRegister(StringRef Stem, StringRef Type) {
  RegisterRange &Range = Ranges[{Stem.str(), Type.str()}];
  if (!Range.Count) {
    std::string Prefix = makeUniquePrefix(Stem, View->Text);
    while (any_of(make_second_range(Ranges),
                  [&](const RegisterRange &R) { return R.Prefix == Prefix; }))
      Prefix += '_';
    Range.Prefix = Prefix;
    Range.Declaration = insert(Position(Nodes[getSentinel()].Next), "");
  }
  std::string Name = Range.Prefix + utostr(Range.Count++);
  get(Range.Declaration).Text = Strings.save(
      ".reg ." + Type + " " + Range.Prefix + "<" + Twine(Range.Count) + ">;");
  IsEdited = true;
  return Name;
}

void Editor::setAttribute(StringRef Name, ArrayRef<uint64_t> Values) {
  Attributes[Name.str()].assign(Values.begin(), Values.end());
  IsEdited = true;
}

void Editor::addPreamble(const Twine &Line) {
  Preamble += (Line + Newline).str();
  IsEdited = true;
}

//===----------------------------------------------------------------------===//
// Printing and reading again
//===----------------------------------------------------------------------===//

/// From the dot of \p A to its last value.
static StringRef getAttributeText(const Function &F, const Attribute &A) {
  Lexer Lex(F.Text.substr(A.Name.data() - 1 - F.Text.data()),
            /*IsInlineAsm=*/false);
  StringRef Start = Lex.take().Text;
  for (size_t I = 0; I != A.Values.size(); ++I) {
    Lex.consume(',');
    Lex.take();
  }
  return Lex.spanFrom(Start);
}

void Editor::printAttributes(TextEdits &Into) const {
  for (const auto &[Name, Values] : Attributes) {
    std::string Text;
    for (uint64_t Value : Values)
      Text += (Text.empty() ? "." + Name + " " : ", ") + utostr(Value);
    for (const Attribute &A : Input.Attributes)
      if (A.Name == Name)
        Into.replace(getAttributeText(Input, A), std::exchange(Text, {}));
    if (Text.empty())
      continue;
    StringRef Brace = findOpeningBrace(Input);
    StringRef Space = isSpace(Brace.data()[-1]) ? "" : " ";
    Into.insertBefore(Brace, (Space + Text + Newline).str());
  }
}

void Editor::print(TextEdits &Into) const {
  if (!IsEdited && !ViewModule)
    return;
  if (!Preamble.empty())
    Into.insertBefore(Input.Text, Preamble);
  printAttributes(Into);
  std::vector<const EditedStatement *> Body;
  Body.reserve(Nodes.size());
  for (unsigned Id = Nodes[getSentinel()].Next; Id != getSentinel();
       Id = Nodes[Id].Next)
    Body.push_back(&Nodes[Id]);
  printBody(Input, Body, Newline, Into);
}

/// The clone is declared before any call can name it, and defined after the
/// input, where all that it names is in scope.
void Editor::printAsClone(StringRef Name, const Function &FirstMention,
                          TextEdits &Into) const {
  TextEdits Edits;
  print(Edits);
  Edits.replace(Input.Name, Name.str());
  StringRef Func =
      findToken(Input.Text, [](const Token &T) { return T.Text == ".func"; });
  StringRef Private = Input.Text.substr(Func.data() - Input.Text.data());
  StringRef Header =
      Private.take_front(findOpeningBrace(Input).data() - Func.data());
  Into.insertBefore(FirstMention.Text,
                    (Edits.apply(Header) + ";" + Newline).str());
  Into.insertAfter(Input.Text, (Newline + Edits.apply(Private)).str());
}

Error Editor::commit() {
  if (!IsEdited)
    return Error::success();
  TextEdits Edits;
  print(Edits);
  auto Text = std::make_unique<std::string>(Edits.apply(Input.Text));
  std::unique_ptr<Module> Read;
  if (Error E = (Input.Sym ? readFunction(M, *Text) : readInlineAsm(*Text))
                    .moveInto(Read))
    return E;

  std::vector<StatementId> Ids;
  for (unsigned Id = Nodes[getSentinel()].Next; Id != getSentinel();
       Id = Nodes[Id].Next)
    Ids.push_back(StatementId(Id));
  if (Read->Functions.empty() ||
      Read->Functions.back().Body.size() != Ids.size())
    return createStringError("an edit is not exactly one statement");

  for (Node &N : Nodes) {
    N.Text = {};
    N.Changes.reset();
    N.Parsed = nullptr;
  }
  View = &Read->Functions.back();
  for (auto [Id, S] : zip(Ids, View->Body)) {
    get(Id).Text = S.Text;
    get(Id).Parsed = &S;
  }
  ViewIds = std::move(Ids);
  ViewText = std::move(Text);
  ViewModule = std::move(Read);
  IsEdited = false;
  ++Commits;
  return Error::success();
}
