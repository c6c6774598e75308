//===- Inductions.cpp - One counter for pointers that step alike ----------===//
//
// A loop that advances a tile of pointers carries each in a register, which can
// be neither computed again nor parked without a store on every trip. So all
// that take the same step come to share one counter, and keep their first
// value:
//
//   p = first                      p = first;  count = 0
//   loop: use p                    loop: use p + count
//         p += step                      count += step
//
//===----------------------------------------------------------------------===//

#include "Inductions.h"
#include "PTX/Analysis/Eviction.h"
#include "PTX/IR/Editor.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

namespace {

struct Induction {
  const Symbol *Reg;
  /// The statement that advances it.
  unsigned Update;
  /// The other statements that read it in a trip, before and after that.
  SmallVector<unsigned, 2> Before, After;
};

class Rebaser {
public:
  Rebaser(Editor &E, FunctionAnalyses &Analyses)
      : E(E), Analyses(Analyses), F(Analyses.getFunction()),
        CFG(Analyses.getControlFlow()), Loops(Analyses.getLoops()),
        Dominators(Analyses.getDominators()) {}

  void run(function_ref<bool(unsigned)> IsTight);

private:
  std::optional<unsigned> getLatch(unsigned Loop) const;
  std::optional<Induction> match(const Symbol &Reg, ArrayRef<unsigned> Writes,
                                 ArrayRef<unsigned> Reads);
  Editor::Position getEnd(unsigned Block) const;
  void rebase(ArrayRef<Induction> Family);

  Editor &E;
  FunctionAnalyses &Analyses;
  const Function &F;
  const ControlFlow &CFG;
  const LoopNest &Loops;
  const DominatorTree &Dominators;
};

} // namespace

/// Fewer would not pay for the counter.
static constexpr unsigned LeastFamily = 4;

/// What \p S adds to \p Reg, if it does no more.
static const Operand *getStep(const Statement &S, const Symbol &Reg) {
  if (!S.is("add") || S.Guard || S.Qualifiers.size() != 1 ||
      !is_contained({"s32", "u32", "s64", "u64"}, S.Qualifiers[0]) ||
      S.Operands.size() != 3 || S.Operands[0].getRegister() != &Reg)
    return nullptr;
  for (unsigned Own : {1, 2})
    if (const Operand &Step = S.Operands[3 - Own];
        S.Operands[Own].getRegister() == &Reg && Step.Sym != &Reg &&
        (Step.getRegister() || Step.is(Operand::Kind::Integer)))
      return &Step;
  return nullptr;
}

std::optional<unsigned> Rebaser::getLatch(unsigned Loop) const {
  std::optional<unsigned> Latch;
  for (unsigned From : CFG.Blocks[Loop].Preds)
    if (Loops.contains(Loop, From) && std::exchange(Latch, From))
      return std::nullopt;
  return Latch;
}

std::optional<Induction> Rebaser::match(const Symbol &Reg,
                                        ArrayRef<unsigned> Writes,
                                        ArrayRef<unsigned> Reads) {
  if (Writes.size() != 2 || !getStep(F.Body[Writes[1]], Reg) ||
      getInsertionPoint(F, Writes[1]) != Writes[1])
    return std::nullopt;
  unsigned Start = CFG.getBlockOf(Writes[0]), Body = CFG.getBlockOf(Writes[1]),
           Loop = Loops.getLoop(Body);
  if (Loop == LoopNest::None || !Dominators.isReachable(Start))
    return std::nullopt;
  // It is set anew whenever the loop is entered, and advanced once in a trip.
  std::optional<unsigned> Latch = getLatch(Loop);
  unsigned Outer = Loops.getParent(Loop);
  if (!Latch || Loops.getLoop(*Latch) != Loop ||
      !Dominators.dominates(Body, *Latch) ||
      !Dominators.dominates(Start, Loop) || Loops.getLoop(Start) != Outer ||
      Loops.getLoop(Dominators.getIdom(Loop)) != Outer)
    return std::nullopt;

  using Kind = ReachingDefs::Def::Kind;
  Induction Found{&Reg, Writes[1]};
  for (unsigned Read : Reads) {
    unsigned Block = CFG.getBlockOf(Read);
    auto [What, Index] = Analyses.getReachingDefs().find(Reg, Block, Read);
    if (What == Kind::Phi && Index == Loop && Loops.contains(Loop, Block)) {
      if (Read != Found.Update)
        Found.Before.push_back(Read);
    } else if (What == Kind::Statement && Index == Found.Update) {
      Found.After.push_back(Read);
    } else if (What != Kind::Statement || !Dominators.dominates(Block, Loop)) {
      return std::nullopt;
    }
  }
  return Found;
}

Editor::Position Rebaser::getEnd(unsigned Block) const {
  auto [Begin, End, Succs, Preds] = CFG.Blocks[Block];
  return E.before(
      F.Body[End - (End != Begin && isTerminator(F.Body[End - 1]))]);
}

void Rebaser::rebase(ArrayRef<Induction> Family) {
  const Induction &First = *min_element(
      Family, [](auto &A, auto &B) { return A.Update < B.Update; });
  const Statement &Update = F.Body[First.Update];
  unsigned Loop = Loops.getLoop(CFG.getBlockOf(First.Update)),
           Bits = First.Reg->Bits;
  auto AddRegister = [&] {
    return E.addRegister(Bits == 32 ? "%step" : "%step_d",
                         "b" + std::to_string(Bits));
  };
  std::string Count = AddRegister(), Next = AddRegister();
  E.insert(getEnd(Dominators.getIdom(Loop)),
           formatv("mov.b{0} {1}, 0;", Bits, Count), Update);
  StatementId Advance = E.clone(Update, E.before(Update));
  E.renameInputs(Advance, *First.Reg, Count);
  E.renameResult(Advance, *First.Reg, Next);
  // The counter keeps its value through the trip, for clones to build on.
  E.insert(getEnd(*getLatch(Loop)),
           formatv("mov.b{0} {1}, {2};", Bits, Count, Next), Update);

  for (const Induction &I : Family)
    for (auto [Reads, Offset] : {std::tie(I.Before, std::as_const(Count)),
                                 std::tie(I.After, std::as_const(Next))}) {
      std::string Sum;
      for (unsigned Block = ~0U; unsigned Read : Reads) {
        if (Block != CFG.getBlockOf(Read)) {
          Block = CFG.getBlockOf(Read);
          Sum = AddRegister();
          E.insert(E.before(F.Body[getInsertionPoint(F, Read)]),
                   formatv("add.s{0} {1}, {2}, {3};", Bits, Sum, I.Reg->Name,
                           Offset),
                   F.Body[I.Update]);
        }
        E.renameInputs(F.Body[Read], *I.Reg, Sum);
      }
    }
}

void Rebaser::run(function_ref<bool(unsigned)> IsTight) {
  std::vector<SmallVector<unsigned, 2>> Writes(F.Registers.size()),
      Reads(F.Registers.size());
  BitVector Barred = findPinnedRegisters(Analyses);
  for (auto [Index, S] : enumerate(F.Body)) {
    auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
    for (unsigned Reg : Uses)
      if (Reads[Reg].empty() || Reads[Reg].back() != Index)
        Reads[Reg].push_back(Index);
    for (unsigned Reg : Defs) {
      Writes[Reg].push_back(Index);
      if (const Operand *Step = getStep(S, *F.Registers[Reg]);
          Step && Step->Sym)
        Barred.set(Step->Sym->Index);
    }
  }

  // By block, type, and the step with its place, its version and its spelling.
  std::map<std::tuple<unsigned, StringRef, bool, unsigned, unsigned, StringRef>,
           std::vector<Induction>>
      Families;
  for (auto [Index, Reg] : enumerate(F.Registers)) {
    std::optional<Induction> I = match(*Reg, Writes[Index], Reads[Index]);
    if (!I || Barred[Index])
      continue;
    const Statement &S = F.Body[I->Update];
    const Operand &Step = *getStep(S, *Reg);
    if (unsigned Block = CFG.getBlockOf(I->Update);
        IsTight(Loops.getLoop(Block)) &&
        Reg->Bits == getTypeBits(S.Qualifiers[0]))
      Families[{Block, S.Qualifiers[0], &Step == &S.Operands[1],
                Step.Sym ? Step.Sym->Index : Symbol::None,
                Step.Sym ? Analyses.getReachingDefs().getWriteNumber(*Step.Sym,
                                                                     I->Update)
                         : 0,
                Step.Text}]
          .push_back(std::move(*I));
  }
  SmallVector<unsigned> Updates;
  for (ArrayRef<Induction> Family : make_second_range(Families))
    if (Family.size() >= LeastFamily) {
      rebase(Family);
      append_range(Updates, map_range(Family, std::mem_fn(&Induction::Update)));
    }
  for (unsigned Index : Updates)
    E.erase(F.Body[Index]);
}

void recompute::rebaseInductions(Editor &E, FunctionAnalyses &Analyses,
                                 function_ref<bool(unsigned)> IsTight) {
  Rebaser(E, Analyses).run(IsTight);
}
