//===- OperandParser.cpp - The operands of an instruction -----------------===//

#include "OperandParser.h"
#include "Reader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tilefit::ptx;

using Kind = Operand::Kind;

static bool isOneOf(const Token &T, StringRef Characters) {
  return T.is(Token::Kind::Punctuation) && Characters.contains(T.Text[0]);
}

/// Wraps, as PTX's 64-bit constant arithmetic does.
static int64_t addOrSubtract(int64_t Left, int64_t Right, bool Subtract) {
  return int64_t(Subtract ? uint64_t(Left) - uint64_t(Right)
                          : uint64_t(Left) + uint64_t(Right));
}

ArrayRef<Operand> OperandParser::parseList(char Close, bool InCall) {
  SaveAndRestore Nested(Depth, Depth + 1);
  if (Depth > MaxNesting)
    Lex.fail(Lex.peek().Text,
             "brackets nest more than " + Twine(MaxNesting) + " deep");
  SmallVector<Operand, 8> List;
  if (!Lex.atEnd() && !Lex.peek().is(Close)) {
    do
      List.push_back(parseOperand(InCall));
    while (Lex.consume(','));
  }
  if (!Lex.consume(Close))
    Lex.failExpected("',' or '" + Twine(Close) + "'");
  return ArrayRef(List).copy(Storage);
}

const Operand *OperandParser::parseGuard() {
  StringRef Start = Lex.peek().Text;
  bool Negated = Lex.consume('!');
  auto *Guard = new (Storage) Operand(parseName());
  Guard->Negated = Negated;
  Guard->Text = Lex.spanFrom(Start);
  return Guard;
}

Operand OperandParser::parseBracketed(Kind What, char Close) {
  StringRef Start = Lex.take().Text;
  Operand Result{.What = What, .Elements = parseList(Close)};
  // `[a].unified`
  while (What == Kind::Address && Lex.atDotWord())
    Lex.take();
  Result.Text = Lex.spanFrom(Start);
  return Result;
}

Operand OperandParser::parseOperand(bool InCall) {
  // Most operands are one name.
  if (Lex.peek().is(Token::Kind::Word) && Lex.isLastInOperand())
    return parseName();
  if (Lex.peek().is('['))
    return parseBracketed(Kind::Address, ']');
  if (InCall && Lex.peek().is('('))
    return parseBracketed(Kind::List, ')');
  Operand First = Lex.peek().is('{') ? parseBracketed(Kind::Vector, '}')
                                     : parseExpression();
  if (!Lex.consume('|'))
    return First;
  Operand Both[] = {First, parseTerm()};
  return {.What = Kind::Pair,
          .Text = Lex.spanFrom(First.Text),
          .Elements = ArrayRef(Both).copy(Storage)};
}

Operand OperandParser::parseName() {
  Operand Result{.What = Kind::Name};
  Token Name = Lex.peek();
  if (Name.is(Token::Kind::AsmOperand)) {
    Lex.take();
    uint16_t Number = 0;
    if (Name.Text.ltrim("${").take_while(isDigit).getAsInteger(10, Number))
      Lex.fail(Name.Text, "this operand number is too large");
    Result.Sym = Names.getAsmOperand(Name.Text, Number);
  } else if (Lex.expect(Token::Kind::Word, "an operand").Text == "_") {
    Result.What = Kind::Sink;
  } else {
    Result.Sym = Names.resolve(Name.Text);
  }
  if (Result.Sym && Lex.atDotWord()) {
    StringRef Part = Lex.take().Text;
    // The x of %tid.x belongs to the name; that of a vector picks a part.
    if (Result.Sym->What == Symbol::Kind::Undeclared)
      Result.Sym = Names.resolve(StringSaver(Storage).save(Name.Text + Part));
    else
      Result.Partial = true;
  }
  Result.Text = Lex.spanFrom(Name.Text);
  return Result;
}

/// An expression that is not understood, with the names in \p Parts.
static Operand makeOther(ArrayRef<Operand> Parts, BumpPtrAllocator &Storage) {
  SmallVector<Operand, 2> Found;
  for (const Operand &Part : Parts) {
    // Flattening would copy each name once for each bracket around it.
    if (Part.is(Kind::Name))
      Found.push_back(Part);
    else if (!Part.Elements.empty())
      Found.push_back({.Text = Part.Text, .Elements = Part.Elements});
  }
  return {.What = Kind::Other, .Elements = ArrayRef(Found).copy(Storage)};
}

Operand OperandParser::parseTerm() {
  StringRef Start = Lex.peek().Text;
  std::string Prefix;
  bool InParentheses = false;
  while (!InParentheses && isOneOf(Lex.peek(), "+-!~(")) {
    Token Unary = Lex.take();
    bool IsCast = Unary.is('(') && (Lex.consume(".s64") || Lex.consume(".u64"));
    if (IsCast)
      Lex.expect(')', "after the type");
    InParentheses = Unary.is('(') && !IsCast;
    if (!InParentheses)
      Prefix += Unary.Text;
  }

  Operand Term;
  if (InParentheses) {
    ArrayRef<Operand> Inner = parseList(')');
    bool IsConstant = Inner.size() == 1 && Inner[0].is(Kind::Integer);
    Term = IsConstant ? Inner[0] : makeOther(Inner, Storage);
  } else if (Lex.peek().is(Token::Kind::Number) || Lex.atDotWord()) {
    // A dot begins a fraction.
    StringRef Digits = Lex.take().Text;

    if (std::optional<uint64_t> Bits = parseLiteral(Digits);
        Bits && (!isHexFloat(Digits) || Prefix.empty()))
      Term = {.What = Kind::Integer, .Value = int64_t(*Bits)};
  } else {
    Term = parseName();
    if (Lex.peek().is('[') || Lex.peek().is('(')) {
      SmallVector<Operand, 2> Parts = {Term};
      while (isOneOf(Lex.peek(), "[("))
        Parts.push_back(
            parseBracketed(Kind::List, Lex.peek().is('[') ? ']' : ')'));
      Term = makeOther(Parts, Storage);
    }
  }

  if (Prefix == "!" && Term.is(Kind::Name))
    Term.Negated = true;
  else if (Prefix == "-" && Term.is(Kind::Integer))
    Term.Value = addOrSubtract(0, Term.Value, /*Subtract=*/true);
  else if (!Prefix.empty() && Prefix != "+")
    Term = makeOther(Term, Storage);
  Term.Text = Lex.spanFrom(Start);
  return Term;
}

Operand OperandParser::parseExpression() {
  Operand Sum = parseTerm();
  if (Lex.peek().is(',') || Lex.peek().is(';'))
    return Sum;
  StringRef Start = Sum.Text;
  SmallVector<Operand, 0> Unfolded;
  // After a lone name, a bar makes a pair of results instead.
  auto AtOperator = [&] {
    bool MayPair = Unfolded.empty() &&
                   (Sum.is(Kind::Name) || Sum.is(Kind::Sink)) &&
                   Start != "WARP_SZ";
    return isOneOf(Lex.peek(), "+-*/%&^<>=!?:") ||
           (Lex.peek().is('|') && !MayPair);
  };
  while (AtOperator()) {
    Token Operator = Lex.take();
    while (!isOneOf(Operator, "+-") && isOneOf(Lex.peek(), "<>=&|"))
      Lex.take();
    // `L<4>` is a range of labels.
    if (Operator.is('>') && !Unfolded.empty() && isOneOf(Lex.peek(), ",;"))
      break;
    Operand Term = parseTerm();
    bool Folds = isOneOf(Operator, "+-") && Term.is(Kind::Integer) &&
                 (Sum.is(Kind::Name) || Sum.is(Kind::Integer));
    if (Folds)
      Sum.Value = addOrSubtract(Sum.Value, Term.Value, Operator.is('-'));
    else
      Unfolded.push_back(Term);
  }
  if (!Unfolded.empty()) {
    Unfolded.insert(Unfolded.begin(), Sum);
    Sum = makeOther(Unfolded, Storage);
  }
  Sum.Text = Lex.spanFrom(Start);
  return Sum;
}

const Operand *tilefit::ptx::getAccessedArray(const Statement &S) {
  unsigned Position = S.is("ld") || S.is("ldu");
  if ((!Position && !S.is("st")) || S.Operands.size() <= Position)
    return nullptr;
  const Operand &Where = S.Operands[Position];
  if (!Where.is(Kind::Other) || Where.Elements.empty())
    return nullptr;
  const Operand &Base = Where.Elements.front();
  return Base.Sym && Base.Sym->What == Symbol::Kind::Variable ? &Base : nullptr;
}
