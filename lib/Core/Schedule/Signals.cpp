//===- Signals.cpp - Plain stores that another warp may wait for ----------===//
//
// The memory model wants a strong store for a signal, but `flag = 1` works on
// the hardware. A store counts as one if the function polls its state space.
// It also does if it takes nothing from the drain's loads, as a flag does not,
// since the code that waits may be out of sight.
//
//===----------------------------------------------------------------------===//

#include "Signals.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

/// Adds the spaces that are read by the loop over \p Ops, if it does nothing
/// but load and fence, as `while (!flag) __threadfence_block();` does.
static void addSpinLoop(ArrayRef<DrainOp> Ops,
                        SmallVectorImpl<MemorySpace> &Polled) {
  auto Works = [](const DrainOp &Op) {
    return hasAny(Op.Effects, Effect::Write | Effect::TensorRead);
  };
  auto Fences = [](const DrainOp &Op) { return Op.Effects == Effect::Order; };
  if (any_of(Ops, Works) || none_of(Ops, Fences))
    return;
  for (const DrainOp &Op : Ops)
    if (Op.Effects == Effect::Read && !is_contained(Polled, Op.Space))
      Polled.push_back(Op.Space);
}

static bool mayWaitOutOfSight(const DrainFunction &F) {
  return !F.IsKernel || any_of(F.Ops, [](const DrainOp &Op) {
    return (Op.Effects & CallEffects) == CallEffects;
  });
}

/// Whether \p Op may store a value from a register, as no asynchronous copy
/// does. Asm may bring its own fence or load.
static bool isPlainStore(const DrainOp &Op) {
  return hasAny(Op.Effects, Effect::Write) && Op.Space != MemorySpace::Local &&
         Op.Space != MemorySpace::Param &&
         (Op.Polls || !hasAny(Op.Effects, Effect::Read) ||
          !hasAny(Op.Effects, Effect::Order));
}

SignalFinder::SignalFinder(const DrainFunction &F) : F(F) {
  BitVector Used(F.VariableBits.size());
  for (const DrainOp &Op : F.Ops)
    for (unsigned Var : Op.Uses)
      Used.set(Var);
  for (const DrainOp &Op : F.Ops) {
    // An atomic whose result goes unused is a reduction. Asm that branches may
    // use it within.
    if (Op.Polls && !is_contained(Polled, Op.Space) &&
        (Op.Predicated ||
         any_of(Op.Defs, [&](unsigned Var) { return Used[Var]; })))
      Polled.push_back(Op.Space);
  }
  for (const DrainBlock &B : F.Blocks)
    for (unsigned To : B.Succs)
      if (unsigned Head = F.Blocks[To].Begin; Head < B.End)
        addSpinLoop(ArrayRef(F.Ops).slice(Head, B.End - Head), Polled);
  WaitsOutOfSight = mayWaitOutOfSight(F);
}

void SignalFinder::markSignals(MutableArrayRef<Unit> Units) const {
  DenseSet<unsigned> Loaded;
  // A bias may be staged through memory, but `++flag` looks the same. So where
  // a poll may be hidden, only what may be the tile's own values counts.
  bool LoadsData = !WaitsOutOfSight;
  for (Unit &U : Units) {
    // The inputs of a phi are uses of an Exit in its unit.
    bool PassesData = false;
    for (unsigned Index : U.Ops) {
      const DrainOp &Op = F.Ops[Index];
      bool HasData =
          U.IsSource || (LoadsData && hasAny(Op.Effects, Effect::Read)) ||
          (Op.Place == DrainOp::Role::Entry && PassesData) ||
          any_of(Op.Uses, [&](unsigned Var) { return Loaded.contains(Var); });
      PassesData |= HasData && Op.Place == DrainOp::Role::Exit;
      if (HasData)
        Loaded.insert_range(Op.Defs);
      else if (U.Step.Join == DrainStep::NoBlock)
        for (unsigned Var : Op.Defs)
          Loaded.erase(Var);
      LoadsData |= HasData && hasAny(Op.Effects, Effect::Write);
      if (!isPlainStore(Op))
        continue;
      if (!HasData || any_of(Polled, [&](MemorySpace Space) {
            return mayOverlap(Space, Op.Space);
          }))
        U.Effects |= Effect::Order | Effect::Release;
    }
  }
}
