//===- Paths.cpp - The conditions under which code runs -------------------===//

#include "Paths.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace tilefit::ptx;
using namespace tilefit::ptx::verify;

PathId Paths::addRoot(TermId Condition) {
  Known.push_back({Condition});
  return Known.size() - 1;
}

SmallVector<PathId, 2> Paths::split(PathId Whole, ArrayRef<TermId> Tests,
                                    const Statement *Source) {
  if (Tests.size() == 1)
    return {Whole};
  if (Tests.empty())
    end(Whole);
  SmallVector<PathId, 2> Parts;
  for (TermId Test : Tests) {
    Parts.push_back(
        addRoot(All.add("&&", {getCondition(Whole), Test}, Source)));
    Known.back().From = Splits.size();
  }
  Splits.push_back({Whole, unsigned(Tests.size())});
  return Parts;
}

void Paths::end(PathId P) {
  for (SmallVector<PathId> Worklist{P}; !Worklist.empty();) {
    const Path &Ended = Known[Worklist.pop_back_val()];
    append_range(Worklist, Ended.Members);
    if (Ended.From != NoSplit && !--Splits[Ended.From].Alive)
      Worklist.push_back(Splits[Ended.From].Whole);
  }
}

PathId Paths::join(ArrayRef<PathId> Parts) {
  SmallDenseMap<unsigned, SmallVector<PathId, 2>> Arrived;
  SmallVector<PathId> Worklist(Parts), Rest;
  while (!Worklist.empty()) {
    PathId P = Worklist.pop_back_val();
    const Path &Next = Known[P];
    if (!Next.Members.empty()) {
      // Alone, they are the path that they were.
      if (Worklist.empty() && Rest.empty() && Arrived.empty())
        return P;
      append_range(Worklist, Next.Members);
    } else if (Next.From == NoSplit) {
      Rest.push_back(P);
    } else if (auto &Siblings = Arrived[Next.From];
               Siblings.size() + 1 != Splits[Next.From].Alive) {
      Siblings.push_back(P);
    } else {
      Arrived.erase(Next.From);
      Worklist.push_back(Splits[Next.From].Whole);
    }
  }
  for (const auto &Waiting : make_second_range(Arrived))
    append_range(Rest, Waiting);
  if (Rest.size() == 1)
    return Rest[0];
  sort(Rest);
  PathId Met = addRoot(All.add(
      "||", map_to_vector(Rest, [&](PathId P) { return getCondition(P); })));
  Known[Met].Members.assign(Rest.begin(), Rest.end());
  return Met;
}
