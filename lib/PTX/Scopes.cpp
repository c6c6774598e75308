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
  Open.back().Ranges[Declared.Name] = {Declared, Count,
                                       DenseMap<uint64_t, Symbol *>()};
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
  size_t Split = Name.size();
  while (Split != 0 && isDigit(Name[Split - 1]))
    --Split;
  auto It = In.Ranges.find(Name.take_front(Split));
  uint32_t Number = 0;
  if (It == In.Ranges.end() ||
      Name.drop_front(Split).getAsInteger(10, Number) ||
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
