//===- Bundles.cpp - Registers that are idle together ---------------------===//
//
// A slot mirrors its register. Between blocks the value is in the slot alone:
// each block that reads it loads it, and each that writes it stores it. So
// nothing depends on the path taken, and a register may have many writes.
//
//===----------------------------------------------------------------------===//

#include "Bundles.h"
#include "PTX/Analysis/Eviction.h"
#include "llvm/ADT/Sequence.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::park;

/// A shorter gap between two accesses is not worth a load.
static constexpr unsigned LeastGap = 48;
/// How many statements a visit may grow by, when registers join in a bundle.
static constexpr unsigned MaxSpread = 96;
static constexpr unsigned WidestAccess = 16, MaxLanes = 4;

static BitVector findParkable(FunctionAnalyses &Analyses,
                              const BitVector &IsHeld) {
  const Function &F = Analyses.getFunction();
  BitVector Parkable = IsHeld;
  Parkable.reset(findPinnedRegisters(Analyses));
  // A uniform value would come back as one that is not.
  for (auto [Index, Reg, Weight] :
       enumerate(F.Registers, getEvictionWeights(Analyses)))
    if (!is_contained({16U, 32U, 64U}, Reg->Bits) ||
        Weight != FullWeight * divideCeil(Reg->Bits, 32))
      Parkable.reset(Index);
  // A load from tensor memory writes its results some time after it retires.
  for (auto [Index, Info] : enumerate(Analyses.getInfos()))
    if (hasAny(Info.Effects, Effect::TensorRead | Effect::Opaque))
      for (unsigned Reg : Analyses.getUsesAndDefs(Index).Defs)
        Parkable.reset(Reg);
  // Its slot would be read before it is written.
  std::vector<std::vector<unsigned>> AtEntry =
      Analyses.getLiveness().findLive(ProgramPoint());
  for (unsigned Reg : AtEntry.front())
    Parkable.reset(Reg);
  return Parkable;
}

/// Takes away the stores that no load sees. False if no load is left.
static bool pruneStores(MutableArrayRef<Visit> Visits) {
  auto StartsBlock = [&](size_t I) {
    return !I || Visits[I - 1].Block != Visits[I].Block;
  };
  bool CrossesBlocks = any_of(seq(Visits.size()), [&](size_t I) {
    return StartsBlock(I) && Visits[I].Loads;
  });
  bool IsRead = CrossesBlocks;
  for (size_t I : reverse(seq(Visits.size()))) {
    Visit &V = Visits[I];
    if (!IsRead)
      V.StoreAfter.reset();
    IsRead =
        StartsBlock(I) ? CrossesBlocks : V.Loads || (IsRead && !V.StoreAfter);
  }
  return any_of(Visits, [](const Visit &V) { return V.Loads; });
}

/// One bundle for each register.
static std::vector<Bundle> findVisits(FunctionAnalyses &Analyses,
                                      const BitVector &IsHeld,
                                      function_ref<bool(unsigned)> IsTight) {
  const Function &F = Analyses.getFunction();
  BitVector Parkable = findParkable(Analyses, IsHeld);
  std::vector<Bundle> Singles(F.Registers.size());
  for (auto [Block, Range] : enumerate(Analyses.getControlFlow().Blocks)) {
    if (!Analyses.getDominators().isReachable(Block))
      continue;
    unsigned LastTight = 0;
    for (unsigned Index : seq(Range.Begin, Range.End)) {
      auto Access = [&](unsigned Reg, bool IsWrite) {
        if (!Parkable[Reg])
          return;
        auto &Visits = Singles[Reg].Visits;
        if (Visits.empty() || Visits.back().Block != Block ||
            (Index - Visits.back().Last >= LeastGap &&
             LastTight > Visits.back().Last))
          Visits.push_back({unsigned(Block), Index, Index, !IsWrite});
        Visits.back().Last = Index;
        if (IsWrite)
          Visits.back().StoreAfter = Index;
      };
      auto [Uses, Defs] = Analyses.getUsesAndDefs(Index);
      for (unsigned Reg : Uses)
        Access(Reg, /*IsWrite=*/false);
      for (unsigned Reg : Defs)
        Access(Reg, /*IsWrite=*/true);
      if (IsTight(Index))
        LastTight = Index;
    }
  }
  for (auto [Single, Reg] : zip(Singles, F.Registers))
    Single.Registers = {Reg};
  erase_if(Singles, [](Bundle &B) { return !pruneStores(B.Visits); });
  return Singles;
}

/// \p Parts have visits to the same blocks, which load and store alike.
static std::optional<Bundle> merge(FunctionAnalyses &Analyses,
                                   ArrayRef<Bundle> Parts) {
  Bundle Whole{.Visits = Parts.front().Visits};
  for (const Bundle &Part : Parts) {
    Whole.Registers.push_back(Part.Registers.front());
    for (auto [Hull, V] : zip_equal(Whole.Visits, Part.Visits)) {
      Hull.First = std::min(Hull.First, V.First);
      Hull.Last = std::max(Hull.Last, V.Last);
      Hull.StoreAfter = std::max(Hull.StoreAfter, V.StoreAfter);
    }
  }
  for (auto [Earlier, Later] : zip(Whole.Visits, drop_begin(Whole.Visits)))
    if (Earlier.Last >= Later.First)
      return std::nullopt;
  const NameScopes &Names = Analyses.getNameScopes();
  // The elements of a vector must have one type.
  if (!all_equal(map_range(Parts, [&](const Bundle &Part) {
        return Names.getDeclaration(*Part.Registers[0], Part.Visits[0].First);
      })))
    return std::nullopt;
  for (const Bundle &Part : Parts)
    for (auto [Hull, V] : zip_equal(Whole.Visits, Part.Visits)) {
      const Symbol &Reg = *Part.Registers.front();
      if ((Hull.Last - Hull.First) - (V.Last - V.First) > MaxSpread ||
          !Names.meansSame(Reg, V.First, Hull.First) ||
          !Names.meansSame(Reg, V.First, Hull.StoreAfter.value_or(V.First)))
        return std::nullopt;
    }
  return Whole;
}

static void findIdle(FunctionAnalyses &Analyses, Bundle &B) {
  ArrayRef<CFGBlock> Blocks = Analyses.getControlFlow().Blocks;
  for (auto [I, V] : enumerate(B.Visits))
    if (V.Loads)
      B.Idle.emplace_back(I && B.Visits[I - 1].Block == V.Block
                              ? B.Visits[I - 1].Last
                              : Blocks[V.Block].Begin,
                          V.First);
  Analyses.getLiveness().forEachLiveOut(
      B.Registers.front()->Index, [&](unsigned Block) {
        const Visit *Next = partition_point(
            B.Visits, [&](const Visit &V) { return V.Block <= Block; });
        bool IsVisited = Next != B.Visits.begin() && Next[-1].Block == Block;
        B.Idle.emplace_back(IsVisited ? Next[-1].Last : Blocks[Block].Begin,
                            Blocks[Block].End);
      });
}

std::vector<Bundle> park::findBundles(FunctionAnalyses &Analyses,
                                      const BitVector &IsHeld,
                                      function_ref<bool(unsigned)> IsTight) {
  std::map<std::pair<StringRef, std::vector<unsigned>>, std::vector<Bundle>>
      Alike;
  for (Bundle &Single : findVisits(Analyses, IsHeld, IsTight)) {
    const Symbol &Reg = *Single.Registers.front();
    std::vector<unsigned> Pattern{Reg.Bits};
    for (const Visit &V : Single.Visits)
      Pattern.push_back(4 * V.Block + 2 * V.Loads + V.StoreAfter.has_value());
    Alike[{Reg.Name.rtrim("0123456789"), std::move(Pattern)}].push_back(
        std::move(Single));
  }

  std::vector<Bundle> Bundles;
  for (std::vector<Bundle> &Singles : make_second_range(Alike)) {
    // Neighbours at the load that runs most often go together.
    ArrayRef<Visit> Visits = Singles.front().Visits;
    auto GetRank = [&](const Visit &V) {
      return std::pair(V.Loads, Analyses.getLoops().getDepth(V.Block));
    };
    size_t Hottest = max_element(Visits,
                                 [&](const Visit &A, const Visit &B) {
                                   return GetRank(A) < GetRank(B);
                                 }) -
                     Visits.begin();
    sort(Singles, [&](const Bundle &A, const Bundle &B) {
      return std::pair(A.Visits[Hottest].First, A.Registers[0]->Index) <
             std::pair(B.Visits[Hottest].First, B.Registers[0]->Index);
    });
    for (ArrayRef<Bundle> Rest = Singles; !Rest.empty();) {
      size_t Count = std::min(WidestAccess / Rest.front().getBytes(), MaxLanes);
      std::optional<Bundle> Wide;
      if (Count <= Rest.size())
        Wide = merge(Analyses, Rest.take_front(Count));
      findIdle(Analyses, Bundles.emplace_back(Wide.value_or(Rest.front())));
      Rest = Rest.drop_front(Wide ? Count : 1);
    }
  }
  return Bundles;
}
