//===- Runs.cpp - Straight runs of code that hold a drain -----------------===//

#include "Runs.h"
#include "Barriers.h"
#include "Chains.h"
#include "Regions.h"
#include "Rules.h"
#include "Signals.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

/// Cuts one chain into units, and the units into runs.
class RunBuilder {
public:
  explicit RunBuilder(const DrainFunction &F);
  void addChain(const Chain &C, bool ForRegions);
  std::vector<Run> takeRuns();

private:
  bool isGlued(unsigned Op) const {
    return Op < F.Ops.size() && F.Ops[Op].Glued;
  }
  Effect getEffects(unsigned Op) const {
    return Claimed[Op] ? Effect::Boundary : F.Ops[Op].Effects;
  }
  std::pair<unsigned, unsigned> getBody(unsigned Block) const;
  Unit makeLinkUnit(unsigned From, const Link &L) const;
  void append(Unit U, unsigned Block);
  void restrictMixedEffects(Unit &U) const;
  bool markOrdinarySources(MutableArrayRef<Unit> Units) const;
  void addRun(MutableArrayRef<Unit> Units, unsigned EndBlock, bool IsRegion);

  const DrainFunction &F;
  size_t NumTensorReads;
  std::vector<unsigned> ScopeChanges;
  /// The ops of the runs found so far.
  BitVector Claimed;
  BitVector WholeBarriers;
  SignalFinder Signals;
  std::vector<Run> Runs;
  /// The current chain's units, and the block in which each ends.
  std::vector<Unit> Pending;
  std::vector<unsigned> EndBlocks;
};

} // namespace

static bool readsTensorMemory(const DrainOp &Op) {
  return hasAny(Op.Effects, Effect::TensorRead);
}

RunBuilder::RunBuilder(const DrainFunction &F)
    : F(F), NumTensorReads(count_if(F.Ops, readsTensorMemory)),
      Claimed(F.Ops.size()), WholeBarriers(findWholeBarriers(F)), Signals(F) {
  for (auto [Index, Op] : enumerate(F.Ops))
    if (Op.ChangesScope)
      ScopeChanges.push_back(Index);
}

/// The ops of a block between its Entry ops and its Exit.
std::pair<unsigned, unsigned> RunBuilder::getBody(unsigned Block) const {
  unsigned Begin = F.Blocks[Block].Begin, End = F.Blocks[Block].End;
  while (Begin != End && F.Ops[Begin].Place == DrainOp::Role::Entry)
    ++Begin;
  while (Begin != End && F.Ops[End - 1].Place == DrainOp::Role::Exit)
    --End;
  return {Begin, End};
}

Unit RunBuilder::makeLinkUnit(unsigned From, const Link &L) const {
  unsigned First = getBody(From).second, End = getBody(L.Join).first;
  Unit U{.Step = {.First = First, .Last = End - 1, .Join = L.Join}};
  append_range(U.Ops, seq(First, F.Blocks[From].End));
  for (unsigned Block : L.Interior)
    append_range(U.Ops, seq(F.Blocks[Block].Begin, F.Blocks[Block].End));
  append_range(U.Ops, seq(F.Blocks[L.Join].Begin, End));

  for (unsigned Op : U.Ops)
    U.Effects |= getEffects(Op);
  // A loop may be waiting for something, or never end.
  if (L.HasLoop)
    U.Effects |= Effect::Order;
  // As a guard, at the least, it keeps its order among the anchors.
  if (L.IsScattered) {
    U.Step.Fixed = true;
    auto [Low, High] = std::minmax(First, End);
    bool SameScope =
        lower_bound(ScopeChanges, Low) == lower_bound(ScopeChanges, High);
    U.Effects |= SameScope ? Effect::Abort : Effect::Boundary;
  }
  return U;
}

void RunBuilder::append(Unit U, unsigned Block) {
  if (U.Ops.empty())
    return;
  if (Pending.empty() || !isGlued(U.Step.First)) {
    U.Step.Arm = F.Ops[U.Step.First].Arm;
    Pending.push_back(std::move(U));
    EndBlocks.push_back(Block);
    return;
  }
  Unit &Into = Pending.back();
  Into.Step.Last = U.Step.Last;
  if (U.Step.Join != DrainStep::NoBlock)
    Into.Step.Join = U.Step.Join;
  Into.Step.Fixed |= U.Step.Fixed;
  Into.Effects |= U.Effects;
  append_range(Into.Ops, U.Ops);
  EndBlocks.back() = Block;
}

/// The rules about barriers and tensor-memory loads hold for one that is sure
/// to execute and does nothing else. Makes any other unit stricter.
void RunBuilder::restrictMixedEffects(Unit &U) const {
  bool IsStraight = U.Step.Join == DrainStep::NoBlock;
  auto IsPartial = [&](unsigned Op) {
    return hasAny(F.Ops[Op].Effects, Effect::CTABarrier) &&
           !WholeBarriers[Op] && isEnforced("whole-barrier");
  };
  if (hasAny(U.Effects, Effect::CTABarrier) &&
      (!IsStraight || U.Effects != Effect::CTABarrier ||
       any_of(U.Ops, IsPartial)))
    U.Effects = (U.Effects & ~Effect::CTABarrier) | PartialBarrierEffects;
  if (hasAny(U.Effects, Effect::TensorRead)) {
    if (!IsStraight || (U.Effects & ~Effect::TensorWait) != Effect::TensorRead)
      U.Effects |= Effect::Boundary;
  } else if (hasAny(U.Effects, Effect::TensorWait) &&
             (U.Ops.size() != 1 || U.Effects != Effect::TensorWait ||
              F.Ops[U.Ops.front()].Predicated)) {
    U.Effects |= Effect::Boundary;
  }
}

void RunBuilder::addChain(const Chain &C, bool ForRegions) {
  Pending.clear();
  EndBlocks.clear();
  auto AppendBody = [&](unsigned Block) {
    auto [Begin, End] = getBody(Block);
    for (unsigned Op : seq(Begin, End))
      append({{.First = Op, .Last = Op}, getEffects(Op), {Op}}, Block);
  };
  unsigned Tail = C.Head;
  AppendBody(Tail);
  for (const Link &L : C.Links) {
    append(makeLinkUnit(Tail, L), L.Join);
    Tail = L.Join;
    AppendBody(Tail);
  }

  size_t Start = 0;
  auto CloseRun = [&](size_t End) {
    if (Start != End)
      addRun(MutableArrayRef(Pending).slice(Start, End - Start),
             EndBlocks[End - 1], ForRegions);
    Start = End + 1;
  };
  for (auto [Index, U] : enumerate(Pending)) {
    restrictMixedEffects(U);
    bool GluedToOutside = isGlued(U.Step.First) || isGlued(U.Step.Last + 1);
    if (GluedToOutside || hasAny(U.Effects, Effect::Boundary))
      CloseRun(Index);
  }
  CloseRun(Pending.size());
}

/// Marks the loads whose values are narrowed after nothing but arithmetic.
/// Returns false if they are too few to be a tile.
bool RunBuilder::markOrdinarySources(MutableArrayRef<Unit> Units) const {
  DenseSet<unsigned> Narrowed;
  uint64_t TileBits = 0;
  for (Unit &U : reverse(Units)) {
    bool Feeds = false;
    uint64_t Bits = 0;
    for (unsigned Op : U.Ops) {
      Feeds |= F.Ops[Op].Narrows;
      for (unsigned Var : F.Ops[Op].Defs) {
        Feeds |= Narrowed.erase(Var);
        Bits += F.VariableBits[Var];
      }
    }
    if (!Feeds)
      continue;
    if (U.Effects == Effect::None) {
      for (unsigned Op : U.Ops)
        Narrowed.insert_range(F.Ops[Op].Uses);
    } else if ((U.Effects & ~Effect::Order) == Effect::Read && Bits != 0) {
      U.IsSource = true;
      TileBits += Bits;
    }
  }
  return TileBits >= MinTileBits;
}

void RunBuilder::addRun(MutableArrayRef<Unit> Units, unsigned EndBlock,
                        bool IsRegion) {
  size_t OwnTensorReads = 0;
  for (Unit &U : Units) {
    U.IsSource = hasAny(U.Effects, Effect::TensorRead);
    OwnTensorReads += count_if(
        U.Ops, [&](unsigned Op) { return readsTensorMemory(F.Ops[Op]); });
  }
  if (IsRegion ? !mayBeRegion(F, Units)
               : OwnTensorReads == 0 && !markOrdinarySources(Units))
    return;
  if (isEnforced("plain-signal"))
    Signals.markSignals(Units);
  for (const Unit &U : Units)
    for (unsigned Op : U.Ops)
      Claimed.set(Op);
  Runs.push_back({.Units = {Units.begin(), Units.end()},
                  .EndBlock = EndBlock,
                  .EndOp = Units.back().Step.Last + 1,
                  .MayInheritLoads = OwnTensorReads != NumTensorReads,
                  .IsRegion = IsRegion});
}

std::vector<Run> RunBuilder::takeRuns() {
  sort(Runs, [](const Run &A, const Run &B) { return A.EndOp < B.EndOp; });
  return std::move(Runs);
}

std::vector<Run> drain::findRuns(const DrainFunction &F) {
  if (!F.HasRegions && none_of(F.Ops, [](const DrainOp &Op) {
        return Op.Narrows || readsTensorMemory(Op);
      }))
    return {};
  RunBuilder Builder(F);
  // Inner chains go first, so that a drain in a loop ends the run around it.
  std::vector<Chain> Chains = findChains(F);
  for (const Chain &C : reverse(Chains))
    Builder.addChain(C, /*ForRegions=*/false);
  if (F.HasRegions)
    for (const Chain &C : reverse(Chains))
      Builder.addChain(C, /*ForRegions=*/true);
  return Builder.takeRuns();
}
