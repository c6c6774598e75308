//===- SharedRegisters.cpp - Shared twins of generic registers ------------===//
//
// A register's twin (see RoundTrips.h) is written wherever the register is,
// under the same guard, so control flow plays no part. If nothing else needs
// the generic value, the register becomes its own twin:
//
//   cvta.shared.u64 %rd1, tile;          mov.u64 %rd1, tile;
//   add.s64 %rd2, %rd1, %rd9;       =>   add.s64 %rd2, %rd1, %rd9;
//   ldmatrix... {%r1}, [%rd2];           ldmatrix...shared {%r1}, [%rd2];
//
// An address with no twin is converted just before its access.
//
//===----------------------------------------------------------------------===//

#include "SharedRegisters.h"
#include "Accesses.h"
#include "Core/Locality/RoundTrips.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

/// A write of a whole 64-bit register that may pass an address on.
struct Write {
  const Statement *Stmt;
  /// The operands that the address may come from. None for a conversion.
  ArrayRef<Operand> Sources;
  bool IsSum = false;
};

class TwinRegisters {
public:
  TwinRegisters(const Module &M, Editor &E)
      : M(M), F(E.getFunction()), E(E), Writes(F.Registers.size()),
        OtherUses(F.Registers.size()), HasTwin(F.Registers.size()),
        Wanted(F.Registers.size()), Names(F.Registers.size()) {}

  std::vector<const Statement *> run(ArrayRef<const Statement *> Accesses);

private:
  void findTwins();
  /// Notes that one use of \p Reg can take its twin, if it has one.
  bool request(const Symbol *Reg);
  void nameTwins();
  void writeTwin(const Symbol &Reg, const Write &W);
  void rewriteAccess(const Statement &S);
  template <typename Fn> void forEachSource(unsigned Reg, Fn Visit) const;
  std::string addRegister() { return E.addRegister("%shared", "b64"); }

  const Module &M;
  const Function &F;
  Editor &E;
  /// These are by register.
  std::vector<SmallVector<Write, 1>> Writes;
  std::vector<unsigned> OtherUses;
  BitVector HasTwin, Wanted;
  std::vector<std::string> Names;
};

} // namespace

static bool isWideRegister(const Operand &O) {
  const Symbol *Reg = O.getRegister();
  return Reg && Reg->Bits == 64 && !Reg->IsVector;
}

static std::optional<Write> matchWrite(const Statement &S) {
  ArrayRef<Operand> Operands = S.Operands;
  if (!S.isInstruction() || Operands.size() < 2 || !isWideRegister(Operands[0]))
    return std::nullopt;
  if (S.is("cvta.shared.u64") || S.is("cvta.shared::cta.u64"))
    return Write{&S, {}};
  if (Operands.size() == 4 && !S.has("cc") &&
      (S.is("mad.lo") || S.is("mad.wide")) && isWideRegister(Operands[3]))
    return Write{&S, Operands.slice(3)};
  if (S.Qualifiers.size() != 1 ||
      !is_contained<StringRef>({"b64", "u64", "s64"}, S.Qualifiers[0]))
    return std::nullopt;

  if (S.Opcode == "add" && Operands.size() == 3)
    return Write{&S, Operands.slice(1), /*IsSum=*/true};
  ValueOp Mask = StringSwitch<ValueOp>(S.Opcode)
                     .Case("and", ValueOp::And)
                     .Case("or", ValueOp::Or)
                     .Case("xor", ValueOp::Xor)
                     .Default(ValueOp::Opaque);
  bool Commutes = Mask != ValueOp::Opaque &&
                  Operands.back().is(Operand::Kind::Integer) &&
                  RoundTrips::commutes(Mask, Operands.back().Value);
  ArrayRef<Operand> Sources;
  if (Commutes || S.Opcode == "mov" || S.Opcode == "sub")
    Sources = Operands.slice(1, 1);
  else if (S.Opcode == "selp" && Operands.size() == 4)
    Sources = Operands.slice(1, 2);
  if (Sources.empty() || !all_of(Sources, isWideRegister))
    return std::nullopt;
  return Write{&S, Sources};
}

void TwinRegisters::findTwins() {
  RoundTrips Trips;
  // The caller writes a parameter and reads a result.
  for (const Symbol *Reg : concat<const Symbol *const>(F.Params, F.Results))
    if (Reg->isRegister() && Reg->Index != Symbol::None)
      Trips.addOther(Reg->Index);

  for (const Statement &S : F.Body) {
    InstructionInfo Info = describe(S);
    forEachUse(S, Info, [&](const Symbol &Reg) { ++OtherUses[Reg.Index]; });
    std::optional<Write> W = matchWrite(S);
    if (!W) {
      forEachDef(S, Info,
                 [&](const Symbol &Reg, bool) { Trips.addOther(Reg.Index); });
      continue;
    }
    unsigned Result = S.Operands[0].Sym->Index;
    Writes[Result].push_back(*W);
    SmallVector<unsigned, 2> Sources;
    for (const Operand &O : make_filter_range(W->Sources, isWideRegister))
      Sources.push_back(O.Sym->Index);
    if (W->Sources.empty())
      Trips.addConversion(Result);
    else if (W->IsSum)
      Trips.addSum(Result, Sources);
    else
      Trips.addChoice(Result, Sources);
  }
  HasTwin = Trips.solve(F.Registers.size());
}

template <typename Fn>
void TwinRegisters::forEachSource(unsigned Reg, Fn Visit) const {
  for (const Write &W : Writes[Reg])
    for (const Operand &O : W.Sources)
      if (isWideRegister(O) && HasTwin[O.Sym->Index])
        Visit(O.Sym->Index);
}

bool TwinRegisters::request(const Symbol *Reg) {
  if (!Reg || !Reg->isRegister() || !HasTwin[Reg->Index])
    return false;
  SmallVector<unsigned> Worklist{Reg->Index};
  while (!Worklist.empty()) {
    unsigned Next = Worklist.pop_back_val();
    --OtherUses[Next];
    if (Wanted[Next])
      continue;
    Wanted.set(Next);
    forEachSource(Next, [&](unsigned Source) { Worklist.push_back(Source); });
  }
  return true;
}

/// A register that something else reads must stay generic, and so must those
/// that it is computed from.
void TwinRegisters::nameTwins() {
  SmallVector<unsigned> Worklist;
  for (unsigned Reg : Wanted.set_bits())
    if (OtherUses[Reg])
      Worklist.push_back(Reg);
  for (size_t I = 0; I != Worklist.size(); ++I)
    if (unsigned Reg = Worklist[I]; Names[Reg].empty()) {
      Names[Reg] = addRegister();
      forEachSource(Reg, [&](unsigned Source) { Worklist.push_back(Source); });
    }
}

void TwinRegisters::writeTwin(const Symbol &Reg, const Write &W) {
  // The twin goes first, since the statement may overwrite what it reads.
  TextEdits &Changes =
      E.change(Names[Reg.Index].empty() ? E.getId(*W.Stmt)
                                        : E.clone(*W.Stmt, E.before(*W.Stmt)));
  auto Rename = [&](const Operand &O) {
    if (isWideRegister(O) && !Names[O.Sym->Index].empty())
      Changes.replace(O.Text, Names[O.Sym->Index]);
  };
  Rename(W.Stmt->Operands[0]);
  for_each(W.Sources, Rename);
  if (W.Sources.empty())
    rewriteToMove(*W.Stmt, Changes);
}

void TwinRegisters::rewriteAccess(const Statement &S) {
  addSharedQualifier(S, E.change(S));
  AddressBase Base = getAddressBase(S);
  std::string Name;
  if (Base.Sym->isRegister() && HasTwin[Base.Sym->Index]) {
    Name = Names[Base.Sym->Index];
  } else if (StringRef Mnemonic = getBaseConversion(S); !Mnemonic.empty()) {
    Name = addRegister();
    E.insert(E.before(S), Mnemonic + " " + Name + ", " + Base.Text + ";", S);
  }
  if (!Name.empty())
    E.change(S).replace(Base.Text, Name);
}

std::vector<const Statement *>
TwinRegisters::run(ArrayRef<const Statement *> Accesses) {
  // Debug sections say which register holds a variable, and as what.
  if (!M.IsDebug)
    findTwins();
  std::vector<const Statement *> Folded;
  for (const Statement &S : F.Body)
    if (request(getConverted(S)))
      Folded.push_back(&S);
  for (const Statement *S : Accesses)
    request(getAddressBase(*S).Sym);

  nameTwins();
  for (unsigned Reg : Wanted.set_bits())
    for (const Write &W : Writes[Reg])
      writeTwin(*F.Registers[Reg], W);
  for (const Statement *S : Folded) {
    rewriteToMove(*S, E.change(*S));
    if (const std::string &Name = Names[getConverted(*S)->Index]; !Name.empty())
      E.renameInputs(*S, *getConverted(*S), Name);
  }
  for (const Statement *S : Accesses)
    rewriteAccess(*S);
  return Folded;
}

std::vector<const Statement *>
ptx::useSharedAddresses(const Module &M, ArrayRef<const Statement *> Accesses,
                        Editor &E) {
  if (Accesses.empty() && none_of(E.getFunction().Body, getConverted))
    return {};
  return TwinRegisters(M, E).run(Accesses);
}
