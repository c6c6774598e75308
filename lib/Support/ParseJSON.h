//===- ParseJSON.h - Parse JSON from anywhere -------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_SUPPORT_PARSEJSON_H
#define TILEFIT_LIB_SUPPORT_PARSEJSON_H

#include "llvm/Support/JSON.h"

namespace tilefit {

/// llvm::json::parse, which recurses, for a text that may be nested to any
/// depth or begin with a byte-order mark.
inline llvm::Expected<llvm::json::Value> parseJSON(llvm::StringRef Text) {
  constexpr int MaxDepth = 100;
  Text.consume_front("\xEF\xBB\xBF");
  int Depth = 0;
  bool IsQuoted = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    IsQuoted ^= C == '"';
    if (IsQuoted)
      I += C == '\\';
    else
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
    if (Depth > MaxDepth)
      return llvm::createStringError("it is nested too deeply");
  }
  return llvm::json::parse(Text);
}

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_PARSEJSON_H
