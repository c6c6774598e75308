//===- Operations.cpp - Execute one instruction on terms ------------------===//
//
// An instruction has no meaning here. It is a function of what it reads, named
// by the rest of its text. Only moves and their idioms, conversions to and from
// shared addresses, and tensor-memory loads are seen through.
//
//===----------------------------------------------------------------------===//

#include "Executor.h"
#include "PTX/IR/Qualifiers.h"
#include "PTX/IR/SpecialRegisters.h"
#include "Splits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;
using Kind = Event::Kind;
using Role = Term::Role;

void Executor::findNames() {
  AsyncRegisters.resize(F.Registers.size());
  StringMap<unsigned> Namesakes;
  for (const Statement &S : F.Body) {
    if (S.is("wgmma.mma_async"))
      for (const Operand &O : S.Operands)
        for (const Operand &Element : O.Elements)
          if (const Symbol *Reg = Element.getRegister())
            AsyncRegisters.set(Reg->Index);
    if (S.What != Statement::Kind::Declaration)
      continue;
    for (const Operand &Variable : S.Operands) {
      StringRef Name = Variable.Sym->Name;
      Variables[Variable.Sym] = All.add(
          (Twine(Namesakes[Name]++) + " " + Name + " " + S.Text).str(), {}, &S);
    }
  }
}

bool Executor::touchesAsync(ArrayRef<Operand> Operands) const {
  bool Found = false;
  for (const Operand &O : Operands)
    O.forEachName([&](const Operand &Name) {
      Found |= Name.Sym->isRegister() && AsyncRegisters[Name.Sym->Index];
    });
  return Found;
}

/// Whether all threads of a CTA agree on this special register.
static bool isUniform(StringRef Name) {
  std::optional<ValueNode> N = describeSpecialRegister(Name);
  return N && (N->Uniform || N->Op == ValueOp::ClusterRank);
}

/// The value of a register, or the address of a variable.
TermId Executor::getName(const Operand &Name, bool WithOffset) {
  const Symbol &Sym = *Name.Sym;
  TermId Value = NoTerm;
  if (Sym.isRegister()) {
    Value = State.read(Sym, Node);
  } else {
    auto [It, IsNew] = Variables.try_emplace(&Sym);
    if (IsNew) {
      // A prototype's name says nothing, and a label's need not.
      bool IsLabel = Sym.What == Symbol::Kind::Label;
      It->second = All.add(IsLabel ? F.Body[Sym.Index].Text : Sym.Name);
    }
    Value = It->second;
    All[Value].Varies = Sym.What == Symbol::Kind::Undeclared
                            ? !isUniform(Sym.Name)
                            : Sym.Space == MemorySpace::Local;
  }
  return WithOffset && Name.Value ? All.add("+" + itostr(Name.Value), Value)
                                  : Value;
}

void Executor::addOperand(const Operand &O, bool IsRead, Operation &Op) {
  raw_svector_ostream Key(Op.Key);
  Op.Key += ' ';
  if (O.is(Operand::Kind::Name)) {
    const Symbol &Sym = *O.Sym;
    // Printing the width in digits would cost more than all the rest.
    Op.Key += O.Negated ? '!' : '%';
    unsigned Bits = Sym.Bits * Sym.isRegister();
    Op.Key += char(Bits);
    Op.Key += char(Bits >> 8);
    // A wgmma in flight sees the register, not a value.
    if (Sym.isRegister() && AsyncRegisters[Sym.Index])
      Key << Sym.Name;
    if (O.Partial || Sym.IsVector)
      Key << O.Text.substr(O.Text.find(Sym.Name) + Sym.Name.size());
    if (O.Value)
      Key << '+' << O.Value;
    if (IsRead || !Sym.isRegister())
      Op.Operands.push_back(getName(O, /*WithOffset=*/false));
    return;
  }
  // The spelling of a constant may give it a type.
  if (O.Elements.empty() || O.is(Operand::Kind::Other))
    Key << O.Text;
  Key << '(' << unsigned(O.What);
  for (const Operand &Element : O.Elements)
    addOperand(Element, IsRead, Op);
  Key << ')';
}

void Executor::addMnemonic(const Statement &S, const StringRef *Omitted,
                           Operation &Op) {
  Op.Key = std::exchange(Pragmas, {});
  if (touchesAsync(S.Operands))
    Op.Key += utostr(AsyncEpoch) + ":";
  Op.Key += S.Opcode;
  for (const StringRef &Qualifier : S.Qualifiers)
    if (&Qualifier != Omitted)
      Op.Key.append({".", Qualifier});
}

TermId Executor::getGuard(const Statement &S) {
  if (!S.Guard)
    return True;
  Operation Op;
  addOperand(*S.Guard, /*IsRead=*/true, Op);
  return All.add(Op.Key, Op.Operands, &S);
}

TermId Executor::convert(Role Direction, TermId Address, const Statement &S) {
  TermId Result = All.add(
      Direction == Role::ToGeneric ? "to generic" : "to shared", Address, &S);
  All[Result].What = Direction;
  return Result;
}

void Executor::define(const Statement &S, const Symbol &Reg, TermId Value,
                      bool Whole, TermId Guard) {
  if (!Whole)
    Value = All.add("into", {Value, State.read(Reg, Node)}, &S);
  if (S.Guard)
    Value = All.addSelect(Guard, Value, State.read(Reg, Node), &S);
  State.write(Reg, Value, Node, Path, &S);
}

/// Returns false unless \p S only copies or converts an address or a register.
bool Executor::executeMove(const Statement &S) {
  if (S.Operands.size() != 2 || S.Qualifiers.empty() || !Pragmas.empty())
    return false;
  const Symbol *To = S.Operands[0].getRegister();
  const Operand &From = S.Operands[1];
  if (!To || To->IsVector || To->Bits != getTypeBits(S.Qualifiers.back()) ||
      !From.is(Operand::Kind::Name) || From.Negated || From.Partial ||
      From.Sym->IsVector || touchesAsync(S.Operands) ||
      (From.Sym->isRegister() ? From.Sym->Bits != To->Bits
                              : From.Sym->What != Symbol::Kind::Variable))
    return false;
  auto IsConversion = [&](StringRef Prefix) {
    return S.is((Prefix + ".shared.u64").str()) ||
           S.is((Prefix + ".shared::cta.u64").str());
  };
  bool IsMove = S.is("mov") && S.Qualifiers.size() == 1;
  bool Widens = S.is("cvta") && IsConversion("cvta");
  if (!IsMove && !Widens && !(S.is("cvta") && IsConversion("cvta.to")))
    return false;
  TermId Value = getName(From, /*WithOffset=*/true);
  if (!IsMove)
    Value = convert(Widens ? Role::ToGeneric : Role::ToShared, Value, S);
  define(S, *To, Value, /*Whole=*/true, getGuard(S));
  return true;
}

/// Returns false unless \p S hands on values, as Idioms has found.
bool Executor::executeIdiom(const Statement &S) {
  ArrayRef<const Symbol *> Cells = Moves->getCells(S);
  bool Hides = S.is("xor") && S.Operands.size() == 3 && !S.Guard &&
               S.Qualifiers.size() == 1 && Moves->isZero(S.Operands[2]) &&
               all_of(S.Operands, [&](const Operand &O) {
                 return O.getRegister() && !O.Sym->IsVector &&
                        O.Sym->Bits == getTypeBits(S.Qualifiers[0]);
               });
  if ((Cells.empty() && !Hides) || !Pragmas.empty() || touchesAsync(S.Operands))
    return false;
  auto Copy = [&](const Symbol &To, const Symbol &From) {
    TermId Value = State.read(From, Node);
    // ptxas does not see that this is still a product.
    if (All[Value].Stretch) {
      TermId Product = std::exchange(Value, All.add("copy", Value, &S));
      All[Value].Forward = Product;
    }
    State.write(To, Value, Node, Path, &S);
  };
  if (Hides)
    Copy(*S.Operands[0].Sym, *S.Operands[1].Sym);
  const Operand &Data = S.Operands[S.is("st")];
  for (auto [Cell, O] : zip(Cells, Cells.size() == 1 ? Data : Data.Elements))
    if (S.is("st"))
      Copy(*Cell, *O.Sym);
    else
      Copy(*O.Sym, *Cell);
  return true;
}

/// Returns false unless \p S is a tcgen05.ld that comes apart into repeats.
bool Executor::executeTensorLoad(const Statement &S) {
  const StringRef *Count = find_if(S.Qualifiers, parseRepeats);
  if (S.Guard || Count == S.Qualifiers.end() || S.Operands.size() < 2 ||
      S.Operands[1].Elements.size() != 1)
    return false;
  // A repeat fills so many registers from so many columns.
  unsigned Width = 0, Columns = 0;
  for (StringRef Qualifier : S.Qualifiers)
    std::tie(Width, Columns) =
        StringSwitch<std::pair<unsigned, unsigned>>(Qualifier)
            .Cases({"32x32b", "16x32bx2"}, {1, 1})
            .Case("16x64b", {1, 2})
            .Case("16x128b", {2, 4})
            .Case("16x256b", {4, 8})
            .Default({Width, Columns});
  Columns <<= S.has("pack::16b");
  ArrayRef<Operand> Results = S.Operands[0].Elements;
  Operand Address = S.Operands[1].Elements[0];
  if (!Width || Results.size() != Width * *parseRepeats(*Count) ||
      !Address.is(Operand::Kind::Name) ||
      !all_of(Results, [](const Operand &O) { return O.getRegister(); }))
    return false;

  Operation Whole{.Operands = {Ways.getCondition(Path)}};
  addMnemonic(S, Count, Whole);
  uint64_t Column = std::exchange(Address.Value, 0);
  addOperand(Address, /*IsRead=*/true, Whole);
  for (const Operand &Rest : S.Operands.drop_front(2))
    addOperand(Rest, /*IsRead=*/true, Whole);
  for (; !Results.empty(); Results = Results.drop_front(Width)) {
    TermId Load =
        All.add((Whole.Key + " at " + Twine(Column)).str(), Whole.Operands, &S);
    All[Load].Varies = All[Load].HasData = true;
    addEvent(Kind::TensorLoad, Load, &S).Hint = Results[0].Text;
    for (auto [I, Result] : enumerate(Results.take_front(Width)))
      define(S, *Result.Sym, All.add(utostr(I), Load, &S), /*Whole=*/true,
             True);
    Column += Columns;
  }
  return true;
}

static bool isAddress(const Operand &O) { return O.is(Operand::Kind::Address); }

/// Whether \p S may name shared memory in its generic or in its shared form.
static bool hasTwoForms(const Statement &S) {
  static constexpr StringLiteral Mnemonics[] = {
      "mbarrier", "cp.async.mbarrier", "ldmatrix",
      "stmatrix", "wmma.load",         "wmma.store",
      "st.bulk",  "tcgen05.alloc",     "tcgen05.commit"};
  return any_of(Mnemonics, [&](StringRef Name) { return S.is(Name); }) &&
         count_if(S.Operands, isAddress) == 1 && !S.has("global");
}

TermId Executor::executeEffect(const Statement &S, const InstructionInfo &Info,
                               Kind What) {
  bool HasForms = Info.Known && hasTwoForms(S);
  const StringRef *Space = HasForms || S.is("cp.async.bulk")
                               ? find_if(S.Qualifiers, getSpace)
                               : S.Qualifiers.end();
  StringRef Form = Space == S.Qualifiers.end() ? "" : *Space;
  Operation Op{.Operands = {Ways.getCondition(Path), getGuard(S)}};
  addMnemonic(S, Space, Op);

  TermId Generic = NoTerm;
  const Operand *Callee = S.is("call") ? getCallee(S) : nullptr;
  for (const Operand &O : S.Operands) {
    // Which body it may call is for the module's check.
    if (&O == Callee && O.Sym->What == Symbol::Kind::Function)
      continue;
    if (statesCount(S)) {
      Op.Key += " count";
      continue;
    }
    const Operand *Base = O.Elements.size() == 1 ? O.Elements.data() : nullptr;
    if (!HasForms || !isAddress(O) || !Base || !Base->is(Operand::Kind::Name)) {
      bool IsResult = Info.HasResult && &O == S.Operands.data();
      addOperand(O, !IsResult || S.is("wgmma"), Op);
      if (HasForms && isAddress(O))
        Op.Key += Form;
      continue;
    }
    bool IsRegister = Base->Sym->isRegister();
    Op.Key += " [" + utostr(IsRegister ? Base->Sym->Bits : 64) + "+" +
              itostr(Base->Value);
    TermId Address = getName(*Base, /*WithOffset=*/false);
    if (Form.empty()) {
      // A variable's name stands for its generic address.
      Generic = IsRegister ? Address : convert(Role::ToGeneric, Address, S);
      Address = convert(Role::ToShared, Generic, S);
    }
    Op.Operands.push_back(Address);
  }

  TermId Value = All.add(Op.Key, Op.Operands, &S);
  All[Value].HasData =
      hasAny(Info.Effects, Effect::Read | Effect::TensorRead) ||
      any_of(drop_begin(Op.Operands), [&](TermId T) { return All[T].HasData; });
  All[Value].Varies = What != Kind::Load || (!S.is("ld") && !S.is("ldu")) ||
                      mayOverlap(Info.Space, MemorySpace::Local) ||
                      (Info.Space == MemorySpace::Param && !F.IsKernel);
  Event &E = addEvent(What, Value, &S);
  E.Effects = Info.Effects;
  E.Form = Form;
  E.GenericAddress = Generic;
  if (Info.HasResult)
    E.Hint = S.Operands[0].Text;
  return Value;
}

/// Says which operands of \p T, the result of \p S, may hand on an address.
static void findCarriers(const Statement &S, Term &T) {
  ArrayRef<Operand> Inputs = S.Operands.drop_front(!S.Operands.empty());
  auto IsWide = [&](unsigned I) {
    const Symbol *Reg = I < Inputs.size() ? Inputs[I].getRegister() : nullptr;
    return Reg && Reg->Bits == 64 && !Reg->IsVector;
  };
  if (T.Operands.empty() || T.Operands.size() > 3 || S.Qualifiers.empty() ||
      !isIntegerType(S.Qualifiers.back()))
    return;
  bool IsPlain = S.Qualifiers.size() == 1;
  constexpr uint64_t HighBits = ~uint64_t(0) << 24;
  bool ByConstant = Inputs.size() == 2 && Inputs[1].is(Operand::Kind::Integer);
  bool Masks = ByConstant && (S.is("and") ? !(~Inputs[1].Value & HighBits)
                                          : (S.is("or") || S.is("xor")) &&
                                                !(Inputs[1].Value & HighBits));
  if ((S.is("mad.lo") || S.is("mad.wide")) && IsWide(2))
    T.Carriers = 1 << (T.Operands.size() - 1);
  else if (IsPlain && S.is("add") && (IsWide(0) || IsWide(1)))
    T.Carriers = IsWide(0) | IsWide(1) << (T.Operands.size() - 1);
  else if (IsPlain && (S.is("sub") || Masks) && IsWide(0))
    T.Carriers = 0b1;
  else if (IsPlain && S.is("selp") && IsWide(0) && IsWide(1))
    T.Carriers = 0b11;
  if (T.Carriers)
    T.What = S.is("add") && T.Carriers == 0b11 ? Role::Adds : Role::Passes;
}

/// Says whether \p T, the result of \p S, is a plain sum or zero.
static void findIntegerRole(const Statement &S, Term &T) {
  bool IsSum = S.is("add") && S.Operands.size() == 3;
  bool IsZero =
      S.is("mov") && S.Operands.size() == 2 && S.Operands[1].Text == "0";
  if ((!IsSum && !IsZero) || S.Qualifiers.size() != 1 ||
      !isIntegerType(S.Qualifiers[0]))
    return;
  unsigned Bits = getTypeBits(S.Qualifiers[0]);
  if (all_of(S.Operands, [&](const Operand &O) {
        return O.getRegister() ? O.Sym->Bits == Bits && !O.Sym->IsVector
                               : O.is(Operand::Kind::Integer);
      }))
    (IsSum ? T.SumBits : T.ZeroBits) = Bits;
}

/// Whether \p S is floating-point arithmetic that ptxas may fuse.
static bool mayBeFused(const Statement &S) {
  return any_of(S.Qualifiers, isFloatType) &&
         (S.has("f32x2") || none_of(S.Qualifiers, [](StringRef Qualifier) {
            return is_contained<StringRef>({"rn", "rz", "rm", "rp"}, Qualifier);
          }));
}

TermId Executor::executePure(const Statement &S, const InstructionInfo &Info) {
  Operation Op;
  addMnemonic(S, nullptr, Op);
  for (const Operand &O : S.Operands)
    addOperand(O, !Info.HasResult || &O != S.Operands.data(), Op);
  TermId Value = All.add(Op.Key, Op.Operands, &S);
  Term &T = All[Value];
  T.Varies = S.has("local");
  findCarriers(S, T);
  findIntegerRole(S, T);
  // A division ends in a multiply, and so does an rcp that handles subnormals.
  if ((S.is("mul") || S.is("div") || (S.is("rcp") && !S.has("ftz"))) &&
      mayBeFused(S))
    T.Stretch = Stretch;
  else if ((S.is("neg") || S.is("abs") || S.is("cvt.f32.f32")) &&
           T.Operands.size() == 1)
    T.Stretch = All[T.Operands[0]].Stretch;
  else if ((S.is("add") || S.is("sub")) && mayBeFused(S))
    for (auto [I, Operand] : enumerate(ArrayRef(T.Operands).take_front(2)))
      T.Fusible |= (All[Operand].Stretch == Stretch) << I;
  return Value;
}

/// Empty for an instruction that only computes.
std::optional<Kind> Executor::classify(const Statement &S,
                                       const InstructionInfo &Info) const {
  const Operand *Base = Info.Address && !Info.Address->Elements.empty()
                            ? Info.Address->Elements.data()
                            : nullptr;
  bool ReadsKernelParameter = F.IsKernel && Info.Effects == Effect::Read &&
                              Base && is_contained(F.Params, Base->Sym);
  if (Info.Effects == Effect::None || ReadsKernelParameter)
    return touchesAsync(S.Operands.take_front(Info.HasResult))
               ? std::optional(Kind::AsyncWrite)
               : std::nullopt;
  if (Info.Effects == Effect::Read)
    return Kind::Load;
  if (Info.Effects == Effect::Write)
    return Kind::Store;
  return Info.Effects == Effect::TensorRead ? Kind::TensorLoad : Kind::Anchor;
}

bool Executor::endsStretch(const Statement &S) const {
  // On these targets a copy in its cluster form is a branch around a call.
  const StringRef *Space = find_if(S.Qualifiers, getSpace);
  bool IsSyscall = S.is("cp.async.bulk") && Space != S.Qualifiers.end() &&
                   *Space == "shared::cluster" && S.has("global") &&
                   M.Target.starts_with("sm_12");
  return IsSyscall || S.is("call") || S.is("setmaxnreg") ||
         isSchedulingFence(S) || hidesBranch(S);
}

void Executor::execute(const Statement &S) {
  if (S.Opcode == "pragma" && !S.Text.contains("nounroll"))
    Pragmas += S.Text;
  if (!S.isInstruction())
    return;
  const InstructionInfo &Info = Infos[&S - F.Body.data()];
  Stretch += endsStretch(S);
  // TensorWaits.cpp checks the waits.
  if (S.is("bra") || isSchedulingFence(S) ||
      (Info.Effects == Effect::TensorWait && !S.Guard) ||
      (IgnoresSetmaxnreg && S.is("setmaxnreg")) || executeIdiom(S))
    return;
  std::optional<Kind> What = classify(S, Info);
  if (What == Kind::TensorLoad ? executeTensorLoad(S) : !What && executeMove(S))
    return;

  TermId Value = What ? executeEffect(S, Info, *What) : executePure(S, Info);
  AsyncEpoch += S.is("wgmma");
  Statement Unguarded = S;
  Unguarded.Guard = nullptr;
  SmallVector<std::pair<const Symbol *, bool>> Results;
  forEachDef(Unguarded, Info, [&](const Symbol &Reg, bool Whole) {
    Results.emplace_back(&Reg, Whole);
  });
  // The instruction may overwrite its own guard.
  TermId Guard = getGuard(S);
  for (auto [I, Result] : enumerate(Results))
    define(S, *Result.first,
           Results.size() == 1 ? Value : All.add(utostr(I), Value, &S),
           Result.second, Guard);
}
