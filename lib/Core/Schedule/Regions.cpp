//===- Regions.cpp - Wide element-wise code that is no drain --------------===//

#include "Regions.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

static uint64_t getResultBits(const DrainFunction &F, const Unit &U) {
  uint64_t Bits = 0;
  for (unsigned Op : U.Ops)
    for (unsigned Var : F.Ops[Op].Defs)
      Bits += F.VariableBits[Var];
  return Bits;
}

/// The plain loads whose values reach a store by way of arithmetic.
static BitVector findTileLoads(const DrainFunction &F, ArrayRef<Unit> Units) {
  BitVector Loads(Units.size());
  DenseSet<unsigned> Stored, Computed;
  for (unsigned At : reverse(seq<unsigned>(Units.size()))) {
    const Unit &U = Units[At];
    bool IsStored = false, IsComputed = false;
    for (unsigned Op : U.Ops)
      for (unsigned Var : F.Ops[Op].Defs) {
        IsStored |= Stored.erase(Var);
        IsComputed |= Computed.erase(Var);
      }
    Loads[At] = IsComputed && U.Effects == Effect::Read;
    bool Computes = U.Effects == Effect::None && (IsStored || IsComputed);
    if (Computes || hasAny(U.Effects, Effect::Write))
      for (unsigned Op : U.Ops)
        (Computes ? Computed : Stored).insert_range(F.Ops[Op].Uses);
  }
  return Loads;
}

bool drain::hasManyBranches(const DrainFunction &F, ArrayRef<Unit> Units) {
  constexpr int MinBranches = 8;
  return count_if(Units, [&](const Unit &U) {
           return U.Effects == Effect::None && any_of(U.Ops, [&](unsigned Op) {
                    return F.Ops[Op].Predicated;
                  });
         }) >= MinBranches;
}

bool drain::mayBeRegion(const DrainFunction &F, ArrayRef<Unit> Units) {
  uint64_t Bits = 0;
  for (BitVector Loads = findTileLoads(F, Units);
       unsigned At : Loads.set_bits())
    Bits += getResultBits(F, Units[At]);
  return Bits >= MinTileBits || hasManyBranches(F, Units);
}

void drain::markRegion(const DrainFunction &F, Run &R, unsigned Budget) {
  uint64_t Bits = 0;
  for (const Unit &U : R.Units) {
    if (hasAny(U.Effects, Effect::TensorRead))
      return;
    Bits += U.IsSource ? getResultBits(F, U) : 0;
  }
  R.IsRegion |= Bits / RegisterBits < Budget / 2;
  if (R.IsRegion)
    for (BitVector Loads = findTileLoads(F, R.Units);
         unsigned At : Loads.set_bits())
      R.Units[At].IsSource = true;
}
