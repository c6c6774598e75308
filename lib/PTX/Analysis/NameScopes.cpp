//===- NameScopes.cpp - Where a name keeps its meaning --------------------===//

#include "NameScopes.h"
#include "PTX/IR/Lexer.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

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
        auto &[List, Nest] = (Lex.peek().is('<') ? ByStem : ByWord)[T.Text];
        List.push_back({Index, ScopeEnd, findInForce(List, Index)});
        Nest |= List.back().Hidden != None;
      }
}

SmallVector<const NameScopes::Namesakes *, 2>
NameScopes::find(const Symbol &Name) const {
  SmallVector<const Namesakes *, 2> Found;
  StringRef Word = Name.Name.split('.').first;
  if (auto It = ByWord.find(Word); It != ByWord.end())
    Found.push_back(&It->second);
  for (StringRef Stem = Word; !Stem.empty() && isDigit(Stem.back());)
    if (auto It = ByStem.find(Stem = Stem.drop_back()); It != ByStem.end())
      Found.push_back(&It->second);
  return Found;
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
  for (const Namesakes *Same : find(Name))
    if (findInForce(Same->List, From) != findInForce(Same->List, To))
      return false;
  return Name.What != Symbol::Kind::Label;
}

bool NameScopes::mayBeHidden(const Symbol &Name) const {
  auto Found = find(Name);
  return Found.size() != 1 || Found.front()->Nest;
}

unsigned NameScopes::getDeclaration(const Symbol &Name, unsigned At) const {
  unsigned Innermost = 0;
  for (const Namesakes *Same : find(Name))
    if (unsigned I = findInForce(Same->List, At); I != None)
      Innermost = std::max(Innermost, Same->List[I].Index);
  return Innermost;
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
