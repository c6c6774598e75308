//===- Warpgroups.cpp - Which warpgroups may run a statement --------------===//
//
// A kernel picks a warpgroup's role by a few integer operations on %tid.x.
// Folding them for the first thread of each warpgroup decides those branches;
// any other may go both ways.
//
//===----------------------------------------------------------------------===//

#include "Warpgroups.h"
#include "tilefit/Core/Check.h"
#include "tilefit/PTX/ControlFlow.h"
#include "tilefit/PTX/Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

/// Only values below 2^15 are kept, which read the same in every integer type.
using Value = std::optional<int64_t>;

/// The registers of one thread that are written once, with a known value.
class ThreadValues {
public:
  ThreadValues(const Function &F, ArrayRef<unsigned> Writes, unsigned Thread);
  Value get(const Operand &O) const;

private:
  Value fold(const Statement &S) const;

  unsigned Thread;
  std::vector<Value> Registers;
};

} // namespace

Value ThreadValues::get(const Operand &O) const {
  if (O.is(Operand::Kind::Integer))
    return O.Value;
  if (O.Text == "%tid.x")
    return Thread;
  if (!O.is(Operand::Kind::Name) || !O.Sym->isRegister() || O.Partial ||
      O.Value)
    return std::nullopt;
  Value Known = Registers[O.Sym->Index];
  return Known && O.Negated ? !*Known : Known;
}

Value ThreadValues::fold(const Statement &S) const {
  Value First = get(S.Operands[1]);
  if (!First || any_of(S.Qualifiers, [](StringRef Q) {
        return getTypeBits(Q) && (getTypeBits(Q) < 16 || Q.contains('f')) &&
               Q != "pred";
      }))
    return std::nullopt;
  if (S.is("mov") || S.is("cvt"))
    return First;
  if (S.is("not.pred"))
    return !*First;
  Value Second = S.Operands.size() > 2 ? get(S.Operands[2]) : std::nullopt;
  if (!Second || !isInt<32>(*First) || !isInt<32>(*Second))
    return std::nullopt;
  int64_t A = *First, B = *Second;
  // The thread is its warp's lane 0.
  if (S.is("shfl") && S.has("idx") && B == 0)
    return A;
  if (S.Operands.size() != 3)
    return std::nullopt;
  Value Result = StringSwitch<Value>(S.Opcode)
                     .Case("add", A + B)
                     .Case("sub", A - B)
                     .Case("and", A & B)
                     .Case("or", A | B)
                     .Case("xor", A ^ B)
                     .Default(std::nullopt);
  if (Result || !isUInt<15>(A) || !isUInt<15>(B))
    return Result;
  if (S.is("shr"))
    return A >> std::min<int64_t>(B, 15);
  if (S.is("div") && B)
    return A / B;
  if (!S.is("setp") || S.Qualifiers.empty())
    return std::nullopt;
  return StringSwitch<Value>(S.Qualifiers.front())
      .Case("eq", A == B)
      .Case("ne", A != B)
      .Cases({"lt", "lo"}, A < B)
      .Cases({"le", "ls"}, A <= B)
      .Cases({"gt", "hi"}, A > B)
      .Cases({"ge", "hs"}, A >= B)
      .Default(std::nullopt);
}

ThreadValues::ThreadValues(const Function &F, ArrayRef<unsigned> Writes,
                           unsigned Thread)
    : Thread(Thread), Registers(F.Registers.size()) {
  for (const Statement &S : F.Body) {
    if (!S.isInstruction() || S.Guard || S.Operands.size() < 2)
      continue;
    const Operand &Result = S.Operands[0].is(Operand::Kind::Pair)
                                ? S.Operands[0].Elements.front()
                                : S.Operands[0];
    const Symbol *Reg = Result.getRegister();
    if (!Reg || Writes[Reg->Index] != 1)
      continue;
    if (Value Known = fold(S); Known && isUInt<15>(*Known))
      Registers[Reg->Index] = Known;
  }
}

std::vector<uint8_t> ptx::findWarpgroups(const Function &F) {
  ControlFlow Flow(F);
  std::vector<uint8_t> Masks(F.Body.size(), Flow.IsComplete ? 0 : UINT8_MAX);
  std::vector<unsigned> Writes(F.Registers.size());
  for (const Statement &S : F.Body)
    if (S.isInstruction())
      forEachDef(S, describe(S),
                 [&](const Symbol &Reg, bool) { ++Writes[Reg.Index]; });

  for (unsigned Group : seq(MaxWarpgroups)) {
    ThreadValues Values(F, Writes, Group * WarpgroupSize);
    std::vector<bool> Seen(Flow.Blocks.size());
    for (SmallVector<unsigned> Work = {0}; !Work.empty();) {
      unsigned Index = Work.pop_back_val();
      if (Seen[Index])
        continue;
      Seen[Index] = true;
      const BasicBlock &Block = Flow.Blocks[Index];
      Value Runs;
      for (unsigned I : seq(Block.Begin, Block.End)) {
        Runs = F.Body[I].Guard ? Values.get(*F.Body[I].Guard) : std::nullopt;
        Masks[I] |= (Runs != 0) << Group;
      }
      // A guarded terminator lists the next block first.
      ArrayRef<unsigned> Succs = Block.Succs;
      if (Runs && Succs.size() > 1 && isTerminator(F.Body[Block.End - 1]) &&
          !F.Body[Block.End - 1].is("brx"))
        Succs = *Runs ? Succs.drop_front() : Succs.take_front();
      append_range(Work, Succs);
    }
  }
  return Masks;
}
