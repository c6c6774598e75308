//===- Snapshot.cpp - The pressure that ptxas will meet -------------------===//

#include "Snapshot.h"
#include "llvm/ADT/Sequence.h"
#include <numeric>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::recompute;

Snapshot::Snapshot(const Program &P)
    : Blocks(P.Analyses.getControlFlow().Blocks), Places(P.Ops.size(), None),
      FirstOperand{0}, FirstUser(P.Values.size() + 2) {
  for (auto [Block, Ids] : zip(Blocks, P.Blocks)) {
    Block.Begin = Order.size();
    for (unsigned Id : Ids) {
      if (P.isDead(Id))
        continue;
      Places[Id] = Order.size();
      Order.push_back(Id);
      for (const Use &U : P.Ops[Id].Uses) {
        Operands.push_back(U.Value);
        ++FirstUser[U.Value + 2];
      }
      FirstOperand.push_back(Operands.size());
    }
    Block.End = Order.size();
  }
  Live.emplace(Blocks, P.Values.size(), [this, &P](unsigned Place) {
    return UsesAndDefs{{Operands.data() + FirstOperand[Place],
                        Operands.data() + FirstOperand[Place + 1]},
                       P.Ops[Order[Place]].Defs};
  });
  std::partial_sum(FirstUser.begin(), FirstUser.end(), FirstUser.begin());
  Users.resize(Operands.size());
  for (unsigned Place : seq<unsigned>(Order.size()))
    for (unsigned V : Live->getOp(Place).Uses)
      Users[FirstUser[V + 1]++] = Place;

  // Front ends write a tile's work one operation at a time, which would count a
  // whole tile for each. ptxas goes one element at a time.
  IsTransient.resize(P.Values.size());
  for (unsigned Id : Order)
    if (const Op &O = P.Ops[Id]; O.MaySink)
      for (unsigned V : O.Defs)
        IsTransient[V] = (O.LoadsShared || getUsers(V).size() == 1) &&
                         all_of(getUsers(V), [&](unsigned User) {
                           return P.areScheduledTogether(O, P.Ops[Order[User]]);
                         });
  std::vector<RegisterPressure> Weights;
  Weights.reserve(P.Values.size());
  for (auto [Index, V] : enumerate(P.Values))
    Weights.push_back({IsTransient[Index] ? 0 : V.Weight});
  Pressure = trackPressure(*Live, Weights);
}

Estimate recompute::estimatePressure(FunctionAnalyses &Analyses) {
  Program P(Analyses);
  Snapshot Now(P);
  std::vector<unsigned> After(P.Ops.size());
  for (auto [Index, Place] : enumerate(Now.Places))
    After[Index] = Place != None ? Now.Pressure[Place].General
                   : Index       ? After[Index - 1]
                                 : 0;
  BitVector IsHeld = Now.IsTransient;
  IsHeld.flip();
  for (const Op &O : P.Ops)
    for (const Use &U : O.Uses)
      if (U.Register != U.Value && !P.isDead(O.At))
        IsHeld[U.Register] = IsHeld[U.Value] = false;
  return {std::move(After), std::move(IsHeld)};
}
