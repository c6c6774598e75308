//===- Instructions.cpp - What each PTX instruction does ------------------===//

#include "tilefit/PTX/Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct TableRow {
  StringRef Mnemonic;
  bool HasResult;
  Effect Effects;
};

} // namespace

static const TableRow *findRow(const Statement &S) {
  using enum Effect;
  static const TableRow Table[] = {
#define INSTRUCTION(Mnemonic, Result, Effects) {Mnemonic, Result, Effects},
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

unsigned ptx::getTypeBits(StringRef Qualifier) {
  return StringSwitch<unsigned>(Qualifier)
      .Case("pred", 1)
      .Cases({"b8", "s8", "u8", "e2m1x2"}, 8)
      .Cases({"b16", "s16", "u16", "f16", "bf16"}, 16)
      .Cases({"e4m3x2", "e5m2x2", "e2m3x2", "e3m2x2", "ue8m0x2", "e2m1x4"}, 16)
      .Cases({"b32", "s32", "u32", "f32", "tf32"}, 32)
      .Cases({"f16x2", "bf16x2", "s16x2", "u16x2"}, 32)
      .Cases({"e4m3x4", "e5m2x4", "e2m3x4", "e3m2x4"}, 32)
      .Cases({"b64", "s64", "u64", "f64", "f32x2"}, 64)
      .Case("b128", 128)
      .Default(0);
}

std::optional<MemorySpace> ptx::getSpace(StringRef Qualifier) {
  return StringSwitch<std::optional<MemorySpace>>(Qualifier)
      .Case("global", MemorySpace::Global)
      .Cases({"shared", "shared::cta", "shared::cluster"}, MemorySpace::Shared)
      .Case("local", MemorySpace::Local)
      .Case("const", MemorySpace::Const)
      .Cases({"param", "param::entry", "param::func"}, MemorySpace::Param)
      .Default(std::nullopt);
}

const Operand *ptx::getCallee(const Statement &Call) {
  const auto *It = find_if(Call.Operands, [](const Operand &O) {
    return !O.is(Operand::Kind::List);
  });
  return It != Call.Operands.end() && It->is(Operand::Kind::Name) ? It
                                                                  : nullptr;
}

static bool hasAnyOf(const Statement &S,
                     std::initializer_list<StringRef> Qualifiers) {
  return any_of(Qualifiers, [&](StringRef Q) { return S.has(Q); });
}

/// What reading the undeclared name \p Name does.
static Effect getSpecialRegisterEffects(StringRef Name) {
  if (!Name.starts_with("%"))
    return Name == "WARP_SZ" ? Effect::None : UnknownEffects;
  return StringSwitch<Effect>(Name.split('.').first)
      .Cases({"%tid", "%ntid", "%laneid", "%ctaid", "%nctaid"}, Effect::None)
      .Cases({"%clusterid", "%nclusterid", "%is_explicit_cluster"},
             Effect::None)
      .Cases({"%nwarpid", "%nsmid", "%gridid", "%current_graph_exec"},
             Effect::None)
      .StartsWith("%cluster_", Effect::None)
      .StartsWith("%envreg", Effect::None)
      .StartsWith("%lanemask_", Effect::None)
      .StartsWith("%reserved_smem_offset_", Effect::None)
      .EndsWith("_smem_size", Effect::None)
      // These may differ from one read to the next.
      .Cases({"%warpid", "%smid"}, Effect::Sequenced)
      .StartsWith("%clock", Effect::Sequenced)
      .StartsWith("%globaltimer", Effect::Sequenced)
      // Perhaps a register that another piece of inline asm declares.
      .Default(UnknownEffects);
}

/// `bar` is `barrier.aligned`. Without a thread count, all threads take part.
static bool isCTABarrier(const Statement &S) {
  return (S.Opcode == "bar" || (S.Opcode == "barrier" && S.has("aligned"))) &&
         S.has("sync") && !S.has("warp") && !S.has("cluster") &&
         S.Operands.size() == 1 && !S.Guard;
}

static bool callsAbort(const Statement &S) {
  const Operand *Callee = S.Opcode == "call" ? getCallee(S) : nullptr;
  return Callee && Callee->Sym->Name == "__assertfail" &&
         Callee->Sym->Link == Linkage::Extern;
}

static Effect refineEffects(const Statement &S, Effect Effects) {
  if (isCTABarrier(S))
    return Effect::CTABarrier;
  if (callsAbort(S))
    return Effect::Abort;
  if (Effects == Effect::None && S.has("cc"))
    Effects = Effect::Sequenced;
  if (hasAny(Effects, Effect::Read | Effect::Write)) {
    if (hasAnyOf(S, {"volatile", "relaxed", "acquire", "release", "mmio"}))
      Effects |= hasAny(Effects, Effect::Write)
                     ? Effect::Order | Effect::Release
                     : Effect::Order;
    if (S.has("mbarrier::complete_tx::bytes"))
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
  // Each address is that of one row.
  if (S.Opcode == "ldmatrix" || S.Opcode == "stmatrix")
    return 16;
  if (!is_contained<StringRef>({"ld", "ldu", "st"}, S.Opcode) ||
      S.has("bulk") || S.has("async"))
    return 0;
  unsigned Lanes = 1, Bits = 0;
  for (StringRef Qualifier : S.Qualifiers) {
    if (Qualifier == "v2" || Qualifier == "v4" || Qualifier == "v8")
      Lanes = Qualifier[1] - '0';
    Bits = std::max(Bits, getTypeBits(Qualifier));
  }
  return Lanes * Bits / 8;
}

static void describeAccess(const Statement &S, InstructionInfo &Info) {
  auto IsAddress = [](const Operand &O) {
    return O.is(Operand::Kind::Address);
  };
  if (count_if(S.Operands, IsAddress) != 1)
    return;
  for (StringRef Qualifier : S.Qualifiers)
    Info.Space = getSpace(Qualifier).value_or(Info.Space);
  Info.Bytes = getAccessBytes(S);
  if (Info.Bytes)
    Info.Address = find_if(S.Operands, IsAddress);
}

/// The table cannot express a second result, which stands before the address in
/// tcgen05.ld.red and in an mbarrier wait that reports a value.
static bool hasSecondResult(const Statement &S, const TableRow &Row) {
  return (S.is("tcgen05.ld") && S.has("red")) ||
         (Row.HasResult && S.Operands.size() > 2 &&
          S.Operands[2].is(Operand::Kind::Address));
}

InstructionInfo ptx::describe(const Statement &S) {
  const TableRow *Row = S.isInstruction() ? findRow(S) : nullptr;
  if (!Row || hasSecondResult(S, *Row))
    return {};

  InstructionInfo Info{.Known = true,
                       .Effects = refineEffects(S, Row->Effects)};
  if (Row->HasResult && !S.Operands.empty())
    Info.HasResult = S.Opcode == "call"
                         ? S.Operands[0].is(Operand::Kind::List)
                         : !S.Operands[0].is(Operand::Kind::Address);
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
         !Types[0].starts_with("s") && Types[0] != "tf32" &&
         (!Types[0].starts_with("u") || Types[0].starts_with("ue")) &&
         (Types[0].contains('x') ||
          getTypeBits(Types[0]) < getTypeBits(Types[1]));
}

bool ptx::isSchedulingFence(const Statement &S) {
  return S.is("pmevent.mask") && S.Operands.size() == 1 &&
         S.Operands[0].is(Operand::Kind::Integer) && S.Operands[0].Value == 0;
}
