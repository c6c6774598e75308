//===- DeclarationParser.cpp - Registers, variables, parameters -----------===//

#include "DeclarationParser.h"
#include "Instructions.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static bool atSpace(const Lexer &Lex) {
  return Lex.atDotWord() && (Lex.at(".reg") || Lex.at(".tex") ||
                             getSpace(Lex.peek().Text.drop_front()));
}

bool DeclarationParser::atDeclaration() const {
  return Lex.at(".align") || atSpace(Lex);
}

/// What skipped text names can be reached in ways that no pass follows.
Token DeclarationParser::takeEscaping() {
  if (Lex.peek().is(Token::Kind::Word))
    Names.markEscaping(Lex.peek().Text);
  return Lex.take();
}

void DeclarationParser::skipDirective() {
  while (!Lex.atEnd() && !Lex.peek().is(';') && !Lex.peek().is('{') &&
         !Lex.peek().is('}'))
    takeEscaping();
  Lex.expect(';', "after the directive");
}

/// A word may be its argument or may begin an instruction, which no pass may
/// miss. So it is left to be read as one.
void DeclarationParser::skipUnknownDirective() {
  do
    Lex.take();
  while (Lex.peek().is(Token::Kind::Number) ||
         Lex.peek().is(Token::Kind::String) || Lex.peek().is(','));
  if (Lex.peek().is(Token::Kind::Word))
    Names.markEscaping(Lex.peek().Text);
  Lex.consume(';');
}

void DeclarationParser::skipInitializer() {
  size_t Depth = 0;
  while (!Lex.atEnd() && !Lex.peek().is(';') &&
         (Depth || !Lex.peek().is(','))) {
    Token T = takeEscaping();
    Depth += T.is('{') || T.is('(');
    Depth -= Depth && (T.is('}') || T.is(')'));
  }
}

/// Reads the state space, alignment and type. Size is that of one element.
Symbol DeclarationParser::parseHead(Linkage Link) {
  Symbol Sym{.Link = Link};
  if (Lex.consume(".align"))
    Sym.Align = Lex.expectInteger("an alignment");
  if (!atSpace(Lex))
    Lex.failExpected("a state space such as .param");
  Sym.What = Lex.at(".reg") ? Symbol::Kind::Register : Symbol::Kind::Variable;
  Sym.Space =
      getSpace(Lex.take().Text.substr(1)).value_or(MemorySpace::Generic);
  unsigned Lanes = 1;
  bool OfPointee = false;
  while (Lex.atDotWord()) {
    StringRef Word = Lex.take().Text.drop_front();
    if (Word == "align") {
      unsigned Align = Lex.expectInteger("an alignment");
      Sym.Align = OfPointee ? Sym.Align : Align;
    } else if (Word == "attribute") {
      Lex.skipBalanced('(', ')');
    } else if (Word == "ptr") {
      OfPointee = true;
    } else if (Word == "v2" || Word == "v4" || Word == "v8") {
      Lanes = Word[1] - '0';
    } else if (unsigned Bits = getTypeBits(Word)) {
      Sym.Bits = Bits;
    }
  }
  Sym.IsVector = Lanes > 1;
  Sym.Bits *= Lanes;
  Sym.Size = Sym.Bits / 8;
  Sym.Align = Sym.Align ? Sym.Align : Sym.Size;
  return Sym;
}

/// Returns null for a range of names.
Symbol *DeclarationParser::parseDeclarator(Symbol Sym) {
  Sym.Name = Lex.expect(Token::Kind::Word, "a name").Text;
  if (Lex.consume('<')) {
    Names.declareRange(Sym, Lex.expectInteger("a count"));
    Lex.expect('>', "after the count");
    return nullptr;
  }
  while (Lex.consume('[')) {
    ArrayRef<Operand> Extent = Operands.parseList(']');
    bool Known = Extent.size() == 1 && Extent[0].is(Operand::Kind::Integer);
    Sym.Size =
        SaturatingMultiply<uint64_t>(Sym.Size, Known ? Extent[0].Value : 0);
  }
  Symbol *Declared = Names.declare(Sym);
  if (Lex.consume('='))
    skipInitializer();
  return Declared;
}

SmallVector<Symbol *> DeclarationParser::parseDeclaration(Linkage Link) {
  StringRef Start = Lex.peek().Text;
  Symbol Head = parseHead(Link);
  // Every pass takes a register to belong to one function.
  if (Head.isRegister() && Names.depth() == 1)
    Lex.fail(Start, "a register must be declared in a function");
  SmallVector<Symbol *> Variables;
  do {
    Symbol *Sym = parseDeclarator(Head);
    if (Sym && !Sym->isRegister())
      Variables.push_back(Sym);
  } while (Lex.consume(','));
  Lex.expect(';', "after the declaration");
  return Variables;
}

void DeclarationParser::parseParameters(SmallVectorImpl<const Symbol *> &Into) {
  if (!Lex.consume('(') || Lex.consume(')'))
    return;
  do {
    StringRef Start = Lex.peek().Text;
    Symbol *Sym = parseDeclarator(parseHead(Linkage::Internal));
    if (!Sym)
      return Lex.fail(Start, "a parameter cannot be a range of names");
    Into.push_back(Names.mention(Sym));
  } while (Lex.consume(','));
  Lex.expect(')', "after the parameters");
}
