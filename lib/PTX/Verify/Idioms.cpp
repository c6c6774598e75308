//===- Idioms.cpp - Instructions that come to a plain move ----------------===//
//
// What is not recognised here keeps its ordinary meaning, as an operation or an
// effect that the other function then lacks.
//
//===----------------------------------------------------------------------===//

#include "Idioms.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

/// Whether \p S is just \p Mnemonic, with no guard and so many operands.
static bool isExactly(const Statement &S, StringRef Mnemonic, size_t Operands) {
  return S.is(Mnemonic) && S.Qualifiers.size() == Mnemonic.count('.') &&
         !S.Guard && S.Operands.size() == Operands;
}

static bool isInteger(const Operand &O, int64_t Value) {
  return O.is(Operand::Kind::Integer) && O.Value == Value;
}

Idioms::Idioms(const Function &F, const ControlFlow &CFG,
               ArrayRef<InstructionInfo> Infos, SpareMemory Spare)
    : F(F), Infos(Infos), Zeros(F.Registers.size()) {
  bool HasZero = F.Text.contains("%nctaid.z");
  if (!HasZero && Spare.Begin >= Spare.End)
    return;
  EntryWrites.resize(F.Registers.size());
  BitVector Written(F.Registers.size());
  for (auto [Index, S, Info] : enumerate(F.Body, Infos))
    forEachDef(S, Info, [&](const Symbol &Reg, bool Whole) {
      bool IsOnly = !Written[Reg.Index] && Whole && Index < CFG.Blocks[0].End &&
                    Reg.Bits == 32 && S.Operands[0].getRegister() == &Reg;
      EntryWrites[Reg.Index] = IsOnly ? &S : nullptr;
      Written.set(Reg.Index);
    });
  if (HasZero)
    findZeros(CFG);
  if (Spare.Begin < Spare.End)
    findSlots(Spare);
}

const Statement *Idioms::getEntryWrite(const Operand &O,
                                       const Statement &Reader) const {
  const Statement *S = O.getRegister() ? EntryWrites[O.Sym->Index] : nullptr;
  return S && S < &Reader ? S : nullptr;
}

bool Idioms::readsSpecial(const Operand &O, const Statement &Reader,
                          StringRef Name) const {
  const Statement *S = getEntryWrite(O, Reader);
  return S && isExactly(*S, "mov.u32", 2) && S->Operands[1].Text == Name &&
         S->Operands[1].Sym->What == Symbol::Kind::Undeclared;
}

//===----------------------------------------------------------------------===//
// Zeros
//===----------------------------------------------------------------------===//

bool Idioms::givesZero(const Statement &S) const {
  // A grid is at most 65535 blocks deep.
  if (isExactly(S, "shr.u32", 3))
    return readsSpecial(S.Operands[1], S, "%nctaid.z") &&
           isInteger(S.Operands[2], 16);
  return (isExactly(S, "mul.lo.u32", 3) || isExactly(S, "cvt.u16.u32", 2) ||
          isExactly(S, "cvt.u64.u32", 2)) &&
         isZero(S.Operands[1]);
}

/// By induction over time: each write gives zero if all earlier ones did, and
/// no read comes before the first write.
void Idioms::findZeros(const ControlFlow &CFG) {
  for (const Statement &S : F.Body)
    if (givesZero(S) && S.Operands[0].getRegister())
      Zeros.set(S.Operands[0].Sym->Index);
  // Each round takes time in proportion to the function.
  constexpr unsigned MaxRounds = 8;
  for (size_t Count = 0, Round = 0;
       std::exchange(Count, Zeros.count()) != Zeros.count(); ++Round) {
    if (Round == MaxRounds)
      Zeros.reset();
    // By register: the block that is sure to have written it by now.
    std::vector<unsigned> WrittenIn(F.Registers.size(), ~0U);
    for (auto [Block, Range] : enumerate(CFG.Blocks))
      for (unsigned Index : seq(Range.Begin, Range.End)) {
        const Statement &S = F.Body[Index];
        forEachUse(S, Infos[Index], [&](const Symbol &Reg) {
          if (WrittenIn[Reg.Index] != 0 && WrittenIn[Reg.Index] != Block)
            Zeros.reset(Reg.Index);
        });
        forEachDef(S, Infos[Index], [&](const Symbol &Reg, bool Whole) {
          if (Zeros[Reg.Index] && (!Whole || !givesZero(S)))
            Zeros.reset(Reg.Index);
          if (WrittenIn[Reg.Index] != 0)
            WrittenIn[Reg.Index] = Block;
        });
      }
  }
}

//===----------------------------------------------------------------------===//
// Slots
//===----------------------------------------------------------------------===//

/// Whether \p O differs in each thread of a block, and is below their number.
bool Idioms::isThreadIndex(const Operand &O, const Statement &Reader) const {
  if (const Attribute *Shape = F.getAttribute("reqntid");
      Shape && readsSpecial(O, Reader, "%tid.x"))
    return all_of(drop_begin(Shape->Values), [](auto N) { return N == 1; });
  // (tid.z * ntid.y + tid.y) * ntid.x + tid.x
  const Operand *Rest = &O;
  const Statement *At = &Reader;
  for (auto [Size, Own] :
       {std::pair("%ntid.x", "%tid.x"), std::pair("%ntid.y", "%tid.y")}) {
    At = getEntryWrite(*Rest, *At);
    if (!At || !isExactly(*At, "mad.lo.u32", 4) ||
        !readsSpecial(At->Operands[2], *At, Size) ||
        !readsSpecial(At->Operands[3], *At, Own))
      return false;
    Rest = &At->Operands[1];
  }
  return readsSpecial(*Rest, *At, "%tid.z");
}

/// N, if \p Base is the start of dynamic shared memory plus N times the
/// thread's index. Otherwise 0.
unsigned Idioms::getStride(const Operand &Base, const Statement &Access) const {
  Operand Register = Base;
  Register.Value = 0;
  const Statement *Sum = getEntryWrite(Register, Access);
  if (!Sum || !isExactly(*Sum, "mad.lo.u32", 4) ||
      !isThreadIndex(Sum->Operands[1], *Sum))
    return 0;
  const Statement *Start = getEntryWrite(Sum->Operands[3], *Sum);
  if (!Start || !isExactly(*Start, "mov.u32", 2))
    return 0;
  const Operand &Array = Start->Operands[1];
  if (!Array.is(Operand::Kind::Name) || Array.Value || Array.Negated ||
      Array.Partial || Array.Sym->Space != MemorySpace::Shared ||
      Array.Sym->Link != Linkage::Extern || Array.Sym->Size)
    return 0;
  for (unsigned Stride : {2, 4, 8, 16})
    if (isInteger(Sum->Operands[2], Stride) && Array.Sym->Align >= Stride)
      return Stride;
  return 0;
}

/// The number and the width of the elements that \p S moves to or from whole
/// registers. Zeros if it is no such access.
static std::pair<unsigned, unsigned> getShape(const Statement &S) {
  if ((!S.is("ld.volatile.shared") && !S.is("st.volatile.shared")) || S.Guard ||
      S.Operands.size() != 2 || S.Qualifiers.size() < 3 ||
      S.Qualifiers.size() > 4)
    return {};
  unsigned Lanes = S.Qualifiers.size() == 3
                       ? 1
                       : StringSwitch<unsigned>(S.Qualifiers[2])
                             .Case("v2", 2)
                             .Case("v4", 4)
                             .Default(0);
  unsigned Bits = StringSwitch<unsigned>(S.Qualifiers.back())
                      .Case("b16", 16)
                      .Case("b32", 32)
                      .Case("b64", 64)
                      .Default(0);
  const Operand &Data = S.Operands[S.is("st")];
  ArrayRef<Operand> Elements = Lanes == 1 ? Data : Data.Elements;
  for (const Operand &O : Elements)
    if (!O.getRegister() || O.Sym->Bits != Bits || O.Sym->IsVector ||
        count_if(Elements, [&](auto &X) { return X.Sym == O.Sym; }) != 1)
      return {};
  return {Elements.size() == Lanes ? Lanes : 0, Bits};
}

void Idioms::findSlots(SpareMemory Spare) {
  uint64_t Threads =
      F.getProduct("reqntid").value_or(F.getProduct("maxntid").value_or(0));
  if (!F.IsKernel || !Threads || Threads > Spare.End)
    return;
  struct Slot {
    uint64_t End;
    SmallVector<const Symbol *, 4> Cells;
  };
  std::map<uint64_t, Slot> Slots;
  for (auto [S, Info] : zip(F.Body, Infos)) {
    auto [Lanes, Bits] = getShape(S);
    if (!Lanes || !Bits || !Info.Address || Info.Address->Elements.size() != 1)
      continue;
    const Operand &Base = Info.Address->Elements.front();
    uint64_t Bytes = Lanes * Bits / 8, Begin = Base.Value,
             End = Begin + Bytes * Threads;
    if (getStride(Base, S) != Bytes || Begin % Bytes || Begin < Spare.Begin ||
        Begin > Spare.End || End > Spare.End)
      continue;
    auto Next = Slots.lower_bound(Begin);
    if (Next == Slots.end() || Next->first != Begin) {
      if ((Next != Slots.end() && Next->first < End) ||
          (Next != Slots.begin() && std::prev(Next)->second.End > Begin))
        continue;
      Next = Slots.emplace_hint(Next, Begin, Slot{End});
      for (unsigned Lane = 0; Lane != Lanes; ++Lane)
        Next->second.Cells.push_back(&Cells.emplace_back(
            Symbol{.What = Symbol::Kind::Register,
                   .Bits = Bits,
                   .Index = unsigned(F.Registers.size() + Cells.size())}));
    }
    if (const Slot &Own = Next->second;
        Own.End == End && Own.Cells.size() == Lanes)
      Accesses[&S] = Own.Cells;
  }
}
