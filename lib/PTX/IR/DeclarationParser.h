//===- DeclarationParser.h - Registers, variables, parameters ---*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_DECLARATIONPARSER_H
#define TILEFIT_LIB_PTX_IR_DECLARATIONPARSER_H

#include "OperandParser.h"

namespace tilefit::ptx {

class DeclarationParser {
public:
  DeclarationParser(Lexer &Lex, Scopes &Names, OperandParser &Operands)
      : Lex(Lex), Names(Names), Operands(Operands) {}

  bool atDeclaration() const;
  /// Returns the variables, but not the registers.
  llvm::SmallVector<Symbol *> parseDeclaration(Linkage Link);
  /// Reads a list in parentheses, if there is one.
  void parseParameters(llvm::SmallVectorImpl<const Symbol *> &Into);
  /// Skips a directive that no pass reads, up to and including its semicolon.
  void skipDirective();
  /// Skips a directive in a body that may end without a semicolon.
  void skipUnknownDirective();

private:
  Symbol parseHead(Linkage Link);
  Symbol *parseDeclarator(Symbol Sym);
  void skipInitializer();
  Token takeEscaping();

  Lexer &Lex;
  Scopes &Names;
  OperandParser &Operands;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_DECLARATIONPARSER_H
