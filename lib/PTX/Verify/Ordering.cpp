//===- Ordering.cpp - The moves that the memory model allows --------------===//
//
// Anchors cut a trace into gaps. Within its gap an access may pass any that it
// cannot overlap. Beyond that:
//
//  - A load may sink past an abort, after which its value does not matter.
//  - A store may rise from one whole-CTA barrier to an earlier one. All threads
//    are then in the code between those, which it must not overlap.
//  - A load of tensor memory may sink as long as nobody can write that memory:
//    past no release, and past a whole-CTA barrier only if another follows.
//
//===----------------------------------------------------------------------===//

#include "Barriers.h"
#include "Comparison.h"
#include "Overlap.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;
using Kind = Event::Kind;

namespace {

/// For each anchor, the first from there on that passes a test.
class NextAnchor {
public:
  NextAnchor(unsigned Count, function_ref<bool(unsigned)> Test)
      : Next(Count + 1, Count) {
    for (unsigned I = Count; I--;)
      Next[I] = Test(I) ? I : Next[I + 1];
  }
  unsigned from(unsigned I) const { return Next[I]; }

private:
  std::vector<unsigned> Next;
};

class OrderChecker {
public:
  OrderChecker(const Pairing &Pairs, const Module &OldModule,
               const Module &NewModule, const Terms &All)
      : Pairs(Pairs), After(Pairs.After), All(All),
        OldAccesses(OldModule, *Pairs.Before.F), Accesses(NewModule, *After.F) {
  }

  std::optional<Failure> checkGaps() const;
  std::optional<Failure> checkPasses();

private:
  /// An access that has been seen, by its place in each trace.
  struct Seen {
    unsigned Old, New;
  };
  bool meetsOverlap(const Seen &Later, ArrayRef<Seen> Earlier);

  const Pairing &Pairs;
  const Trace &After;
  const Terms &All;
  /// Both texts have the same addresses, so a proof in either will do.
  Overlap OldAccesses, Accesses;
};

} // namespace

std::optional<Failure> OrderChecker::checkGaps() const {
  auto GetEffects = [&](unsigned I) { return After.getAnchor(I).Effects; };
  unsigned Count = After.Anchors.size();
  NextAnchor Survivable(
      Count, [&](unsigned I) { return GetEffects(I) != Effect::Abort; });
  NextAnchor Stop(Count, [&](unsigned I) {
    return hasAny(GetEffects(I), Effect::Release | Effect::CTABarrier);
  });
  BitVector Whole(Count);
  if (any_of(zip(Pairs.Before.Events, Pairs.Partners), [&](const auto &Pair) {
        return std::get<0>(Pair).Gap != After.Events[std::get<1>(Pair)].Gap;
      }))
    Whole = findWholeBarriers(After, All);
  NextAnchor NotWhole(Count, [&](unsigned I) { return !Whole[I]; });
  NextAnchor Release(
      Count, [&](unsigned I) { return Stop.from(I) == I && !Whole[I]; });

  for (auto [Old, Partner] : zip(Pairs.Before.Events, Pairs.Partners)) {
    const Event &New = After.Events[Partner];
    unsigned From = Old.Gap, To = New.Gap;
    if (From == To || Old.What == Kind::AsyncWrite)
      continue;
    StringRef Reason;
    if (Old.What == Kind::Store) {
      if (To > From)
        Reason = "this store has sunk past a barrier, a wait or the like";
      else if (!To || NotWhole.from(To - 1) < From ||
               !After.Blocks.dominates(After.getAnchor(To - 1).Node, New.Node))
        Reason = "this store has risen further than from one barrier of the "
                 "whole CTA to another";
    } else if (To < From) {
      Reason = "this load has risen above a barrier, a wait or the like";
    } else if (Old.What == Kind::Load) {
      if (Survivable.from(From) < To)
        Reason = "this load has sunk past a barrier, a wait or the like";
    } else if (unsigned Next = Stop.from(To);
               Release.from(From) < To ||
               (Stop.from(From) < To &&
                (Next == Count || !Whole[Next] ||
                 After.getAnchor(Next).Path != New.Path))) {
      Reason = "this load has sunk to where tensor memory may be released";
    }
    if (!Reason.empty())
      return Failure{Old.Source, New.Source, Reason};
  }
  return std::nullopt;
}

/// Whether \p Later has passed or caught up with one of \p Earlier, which are
/// sorted by their new places, and may overlap it.
bool OrderChecker::meetsOverlap(const Seen &Later, ArrayRef<Seen> Earlier) {
  const Event &Moved = After.Events[Later.New];
  unsigned OldGap = Pairs.Before.Events[Later.Old].Gap;
  for (const Seen &Other : reverse(Earlier)) {
    const Event &Passed = After.Events[Other.New];
    bool Swapped = Other.New > Later.New;
    if (!Swapped && (Moved.Gap >= OldGap || Passed.Gap != Moved.Gap))
      break;
    // A barrier used to keep them apart, even in different threads.
    bool Meets = Swapped || Pairs.Before.Events[Other.Old].Gap != OldGap;
    if (Meets && Accesses.mayOverlap(*Passed.Source, *Moved.Source) &&
        OldAccesses.mayOverlap(*Pairs.Before.Events[Other.Old].Source,
                               *Pairs.Before.Events[Later.Old].Source))
      return true;
  }
  return false;
}

std::optional<Failure> OrderChecker::checkPasses() {
  // By space, since a drain takes each store past nearly all of its loads.
  using BySpace = std::map<MemorySpace, std::vector<Seen>>;
  BySpace Loads, Stores;
  unsigned LastLoad = 0;
  for (auto [Old, New] : enumerate(Pairs.Partners)) {
    const Event &E = After.Events[New];
    if (E.isAnchor() || E.What == Kind::AsyncWrite)
      continue;
    bool Writes = E.What == Kind::Store;
    if (!Writes)
      LastLoad = std::max(LastLoad, New);
    if (E.What == Kind::TensorLoad)
      continue;
    Seen This{unsigned(Old), New};
    MemorySpace Space = After.getInfo(*E.Source).Space;
    auto Meets = [&](const BySpace &Earlier) {
      return any_of(Earlier, [&](const auto &List) {
        return mayOverlap(Space, List.first) && meetsOverlap(This, List.second);
      });
    };
    if (Meets(Stores) ||
        (Writes && ((LastLoad > New && Pairs.Flags[Old]) || Meets(Loads))))
      return Failure{Pairs.Before.Events[Old].Source, E.Source,
                     "this has moved past an access that it may overlap, or "
                     "that it may signal the end of"};
    std::vector<Seen> &Like = (Writes ? Stores : Loads)[Space];
    Like.insert(
        partition_point(
            Like, [&](const Seen &Other) { return Other.New < This.New; }),
        This);
  }
  return std::nullopt;
}

std::optional<Failure> verify::checkOrder(const Pairing &Pairs,
                                          const Module &OldModule,
                                          const Module &NewModule,
                                          const Terms &All) {
  OrderChecker Checker(Pairs, OldModule, NewModule, All);
  if (std::optional<Failure> Found = Checker.checkGaps())
    return Found;
  return Checker.checkPasses();
}
