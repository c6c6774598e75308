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
}

void SignalFinder::markSignals(MutableArrayRef<Unit> Units) const {
  DenseSet<unsigned> Loaded;
  for (Unit &U : Units) {
    // The inputs of a phi are uses of an Exit in its unit.
    bool PassesData = false;
    for (unsigned Index : U.Ops) {
      const DrainOp &Op = F.Ops[Index];
      bool HasData =
          hasAny(Op.Effects, Effect::Read | Effect::TensorRead) ||
          (Op.Place == DrainOp::Role::Entry && PassesData) ||
          any_of(Op.Uses, [&](unsigned Var) { return Loaded.contains(Var); });
      PassesData |= HasData && Op.Place == DrainOp::Role::Exit;
      if (HasData)
        Loaded.insert_range(Op.Defs);
      if (Op.Effects != Effect::Write || Op.Space == MemorySpace::Local)
        continue;
      if (!HasData || any_of(Polled, [&](MemorySpace Space) {
            return mayOverlap(Space, Op.Space);
          }))
        U.Effects |= Effect::Order | Effect::Release;
    }
  }
}
