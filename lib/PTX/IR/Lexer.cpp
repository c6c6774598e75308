//===- Lexer.cpp - The tokens of PTX --------------------------------------===//

#include "Lexer.h"
#include "Reader.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <array>

using namespace llvm;
using namespace tilefit::ptx;

char ReadError::ID;

namespace {

enum CharacterClass : uint8_t { Other, Blank, InWord };

} // namespace

/// Most of the time spent on a large file goes to these two kinds of run.
static constexpr auto Classes = [] {
  std::array<CharacterClass, 256> Table{};
  // ptxas also skips the Ctrl-Z with which DOS ends a file.
  for (uint8_t C : std::string_view(" \t\n\v\f\r\x1A"))
    Table[C] = Blank;
  for (uint8_t C : std::string_view("0123456789_abcdefghijklmnopqrstuvwxyz"
                                    "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    Table[C] = InWord;
  return Table;
}();

static StringRef dropRun(StringRef Text, CharacterClass Class) {
  const char *At = Text.begin();
  while (At != Text.end() && Classes[uint8_t(*At)] == Class)
    ++At;
  return {At, size_t(Text.end() - At)};
}

Lexer::Lexer(StringRef Text, bool IsInlineAsm)
    : Text(Text), Rest(Text), IsInlineAsm(IsInlineAsm),
      Current{.Text = Text.take_front(0)} {
  advance();
}

bool Lexer::consume(StringRef Word) {
  if (!at(Word))
    return false;
  take();
  return true;
}

void Lexer::expect(char C, const Twine &Where) {
  if (!consume(C))
    failExpected("'" + Twine(C) + "' " + Where);
}

uint64_t Lexer::expectInteger(const Twine &What) {
  std::optional<uint64_t> Value = parseLiteral(Current.Text);
  if (!Value)
    failExpected(What);
  take();
  return Value.value_or(0);
}

void Lexer::skipLine() {
  Rest = Rest.drop_until([](char C) { return C == '\n'; });
  take();
}

/// The lines from `.source_begin` to `.source_end` are in another language.
void Lexer::skipEmbeddedSource() {
  for (StringRef Line; Line.trim() != ".source_end";) {
    if (Rest.empty())
      return fail(Current.Text, "this '.source_begin' has no '.source_end'");
    Line = Rest.take_until([](char C) { return C == '\n'; });
    Rest = Rest.substr(Line.size() + 1);
  }
  take();
}

void Lexer::skipBalanced(char Open, char Close) {
  StringRef Start = Current.Text;
  expect(Open, "here");
  for (size_t Depth = 1; Depth != 0;) {
    if (atEnd())
      return fail(Start, "this '" + Twine(Open) + "' is never closed");
    if (at(".source_begin")) {
      skipEmbeddedSource();
      continue;
    }
    Token T = take();
    Depth += T.is(Open);
    Depth -= T.is(Close);
  }
}

void Lexer::fail(StringRef At, const Twine &Message) {
  if (!FirstError)
    FirstError.emplace(At.begin() - Text.begin(), Message.str());
  Rest = Text.take_back(0);
  Current = {Token::Kind::End, Rest};
}

void Lexer::failExpected(const Twine &What) {
  if (atEnd())
    fail(StringRef(TakenEnd, 0), "expected " + What + ", but the text ends");
  else
    fail(Current.Text, "expected " + What);
}

Error Lexer::takeError() {
  if (!FirstError)
    return Error::success();
  return make_error<ReadError>(FirstError->first, FirstError->second);
}

/// `#line 7 "a.cu"` and `# 7 "a.cu"` are all that ptxas takes of the
/// preprocessor.
static bool isLineMarker(StringRef Line) {
  Line = Line.drop_front().ltrim(" \t");
  return Line.starts_with("line") || (!Line.empty() && isDigit(Line[0]));
}

void Lexer::skipTrivia() {
  while (true) {
    Rest = dropRun(Rest, Blank);
    if (Rest.empty() || (Rest[0] != '/' && Rest[0] != '#'))
      return;
    if (Rest.starts_with("//") ||
        (Rest.starts_with("#") && isLineMarker(Rest))) {
      Rest = Rest.substr(Rest.find('\n'));
    } else if (Rest.starts_with("/*")) {
      size_t Close = Rest.find("*/", 2);
      if (Close == StringRef::npos)
        return fail(Rest, "this comment is never closed");
      Rest = Rest.drop_front(Close + 2);
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  TakenEnd = Current.Text.end();
  skipTrivia();
  const char *Start = Rest.begin();
  Token::Kind Kind = Rest.empty() ? Token::Kind::End : lexToken();
  if (!FirstError)
    Current = {Kind, {Start, size_t(Rest.begin() - Start)}};
}

/// Returns false if no word begins here.
bool Lexer::skipWord(bool IsQualifier) {
  const char *Start = Rest.begin();
  auto SkipJoiner = [&] {
    if (Rest.starts_with("$"))
      return IsInlineAsm
                 ? Rest.consume_front("$$") || Rest.consume_front("${:uid}")
                 : Rest.consume_front("$");
    // `.shared::cta`, `.sp::2:4`
    if (!IsQualifier || Rest.begin() == Start || !Rest.starts_with(":"))
      return false;
    return Rest.consume_front("::") ||
           (isDigit(Rest.begin()[-1]) && Rest.size() > 1 && isDigit(Rest[1]) &&
            Rest.consume_front(":"));
  };
  do
    Rest = dropRun(Rest, InWord);
  while (SkipJoiner());
  return Rest.begin() != Start;
}

Token::Kind Lexer::lexNumber() {
  StringRef Start = Rest;
  auto InNumber = [](char C) { return isAlnum(C); };
  Rest = Rest.drop_while(InNumber);
  if (Rest.consume_front("."))
    Rest = Rest.drop_while(InNumber);
  StringRef Digits = Start.drop_back(Rest.size());
  if (toLower(Digits.back()) == 'e' &&
      Digits.drop_back().find_first_not_of("0123456789.") == StringRef::npos &&
      (Rest.consume_front("-") || Rest.consume_front("+")))
    Rest = Rest.drop_while(isDigit);
  return Token::Kind::Number;
}

/// To ptxas a backslash escapes nothing, and a string may span lines.
Token::Kind Lexer::lexString() {
  size_t Close = Rest.find('"', 1);
  if (Close == StringRef::npos)
    fail(Rest, "this string is never closed");
  else
    Rest = Rest.drop_front(Close + 1);
  return Token::Kind::String;
}

Token::Kind Lexer::lexAsmOperand() {
  StringRef Start = Rest;
  Rest = Rest.drop_front();
  bool Braced = Rest.consume_front("{");
  bool Valid = !Rest.empty() && isDigit(Rest[0]);
  Rest = Rest.drop_while(isDigit);
  if (Braced && Rest.consume_front(":"))
    Rest = Rest.drop_while(isAlnum);
  if (!Valid || (Braced && !Rest.consume_front("}")))
    fail(Start, "expected an operand number after '$'");
  else if (skipWord(/*IsQualifier=*/false))
    fail(Start, "an operand is spliced into a name");
  return Token::Kind::AsmOperand;
}

Token::Kind Lexer::lexToken() {
  StringRef Start = Rest;
  char First = Rest[0];
  if (First == ',' || First == ';') {
    Rest = Rest.drop_front();
    return Token::Kind::Punctuation;
  }
  if (isDigit(First))
    return lexNumber();
  if (First == '"')
    return lexString();

  if (First == '.' || First == '%')
    Rest = Rest.drop_front();
  if (skipWord(/*IsQualifier=*/First == '.')) {
    if (Rest.starts_with("$"))
      fail(Start, "an operand is spliced into a name");
    return First == '.' ? Token::Kind::DotWord : Token::Kind::Word;
  }
  Rest = Start;
  if (First == '$')
    return lexAsmOperand();

  // NVRTC counts the terminator as part of its output.
  if (First == '\0' &&
      Rest.find_first_not_of(StringRef("\0 \t\r\n", 5)) == StringRef::npos) {
    Rest = Rest.take_back(0);
    return Token::Kind::End;
  }
  if (First == '#')
    fail(Start, "ptxas takes no preprocessor directives; run the file through "
                "a preprocessor first");
  else if (!isPrint(First))
    fail(Start, "unexpected byte 0x" + toHex(Start.take_front()));
  else
    Rest = Rest.drop_front();
  return Token::Kind::Punctuation;
}

bool tilefit::ptx::isHexFloat(StringRef Number) {
  return Number.size() >= 2 && Number[0] == '0' &&
         is_contained({'f', 'd'}, toLower(Number[1]));
}

std::optional<uint64_t> tilefit::ptx::parseLiteral(StringRef Number) {
  if (Number == "WARP_SZ")
    return 32;
  unsigned Radix = 0;
  if (isHexFloat(Number)) {
    Number = Number.drop_front(2);
    Radix = 16;
  } else {
    Number.consume_back("U");
  }
  uint64_t Value = 0;
  if (Number.getAsInteger(Radix, Value))
    return std::nullopt;
  return Value;
}
