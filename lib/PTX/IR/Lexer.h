//===- Lexer.h - The tokens of PTX ------------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_IR_LEXER_H
#define TILEFIT_LIB_PTX_IR_LEXER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>

namespace tilefit::ptx {

struct Token {
  enum class Kind : uint8_t {
    End,
    Word,       ///< `ld`, `%r1`, `$L__BB0_2`, `_`
    DotWord,    ///< `.reg`, `.shared::cta`, `.2d`
    AsmOperand, ///< `$1`, `${1:x}`
    Number,
    String,
    Punctuation, ///< One character.
  };

  Kind What = Kind::End;
  llvm::StringRef Text;

  bool is(Kind K) const { return What == K; }
  bool is(char C) const { return is(Kind::Punctuation) && Text[0] == C; }
};

/// A stream of tokens that also holds the first error. After an error it is at
/// its end, so every loop over it stops without a check at each call.
class Lexer {
public:
  Lexer(llvm::StringRef Text, bool IsInlineAsm);

  const Token &peek() const { return Current; }
  bool atEnd() const { return Current.is(Token::Kind::End); }
  bool atDotWord() const { return Current.is(Token::Kind::DotWord); }
  bool at(llvm::StringRef Word) const { return Current.Text == Word; }
  /// Whether a comma or a semicolon follows the current token at once.
  bool isLastInOperand() const {
    return Rest.starts_with(",") || Rest.starts_with(";");
  }
  Token take() {
    Token Taken = Current;
    if (!atEnd())
      advance();
    return Taken;
  }
  bool consume(char C) {
    bool Found = Current.is(C);
    if (Found)
      advance();
    return Found;
  }
  bool consume(llvm::StringRef Word);
  void expect(char C, const llvm::Twine &Where);
  Token expect(Token::Kind Kind, const llvm::Twine &What) {
    if (!Current.is(Kind))
      failExpected(What);
    return take();
  }
  uint64_t expectInteger(const llvm::Twine &What);
  /// Skips the rest of the current token's line.
  void skipLine();
  void skipBalanced(char Open, char Close);

  /// From the start of \p First to the end of the token last taken.
  llvm::StringRef spanFrom(llvm::StringRef First) const {
    return {First.begin(),
            size_t(std::max(TakenEnd, First.begin()) - First.begin())};
  }

  void fail(llvm::StringRef At, const llvm::Twine &Message);
  /// Fails at the current token, which is not \p What.
  void failExpected(const llvm::Twine &What);
  llvm::Error takeError();

private:
  void advance();
  void skipTrivia();
  void skipEmbeddedSource();
  bool skipWord(bool IsQualifier);
  Token::Kind lexToken();
  Token::Kind lexNumber();
  Token::Kind lexString();
  Token::Kind lexAsmOperand();

  llvm::StringRef Text, Rest;
  bool IsInlineAsm;
  Token Current;
  const char *TakenEnd = nullptr;
  std::optional<std::pair<size_t, std::string>> FirstError;
};

/// Whether \p Number is spelled like `0f3F800000`.
bool isHexFloat(llvm::StringRef Number);

/// The bits of an integer, of WARP_SZ or of a hexadecimal floating-point
/// literal.
std::optional<uint64_t> parseLiteral(llvm::StringRef Number);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_IR_LEXER_H
