//===- Scopes.cpp - Which declaration a name refers to --------------------===//

#include "Scopes.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit::ptx;

void Scopes::pop() {
  auto Labels = std::move(Open.back().Labels);
  Open.pop_back();
  if (depth() == 1)
    return;
  for (auto [Name, Sym] : Labels)
    if (Sym->What == Symbol::Kind::Undeclared)
      Forwards.emplace_back(Sym, getLabelSlot(Name));
}

void Scopes::enterFunction(Function &F) {
  Current = &F;
  push();
}

void Scopes::leaveFunction() {
  while (depth() > 1)
    pop();
  // Outer scopes closed later, so their names settle first.
  for (auto [Inner, Outer] : reverse(Forwards))
    *Inner = *Outer;
  Forwards.clear();
  Current = nullptr;
}

Symbol *Scopes::declare(const Symbol &Declared) {
  return Open.back().Names[Declared.Name] = create(Declared);
}

Symbol *Scopes::declareFunction(StringRef Name) {
  Symbol *&Sym = Open.front().Names[Name];
  if (!Sym || Sym->What != Symbol::Kind::Function)
    Sym = create({.Name = Name, .What = Symbol::Kind::Function});
  Sym->InInitializer |= EscapedEarly.contains(Name);
  return Sym;
}

void Scopes::declareRange(const Symbol &Declared, uint64_t Count) {
  // DenseMap reserves the last two keys.
  constexpr uint64_t MaxCount = UINT32_MAX - 1;
  Open.back().Ranges[Declared.Name] = {Declared,
                                       uint32_t(std::min(Count, MaxCount)),
                                       DenseMap<uint32_t, Symbol *>()};
}

Symbol *Scopes::getLabelSlot(StringRef Name) {
  Symbol *&Slot = Open.back().Labels[Name];
  if (!Slot)
    Slot = create({.Name = Name});
  return Slot;
}

Symbol *Scopes::defineLabel(StringRef Name, unsigned Index) {
  Symbol *Label = getLabelSlot(Name);
  if (Label->What == Symbol::Kind::Label)
    return nullptr;
  Label->Name = Name;
  Label->What = Symbol::Kind::Label;
  Label->Index = Index;
  return Label;
}

Symbol *Scopes::findInRanges(Scope &In, StringRef Name) {
  if (In.Ranges.empty())
    return nullptr;
  // Saturates, since no range reaches UINT32_MAX.
  size_t Split = Name.size();
  uint64_t Number = 0;
  for (uint64_t Place = 1; Split != 0 && isDigit(Name[Split - 1]);
       Place = std::min<uint64_t>(10 * Place, UINT32_MAX))
    Number =
        std::min<uint64_t>(Number + Place * (Name[--Split] - '0'), UINT32_MAX);
  auto It = In.Ranges.find(Name.take_front(Split));
  if (Split == Name.size() || It == In.Ranges.end() ||
      Number >= It->second.Count)
    return nullptr;
  Symbol *&Member = It->second.Members[Number];
  if (!Member) {
    Member = create(It->second.Pattern);
    Member->Name = Name;
  }
  return Member;
}

Symbol *Scopes::findDeclared(StringRef Name) {
  for (Scope &In : reverse(Open)) {
    if (Symbol *Sym = In.Names.lookup(Name))
      return Sym;
    if (Symbol *Sym = findInRanges(In, Name))
      return Sym;
  }
  return nullptr;
}

void Scopes::markEscaping(StringRef Name) {
  if (Symbol *Sym = findDeclared(Name))
    Sym->InInitializer = true;
  else
    EscapedEarly.insert(Name);
}

Symbol *Scopes::mention(Symbol *Sym) {
  if (Current && Sym->isRegister() && Sym->Index == Symbol::None) {
    Sym->Index = Current->Registers.size();
    Current->Registers.push_back(Sym);
  }
  return Sym;
}

Symbol *Scopes::resolve(StringRef Name) {
  if (Symbol *Sym = findDeclared(Name))
    return mention(Sym);
  return getLabelSlot(Name);
}

Symbol *Scopes::getAsmOperand(StringRef Spelling, unsigned Number) {
  Symbol *&Sym = AsmOperands[Number];
  if (!Sym)
    Sym = create({.Name = Spelling,
                  .What = Symbol::Kind::Register,
                  .AsmOperand = Number});
  return mention(Sym);
}
