//===- Barriers.cpp - Barriers at which all threads meet ------------------===//
//
// The hardware only counts arrivals. Threads are at one instruction together if
// they agree on its condition, and on that of every arrival before it.
//
//===----------------------------------------------------------------------===//

#include "Barriers.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

/// Follows one bit along the control flow. \p Step takes it past an event, and
/// last sees each event with the value that holds on any path to it.
static void propagate(const Trace &T,
                      function_ref<bool(const Event &, bool)> Step) {
  const Layout &Blocks = T.Blocks;
  std::vector<SmallVector<const Event *, 2>> Events(Blocks.Nodes.size());
  for (const Event &E : T.Events)
    if (E.What != Event::Kind::LoopEnd)
      Events[E.Node].push_back(&E);
  BitVector AtEntry(Blocks.Nodes.size());
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned N : Blocks.Order) {
      bool Bit = AtEntry[N];
      for (const Event *E : Events[N])
        Bit = Step(*E, Bit);
      for (unsigned To : Blocks.Nodes[N].Succs)
        if (Bit && !AtEntry[To]) {
          AtEntry.set(To);
          Changed |= Blocks.dominates(To, N);
        }
    }
}

/// The terms in which two threads of a CTA may differ.
static BitVector findVarying(const Trace &T, const Terms &All) {
  std::vector<SmallVector<TermId, 2>> Users(All.size());
  SmallVector<TermId> Worklist;
  for (TermId V = 0; V != All.size(); ++V) {
    if (All[V].Varies)
      Worklist.push_back(V);
    for (TermId Operand : All[V].Operands)
      Users[Operand].push_back(V);
  }
  // Between two barriers a store to what others load is a data race, unless the
  // threads have synchronised in some other way.
  propagate(T, [&](const Event &E, bool Synchronized) {
    if (Synchronized && E.What == Event::Kind::Load && !E.Source->has("const"))
      Worklist.push_back(E.Value);
    return E.Effects != Effect::CTABarrier &&
           (Synchronized || hasAny(E.Effects, Effect::Order));
  });

  BitVector Varying(All.size());
  while (!Worklist.empty())
    if (TermId V = Worklist.pop_back_val(); !Varying[V]) {
      Varying.set(V);
      append_range(Worklist, Users[V]);
    }
  return Varying;
}

BitVector verify::findWholeBarriers(const Trace &T, const Terms &All) {
  BitVector Whole(T.Anchors.size());
  // A caller may give a device function to some threads alone.
  if (!T.F->IsKernel)
    return Whole;
  BitVector Varying = findVarying(T, All);
  propagate(T, [&](const Event &E, bool OutOfStep) {
    if (!hasAny(E.Effects, Effect::CTABarrier | Effect::Arrive))
      return OutOfStep;
    // Code that is not seen may arrive as often as it likes.
    OutOfStep |= hasAny(E.Effects, Effect::Write) ||
                 any_of(All[E.Value].Operands,
                        [&](TermId Operand) { return Varying[Operand]; });
    Whole[E.Gap] = !OutOfStep && E.Effects == Effect::CTABarrier;
    return OutOfStep;
  });
  return Whole;
}
