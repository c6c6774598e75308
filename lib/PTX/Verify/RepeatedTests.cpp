//===- RepeatedTests.cpp - Branches that go the same way ------------------===//

#include "RepeatedTests.h"

using namespace tilefit::ptx::verify;

void RepeatedTests::addPart(PathId Part, PathId Whole, TermId Predicate,
                            bool Value) {
  Whole = getFirst(Whole);
  auto [It, IsFirst] = Parts.try_emplace({Whole, Predicate, Value}, Part);
  if (IsFirst)
    Wholes[Part] = Whole;
  else
    Firsts[Part] = It->second;
}

bool RepeatedTests::implies(unsigned Node, PathId P) const {
  // Each early exit is one more level, and a function may have thousands.
  constexpr unsigned MaxLevels = 80;
  auto It = PathOf.find(Node);
  if (It == PathOf.end())
    return false;
  PathId Taken = getFirst(It->second), Wanted = getFirst(P);
  for (unsigned Level = 0; Level != MaxLevels && Taken > Wanted; ++Level)
    Taken = Wholes.lookup_or(Taken, Taken);
  return Taken == Wanted;
}
