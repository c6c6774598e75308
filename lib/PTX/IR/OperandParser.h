//===- OperandParser.h - The operands of an instruction ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_OPERANDPARSER_H
#define TILEFIT_LIB_PTX_IR_OPERANDPARSER_H

#include "Lexer.h"
#include "Scopes.h"

namespace tilefit::ptx {

class OperandParser {
public:
  OperandParser(Lexer &Lex, Scopes &Names, llvm::BumpPtrAllocator &Storage)
      : Lex(Lex), Names(Names), Storage(Storage) {}

  /// Reads operands and their commas up to and including \p Close. In a call,
  /// parentheses enclose a list; elsewhere, an expression.
  llvm::ArrayRef<Operand> parseList(char Close, bool InCall = false);
  /// Reads what follows an `@`.
  const Operand *parseGuard();

private:
  Operand parseOperand(bool InCall);
  Operand parseBracketed(Operand::Kind Kind, char Close);
  Operand parseExpression();
  Operand parseTerm();
  Operand parseName();

  Lexer &Lex;
  Scopes &Names;
  llvm::BumpPtrAllocator &Storage;
  unsigned Depth = 0;
};

/// The variable `a`, if \p S is a load or a store whose address is written as
/// an array element, `a[1]`. Such an operand is of kind Other.
const Operand *getAccessedArray(const Statement &S);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_OPERANDPARSER_H
