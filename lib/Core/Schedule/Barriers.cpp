//===- Barriers.cpp - Barriers that a whole CTA executes together ---------===//
//
// The hardware counts arrivals, and does not ask where they come from. So the
// roles of a kernel may each have their own `bar.sync 0`:
//
//     if (warp < 4) { fill;  bar;        bar;  fill; ... }
//     else          {        bar; empty; bar;        ... }
//
// The code between two such barriers does not show what other threads do
// there. It does only if all threads are in step: they have taken the same way
// since the kernel began, but for detours that hold no barrier. Once one role
// has arrived more often than another, they may never be in step again, even
// in code that they share.
//
// This is a divergence analysis. A variable varies unless all threads agree on
// it. A branch on such a variable makes every block divergent up to its
// post-dominator, and what those blocks define varies too.
//
//===----------------------------------------------------------------------===//

#include "Barriers.h"
#include "Core/Analysis/Dominators.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

static constexpr Effect AnyBarrier = Effect::CTABarrier | Effect::Arrive;

static ArrayRef<DrainOp> getOps(const DrainFunction &F, unsigned Block) {
  const DrainBlock &B = F.Blocks[Block];
  return ArrayRef(F.Ops).slice(B.Begin, B.End - B.Begin);
}

static bool hasEffect(const DrainFunction &F, unsigned Block, Effect Wanted) {
  return any_of(getOps(F, Block),
                [&](const DrainOp &Op) { return hasAny(Op.Effects, Wanted); });
}

/// The blocks that can only abort, and reach no barrier on the way.
static BitVector findDoomedBlocks(const DrainFunction &F) {
  BitVector Doomed(F.Blocks.size());
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Block : reverse(seq<unsigned>(F.Blocks.size()))) {
      ArrayRef<unsigned> Succs = F.Blocks[Block].Succs;
      if (!Doomed[Block] &&
          all_of(Succs, [&](unsigned To) { return Doomed[To]; }) &&
          (!Succs.empty() || hasEffect(F, Block, Effect::Abort)) &&
          !hasEffect(F, Block, AnyBarrier))
        Doomed[Block] = Changed = true;
    }
  return Doomed;
}

/// Post-dominators on the paths that do not abort. The root is an extra block,
/// which stands for the function's end.
static DominatorTree findJoins(const DrainFunction &F) {
  const unsigned End = F.Blocks.size();
  BitVector Seen = findDoomedBlocks(F);
  std::vector<CFGBlock> Reversed(End + 1);
  for (auto [From, Block] : enumerate(F.Blocks))
    for (unsigned To : Block.Succs)
      if (!Seen[To])
        addEdge(Reversed, To, From);
  // A thread may also end within what looks like an endless loop.
  for (bool Returns : {true, false})
    for (unsigned Last : seq(End)) {
      if (Seen[Last] || F.Blocks[Last].Succs.empty() != Returns)
        continue;
      addEdge(Reversed, End, Last);
      for (SmallVector<unsigned> Work = {Last}; !Work.empty();)
        if (unsigned Block = Work.pop_back_val(); !Seen[Block]) {
          Seen.set(Block);
          append_range(Work, Reversed[Block].Succs);
        }
    }
  return DominatorTree(Reversed, End);
}

namespace {

class DivergenceAnalysis {
public:
  explicit DivergenceAnalysis(const DrainFunction &F)
      : F(F), Joins(findJoins(F)), Varying(F.VariableBits.size()),
        Divergent(F.Blocks.size()), Joining(Divergent), Skewed(Divergent),
        Acquired(Divergent), Whole(F.Ops.size()) {}
  BitVector run();

private:
  void mark(BitVector &Set, unsigned Index) {
    Changed |= !Set[Index];
    Set.set(Index);
  }
  bool anyVaries(ArrayRef<unsigned> Variables) const {
    return any_of(Variables, [&](unsigned Var) { return Varying[Var]; });
  }
  void diverge(unsigned Branch);
  void visit(unsigned Block);

  const DrainFunction &F;
  DominatorTree Joins;
  BitVector Varying;
  /// The blocks that only some threads may run, and those where they meet.
  BitVector Divergent, Joining;
  /// The blocks on entry to which threads may have passed different barriers,
  /// and those where one may have heard from another since the last barrier.
  BitVector Skewed, Acquired;
  BitVector Whole;
  bool Changed = true;
};

} // namespace

void DivergenceAnalysis::diverge(unsigned Branch) {
  auto Work = to_vector(F.Blocks[Branch].Succs);
  BitVector Seen(F.Blocks.size());
  while (!Work.empty()) {
    unsigned Block = Work.pop_back_val();
    if (Block == Joins.getIdom(Branch)) {
      mark(Joining, Block);
    } else if (!Seen[Block]) {
      Seen.set(Block);
      mark(Divergent, Block);
      append_range(Work, F.Blocks[Block].Succs);
    }
  }
}

void DivergenceAnalysis::visit(unsigned Block) {
  const DrainBlock &B = F.Blocks[Block];
  bool IsSkewed = Skewed[Block], HasAcquired = Acquired[Block];
  for (unsigned Index : seq(B.Begin, B.End)) {
    const DrainOp &Op = F.Ops[Index];
    // Between two barriers, a write to what others read is a race, unless the
    // threads have synchronised in some other way.
    bool MayReadNews = HasAcquired && hasAny(Op.Effects, Effect::Read) &&
                       Op.Space != MemorySpace::Const &&
                       Op.Space != MemorySpace::Param;
    bool Varies = Divergent[Block] || !Op.IsUniform || anyVaries(Op.Uses) ||
                  MayReadNews ||
                  (Op.Place == DrainOp::Role::Entry && Joining[Block]);
    if (Varies)
      for (unsigned Var : Op.Defs)
        mark(Varying, Var);

    if (Op.Effects == Effect::CTABarrier) {
      IsSkewed |= Divergent[Block];
      Whole[Index] = !IsSkewed;
      HasAcquired = false;
    } else {
      IsSkewed |= Varies && hasAny(Op.Effects, AnyBarrier);
      HasAcquired |= hasAny(Op.Effects, Effect::Order);
    }
  }
  for (unsigned To : B.Succs) {
    if (IsSkewed)
      mark(Skewed, To);
    if (HasAcquired)
      mark(Acquired, To);
  }
  // What a branch within a divergent region reaches lies in that region.
  if (!Divergent[Block] && B.Succs.size() > 1 && anyVaries(B.Conditions))
    diverge(Block);
}

BitVector DivergenceAnalysis::run() {
  while (std::exchange(Changed, false)) {
    for (unsigned Block : seq<unsigned>(F.Blocks.size()))
      visit(Block);
    for (auto [Phi, Input] : F.PhiInputs)
      if (Varying[Input])
        mark(Varying, Phi);
  }
  return Whole;
}

BitVector drain::findWholeBarriers(const DrainFunction &F) {
  // A caller may give a device function to just one role.
  if (!F.IsKernel || none_of(F.Ops, [](const DrainOp &Op) {
        return Op.Effects == Effect::CTABarrier;
      }))
    return BitVector(F.Ops.size());
  return DivergenceAnalysis(F).run();
}
