//===- FusionLinks.cpp - The ways from products to sums -------------------===//
//
// A product may reach its sum from anywhere in the function: through moves,
// phis, whatever simplifies to a move, and memory that the backend sees
// through. Each step on such a way is a link.
//
// So are two equal products. ptxas merges them within a block, and then fuses
// the result only if sums are all that use it.
//
//===----------------------------------------------------------------------===//

#include "FusionLinks.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::drain;

namespace {

class LinkFinder {
public:
  explicit LinkFinder(const DrainFunction &F);
  std::vector<FusionLink> run();

private:
  bool has(unsigned Op, FusionRole Role) const {
    return hasAny(F.Ops[Op].Fusion, Role);
  }
  void addRegisterSteps(unsigned Op);
  void addMemorySteps(unsigned Store);
  void addStep(FusionLink Step);
  void findTwins(const BitVector &FeedsSum, std::vector<FusionLink> &Links);

  const DrainFunction &F;
  /// By op: its block, and how many ops before it order memory.
  std::vector<unsigned> BlockOf, Epoch;
  /// By variable, in order.
  std::vector<SmallVector<unsigned, 1>> Users, Writers;
  std::vector<unsigned> Loads;
  /// The steps that products take, by the op that they lead to.
  std::vector<SmallVector<FusionLink, 0>> StepsTo;
  BitVector Reached;
  SmallVector<unsigned> Work;
};

} // namespace

LinkFinder::LinkFinder(const DrainFunction &F)
    : F(F), BlockOf(F.Ops.size()), Users(F.VariableBits.size()),
      Writers(Users.size()), StepsTo(F.Ops.size()), Reached(F.Ops.size()) {
  for (auto [Number, Block] : enumerate(F.Blocks))
    std::fill(BlockOf.begin() + Block.Begin, BlockOf.begin() + Block.End,
              Number);
  unsigned Orderings = 0;
  for (auto [Index, Op] : enumerate(F.Ops)) {
    Epoch.push_back(Orderings +=
                    hasAny(Op.Effects, Effect::Order | Effect::CTABarrier));
    for (unsigned Var : Op.Uses)
      Users[Var].push_back(Index);
    for (unsigned Var : Op.Defs)
      Writers[Var].push_back(Index);
    if (hasAny(Op.Effects, Effect::Read) && !hasAny(Op.Effects, Effect::Order))
      Loads.push_back(Index);
  }
  for (auto [Phi, Input] : F.PhiInputs)
    append_range(Users[Input], Writers[Phi]);
}

void LinkFinder::addStep(FusionLink Step) {
  const DrainOp &To = F.Ops[Step.To];
  bool HandsOn =
      has(Step.To, FusionRole::Move) || To.Place == DrainOp::Role::Entry ||
      Step.Variable == FusionLink::NoVariable || To.Effects == Effect::Write;
  if (HandsOn || has(Step.To, FusionRole::Sum))
    StepsTo[Step.To].push_back(Step);
  if (HandsOn && !Reached[Step.To]) {
    Reached.set(Step.To);
    Work.push_back(Step.To);
  }
}

/// Exact within a block. Any write that lasts to the end of its block may reach
/// any use that none in its own block precedes.
void LinkFinder::addRegisterSteps(unsigned Op) {
  for (unsigned Var : F.Ops[Op].Defs) {
    ArrayRef<unsigned> All = Writers[Var];
    const unsigned *Next = upper_bound(All, Op);
    bool Lasts = Next == All.end() || BlockOf[*Next] != BlockOf[Op];
    for (unsigned User : Users[Var]) {
      const unsigned *Later = lower_bound(All, User);
      bool IsLocal =
          Later != All.begin() && BlockOf[Later[-1]] == BlockOf[User];
      if (IsLocal ? Later[-1] == Op : Lasts)
        addStep({Op, User, Var});
    }
  }
}

/// A stack slot may become a register. Other memory is seen through only until
/// another thread can have changed it.
void LinkFinder::addMemorySteps(unsigned Store) {
  MemorySpace Written = F.Ops[Store].Space;
  for (unsigned Load : Loads) {
    MemorySpace Read = F.Ops[Load].Space;
    if (!mayOverlap(Written, Read))
      continue;
    bool OnStack = Written == MemorySpace::Local || Read == MemorySpace::Local;
    bool MayBeOnStack = Written == MemorySpace::Generic && Read == Written;
    if (OnStack ||
        (Store < Load && (MayBeOnStack || Epoch[Store] == Epoch[Load]) &&
         !(F.AreDisjoint && F.AreDisjoint(Store, Load))))
      addStep({Store, Load});
  }
}

/// Numbers the values. A collision only costs a needless link.
void LinkFinder::findTwins(const BitVector &FeedsSum,
                           std::vector<FusionLink> &Links) {
  auto Numbers = to_vector_of<size_t>(seq(F.VariableBits.size()));
  std::map<size_t, SmallVector<unsigned, 1>> Equal;
  for (auto [Index, Op] : enumerate(F.Ops)) {
    // The order of the operands does not count.
    size_t Operands = 0;
    for (unsigned Var : Op.Uses)
      Operands += hash_value(Numbers[Var]);
    size_t Number = Op.Key == DrainOp::UniqueKey
                        ? hash_combine(Index, Index, Index)
                        : hash_combine(Op.Key, Operands);
    bool IsCopy = Op.Key == DrainOp::CopyKey && hasSingleElement(Op.Uses);
    for (auto [Place, Var] : enumerate(Op.Defs))
      Numbers[Var] =
          IsCopy ? Numbers[Op.Uses[0]] : size_t(hash_combine(Number, Place));
    if (has(Index, FusionRole::Product))
      Equal[Number].push_back(Index);
  }
  for (ArrayRef<unsigned> Twins : make_second_range(Equal))
    if (any_of(Twins, [&](unsigned Op) { return FeedsSum[Op]; }))
      for (auto [First, Second] : zip(Twins, Twins.drop_front()))
        Links.push_back({First, Second});
}

std::vector<FusionLink> LinkFinder::run() {
  for (unsigned Op : seq<unsigned>(F.Ops.size()))
    if (has(Op, FusionRole::Product)) {
      Reached.set(Op);
      Work.push_back(Op);
    }
  // Once a function is inlined, an argument may be a product.
  for (unsigned Var : seq<unsigned>(F.IsKernel ? 0 : Writers.size()))
    if (Writers[Var].empty())
      for (unsigned User : Users[Var])
        addStep({FusionLink::Caller, User, Var});
  while (!Work.empty()) {
    unsigned Op = Work.pop_back_val();
    addRegisterSteps(Op);
    if (F.Ops[Op].Effects == Effect::Write)
      addMemorySteps(Op);
  }

  // Of those steps, keep the ones that lead to a sum.
  std::vector<FusionLink> Links;
  BitVector FeedsSum(F.Ops.size());
  for (unsigned Op : seq<unsigned>(F.Ops.size()))
    if (has(Op, FusionRole::Sum))
      Work.push_back(Op);
  while (!Work.empty())
    for (const FusionLink &Step :
         std::exchange(StepsTo[Work.pop_back_val()], {})) {
      Links.push_back(Step);
      if (Step.From == FusionLink::Caller)
        continue;
      FeedsSum.set(Step.From);
      Work.push_back(Step.From);
    }
  findTwins(FeedsSum, Links);
  return Links;
}

std::vector<FusionLink> drain::findFusionLinks(const DrainFunction &F) {
  return LinkFinder(F).run();
}
