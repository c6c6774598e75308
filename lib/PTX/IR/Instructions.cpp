//===- Instructions.cpp - What each PTX instruction does ------------------===//

#include "Instructions.h"
#include "Qualifiers.h"
#include "SpecialRegisters.h"
#include "Vocabulary.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct TableRow {
  StringRef Mnemonic;
  bool HasResult;
  Effect Effects;
  bool ReadsCarry = false;
  Vocabulary Words =
      Vocabulary::get(Mnemonic, HasResult &&Effects == Effect::None);
};

} // namespace

static const TableRow *findRow(const Statement &S) {
  using enum Effect;
  static const TableRow Table[] = {
#define INSTRUCTION(Mnemonic, Result, Effects) {Mnemonic, Result, Effects},
#define READS_CARRY(Mnemonic) {Mnemonic, true, None, true},
#include "Instructions.def"
  };
  static const auto ByOpcode = [] {
    StringMap<SmallVector<const TableRow *, 1>> Map;
    for (const TableRow &Row : Table)
      Map[Row.Mnemonic.split('.').first].push_back(&Row);
    return Map;
  }();

  auto It = ByOpcode.find(S.Opcode);
  if (It == ByOpcode.end())
    return nullptr;
  const TableRow *Best = nullptr;
  for (const TableRow *Row : It->second)
    if ((!Best || Row->Mnemonic.size() > Best->Mnemonic.size()) &&
        (Row->Mnemonic.size() == S.Opcode.size() || S.is(Row->Mnemonic)))
      Best = Row;
  return Best;
}

const Operand *ptx::getCallee(const Statement &Call) {
  const auto *It = find_if(Call.Operands, [](const Operand &O) {
    return !O.is(Operand::Kind::List);
  });
  return It != Call.Operands.end() && It->is(Operand::Kind::Name) ? It
                                                                  : nullptr;
}

/// `bar` is `barrier.aligned`. Without a thread count, it waits for all
/// threads.
static bool isCTABarrier(const Statement &S) {
  auto IsPlain = [](StringRef Qualifier) {
    return is_contained<StringRef>({"cta", "sync", "aligned"}, Qualifier);
  };
  return (S.Opcode == "bar" || (S.Opcode == "barrier" && S.has("aligned"))) &&
         S.has("sync") && all_of(S.Qualifiers, IsPlain) &&
         S.Operands.size() == 1 && !S.Guard;
}

static bool callsAbort(const Statement &S) {
  const Operand *Callee = S.Opcode == "call" ? getCallee(S) : nullptr;
  return Callee && Callee->Sym->Name == "__assertfail" &&
         Callee->Sym->Link == Linkage::Extern;
}

static bool isMBarrierSignal(StringRef Qualifier) {
  return Qualifier.starts_with("mbarrier::");
}

static Effect refineEffects(const Statement &S, Effect Effects) {
  if (isCTABarrier(S))
    return Effect::CTABarrier;
  if (callsAbort(S))
    return Effect::Abort;
  if (hasAny(Effects, Effect::Read | Effect::Write)) {
    if (any_of(S.Qualifiers, isStrongOrdering))
      Effects |= hasAny(Effects, Effect::Write)
                     ? Effect::Order | Effect::Release
                     : Effect::Order;
    if (any_of(S.Qualifiers, isMBarrierSignal))
      Effects |= Effect::Order | Effect::Release;
  }
  if (S.Opcode == "bra" || S.Opcode == "brx")
    return Effects;
  auto Inspect = [&](const Operand &Name) {
    if (Name.Sym->What == Symbol::Kind::Undeclared)
      Effects |= getSpecialRegisterEffects(Name.Sym->Name);
  };
  if (S.Guard)
    S.Guard->forEachName(Inspect);
  for (const Operand &O : S.Operands)
    O.forEachName(Inspect);
  return Effects;
}

/// The bytes behind each thread's address; 0 if that is not a fixed range.
static unsigned getAccessBytes(const Statement &S) {
  // Each address is that of one row: 8 elements of 16 bits, or 16 smaller ones.
  if (S.Opcode == "ldmatrix" || S.Opcode == "stmatrix")
    return S.has("m8n8") || !S.has("b16") ? 16 : 0;
  if (!is_contained<StringRef>({"ld", "ldu", "st"}, S.Opcode) ||
      S.has("bulk") || S.has("async"))
    return 0;
  unsigned Lanes = 1, Bits = 0;
  for (StringRef Qualifier : S.Qualifiers) {
    Lanes = parseLanes(Qualifier).value_or(Lanes);
    Bits = std::max(Bits, getTypeBits(Qualifier));
  }
  return Lanes * Bits / 8;
}

static bool isAddress(const Operand &O) { return O.is(Operand::Kind::Address); }

static void describeAccess(const Statement &S, InstructionInfo &Info) {
  if (count_if(S.Operands, isAddress) != 1)
    return;
  for (StringRef Qualifier : S.Qualifiers)
    Info.Space = getSpace(Qualifier).value_or(Info.Space);
  Info.Bytes = getAccessBytes(S);
  if (Info.Bytes)
    Info.Address = find_if(S.Operands, isAddress);
}

/// Whether \p S does no more than \p Row says.
static bool isCoveredBy(const Statement &S, const TableRow &Row) {
  // Whatever stands before the first address is a result.
  const Operand *Address = find_if(S.Operands, isAddress);
  if (Address != S.Operands.end() &&
      Address - S.Operands.begin() > int(Row.HasResult))
    return false;
  return all_of(S.Qualifiers.drop_front(Row.Mnemonic.count('.')),
                [&](StringRef Word) { return Row.Words.contains(Word); });
}

std::optional<Effect> ptx::getEffectsByName(const Statement &S) {
  const TableRow *Row = S.isInstruction() ? findRow(S) : nullptr;
  if (!Row || (hasAny(Row->Effects, Effect::TensorRead | Effect::TensorWait) &&
               !isCoveredBy(S, *Row)))
    return std::nullopt;
  Effect Effects = refineEffects(S, Row->Effects);
  return Row->ReadsCarry || S.has("cc") ? Effects | Effect::Sequenced : Effects;
}

InstructionInfo ptx::describe(const Statement &S) {
  const TableRow *Row = S.isInstruction() ? findRow(S) : nullptr;
  if (!Row)
    return {};
  // A tcgen05.ld of any form is one that a later wait completes.
  if (!isCoveredBy(S, *Row))
    return {.Effects = UnknownEffects | (Row->Effects & Effect::TensorRead)};

  InstructionInfo Info{.Known = true,
                       .Effects = refineEffects(S, Row->Effects),
                       .TouchesCarry = Row->ReadsCarry || S.has("cc")};
  if (Info.TouchesCarry)
    Info.Effects |= Effect::Sequenced;
  if (Row->HasResult && !S.Operands.empty())
    Info.HasResult = S.Opcode == "call" ? S.Operands[0].is(Operand::Kind::List)
                                        : !isAddress(S.Operands[0]);
  if (hasAny(Row->Effects, Effect::Read | Effect::Write))
    describeAccess(S, Info);
  return Info;
}

static bool accumulatesInPlace(const Statement &S) {
  return S.is("wgmma.mma_async");
}

void ptx::forEachDef(const Statement &S, const InstructionInfo &Info,
                     function_ref<void(const Symbol &, bool)> Visit) {
  if (!S.isInstruction())
    return;
  bool Certain = Info.Known && !S.Guard && !accumulatesInPlace(S);
  for (const Operand &O :
       Info.Known ? S.Operands.take_front(Info.HasResult) : S.Operands)
    O.forEachName([&](const Operand &Name) {
      if (Name.Sym->isRegister())
        Visit(*Name.Sym, Certain && !Name.Partial);
    });
}

void ptx::forEachUse(const Statement &S, const InstructionInfo &Info,
                     function_ref<void(const Symbol &)> Visit) {
  if (!S.isInstruction())
    return;
  auto VisitRegister = [&](const Operand &Name) {
    if (Name.Sym->isRegister())
      Visit(*Name.Sym);
  };
  if (S.Guard)
    S.Guard->forEachName(VisitRegister);
  for (const Operand &O :
       S.Operands.drop_front(Info.HasResult && !accumulatesInPlace(S)))
    O.forEachName(VisitRegister);
}

bool ptx::isNarrowing(const Statement &S) {
  if (!S.is("cvt"))
    return false;
  auto Types = to_vector<2>(make_filter_range(S.Qualifiers, getTypeBits));
  return Types.size() == 2 && (Types[1] == "f32" || Types[1] == "f64") &&
         isFloatType(Types[0]) && Types[0] != "tf32" &&
         (Types[0].contains('x') ||
          getTypeBits(Types[0]) < getTypeBits(Types[1]));
}

bool ptx::hidesBranch(const Statement &S) {
  if (S.is("div") || S.is("rem") || S.is("rcp") || S.is("sqrt"))
    return !S.has("approx") && !S.has("full");
  if (S.is("bfind"))
    return S.has("u64") || S.has("s64");
  return (S.is("rsqrt") && S.has("f64")) || S.is("createpolicy.range");
}

bool ptx::isSchedulingFence(const Statement &S) {
  return S.is("pmevent.mask") && S.Operands.size() == 1 &&
         S.Operands[0].is(Operand::Kind::Integer) && S.Operands[0].Value == 0;
}
