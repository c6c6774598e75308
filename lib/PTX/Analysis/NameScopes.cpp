//===- NameScopes.cpp - Where a name keeps its meaning --------------------===//

#include "NameScopes.h"
#include "PTX/IR/Lexer.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit::ptx;

NameScopes::NameScopes(const Function &F) : F(F) {
  std::vector<std::pair<unsigned, unsigned>> Found;
  SmallVector<unsigned> Ends{unsigned(F.Body.size())};
  for (unsigned Index : reverse(seq<unsigned>(F.Body.size()))) {
    Statement::Kind What = F.Body[Index].What;
    if (What == Statement::Kind::ScopeEnd)
      Ends.push_back(Index);
    else if (What == Statement::Kind::ScopeBegin)
      Ends.pop_back();
    else if (What == Statement::Kind::Declaration)
      Found.emplace_back(Index, Ends.back());
  }
  for (auto [Index, ScopeEnd] : reverse(Found))
    for (Lexer Lex(F.Body[Index].Text, /*IsInlineAsm=*/!F.Sym); !Lex.atEnd();)
      if (Token T = Lex.take(); T.is(Token::Kind::Word)) {
        auto &List = ByWord[T.Text];
        List.push_back({Index, ScopeEnd, findInForce(List, Index)});
      }
}

unsigned NameScopes::findInForce(ArrayRef<Declaration> List, unsigned At) {
  const Declaration *Next =
      partition_point(List, [&](const Declaration &D) { return D.Index < At; });
  unsigned Last = Next == List.begin() ? None : Next - List.begin() - 1;
  while (Last != None && List[Last].ScopeEnd < At)
    Last = List[Last].Hidden;
  return Last;
}

bool NameScopes::meansSame(const Symbol &Name, unsigned From,
                           unsigned To) const {
  StringRef Word = Name.Name.split('.').first;
  for (StringRef Declared : {Word, Word.rtrim("0123456789")})
    if (auto It = ByWord.find(Declared);
        It != ByWord.end() &&
        findInForce(It->second, From) != findInForce(It->second, To))
      return false;
  return Name.What != Symbol::Kind::Label;
}

bool NameScopes::meansSame(unsigned From, unsigned To) const {
  bool Same = true;
  auto Check = [&](const Operand &Name) {
    Same &= meansSame(*Name.Sym, From, To);
  };
  const Statement &S = F.Body[From];
  if (S.Guard)
    S.Guard->forEachName(Check);
  for (const Operand &O : S.Operands)
    O.forEachName(Check);
  return Same;
}
