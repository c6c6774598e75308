//===- Backend.cpp - Keep a plan's meaning through LLVM -------------------===//

#include "Drain/Backend.h"
#include "Drain/OpEffects.h"
#include "mlir/IR/OpDefinition.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

/// A division counts if it may become a product with the reciprocal.
static bool isProduct(Operation *Op) {
  if (!isOneOf(Op, {"arith.divf", "llvm.fdiv"}))
    return isOneOf(Op, {"arith.mulf", "llvm.fmul"});
  Operation *Divisor = Op->getOperand(1).getDefiningOp();
  return hasFastMathFlag(Op, "arcp") ||
         isOneOf(Divisor, {"vector.broadcast"}) ||
         (Divisor && Divisor->hasTrait<OpTrait::ConstantLike>());
}

BackendModel::BackendModel(const FunctionModel &Model)
    : Model(Model), Original(Model.Origins.size()), Links(Original.size()),
      Inputs(Original.size()), Users(Original.size()) {
  std::vector<unsigned> Definer(Model.Drain.VariableBits.size());
  DenseMap<const Block *, Place> Current;
  for (auto [Index, Op] : llvm::enumerate(Model.Drain.Ops)) {
    for (unsigned Variable : Op.Uses)
      if (unsigned From = Definer[Variable];
          Users[From].empty() || Users[From].back() != Index) {
        Inputs[Index].push_back(From);
        Users[From].push_back(Index);
      }
    for (unsigned Variable : Op.Defs)
      Definer[Variable] = Index;
    if (Operation *Source = Model.Origins[Index].Op) {
      Place &At = Current[Source->getBlock()];
      At.Parent = Source->getBlock();
      Original[Index] = At;
      advance(At, Index);
    }
  }
  findLinks();
}

void BackendModel::findLinks() {
  llvm::BitVector IsProduct(Original.size()), FeedsSum(Original.size());
  for (auto [Index, From] : llvm::enumerate(Model.Origins))
    IsProduct[Index] =
        isProduct(From.Op) || hasRole(Index, FusionRole::Product) ||
        (hasRole(Index, FusionRole::Move) &&
         llvm::any_of(Inputs[Index],
                      [&](unsigned Input) { return IsProduct[Input]; }));
  for (unsigned Index : llvm::reverse(llvm::seq<unsigned>(Original.size()))) {
    if (IsProduct[Index])
      llvm::copy_if(Users[Index], std::back_inserter(Links[Index]),
                    [&](unsigned User) { return FeedsSum[User]; });
    FeedsSum[Index] =
        hasRole(Index, FusionRole::Sum) ||
        (hasRole(Index, FusionRole::Move) && !Links[Index].empty());
  }
}

bool BackendModel::takesProduct(unsigned Op) const {
  return hasRole(Op, FusionRole::Sum) &&
         llvm::any_of(Inputs[Op], [&](unsigned Input) {
           return llvm::is_contained(Links[Input], Op);
         });
}

void BackendModel::advance(Place &At, unsigned Index) const {
  Operation *Op = Model.Origins[Index].Op;
  At.Branches +=
      Op->getNumRegions() || Op->hasAttr("callee") ||
      isOneOf(Op, {"cf.assert", "vector.maskedload", "vector.maskedstore",
                   "llvm.intr.masked.load", "llvm.intr.masked.store"});
  // Such a transfer becomes a loop, or has a mask.
  At.Branches += getName(Op).starts_with("vector.transfer") && !getAccess(Op);
  // These may become calls of libdevice.
  At.Branches += (getDialect(Op) == "math" &&
                  !isOneOf(Op, {"math.absf", "math.copysign", "math.fma"})) ||
                 isOneOf(Op, {"arith.remf"});
}

BackendModel::Places BackendModel::place(ArrayRef<DrainStep> Steps,
                                         const DrainPlan &Plan) const {
  Places Moved;
  Place At = Original[Plan.Before.front().First];
  // No op outside the plan is known to be in a block that the plan begins.
  auto BeginBlock = [&] { At = {nullptr, At.Branches + 1}; };
  unsigned Arm = 0;
  for (const DrainStep &Step : Steps) {
    if (std::exchange(Arm, Step.Arm) != Step.Arm)
      BeginBlock();
    if (Step.What != DrainStep::Kind::Ops)
      continue;
    Moved[Step.First] = At;
    advance(At, Step.First);
    if (Model.Origins[Step.First].Op->getNumSuccessors())
      BeginBlock();
  }
  return Moved;
}

bool BackendModel::areTogether(unsigned A, unsigned B,
                               const Places &Moved) const {
  Place X = Moved.lookup_or(A, Original[A]),
        Y = Moved.lookup_or(B, Original[B]);
  return X.Parent == Y.Parent && X.Branches == Y.Branches;
}

/// Whether several slices may come to share what \p From hands to \p To. The
/// backend's choices depend on the number of a product's users.
bool BackendModel::isUniform(unsigned From, unsigned To) const {
  Operation *Op = Model.Origins[From].Op;
  auto IsSplat = [](Value V) {
    Operation *Source = V.getDefiningOp();
    while (isOneOf(Source, {"vector.shape_cast", "vector.transpose"}))
      Source = Source->getOperand(0).getDefiningOp();
    return Source &&
           (Source->hasTrait<OpTrait::ConstantLike>() ||
            isOneOf(Source, {"vector.broadcast", "llvm.shufflevector"}));
  };
  return Model.Origins[To].How == Slicing::Kind::Sliced &&
         (Model.Origins[From].How != Slicing::Kind::Sliced ||
          (isProduct(Op) && llvm::all_of(Op->getOperands(), IsSplat)));
}

bool BackendModel::keepsLinks(const DrainPlan &Plan) const {
  Places Moved = place(Plan.After, Plan);
  // Whether a pair that is apart comes together cannot be foreseen.
  auto Keeps = [&](unsigned From, unsigned To) {
    return areTogether(From, To, Places()) && areTogether(From, To, Moved) &&
           !isUniform(From, To);
  };
  for (unsigned Op : llvm::seq_inclusive(Plan.Before.front().First,
                                         Plan.Before.back().Last)) {
    for (unsigned To : Links[Op])
      if (!Keeps(Op, To))
        return false;
    for (unsigned Input : Inputs[Op])
      if (llvm::is_contained(Links[Input], Op) && !Keeps(Input, Op))
        return false;
  }
  return true;
}

/// Delays each product that stood with its sums until just before its first
/// use. Core has already placed those that ptxas fuses.
void BackendModel::sinkProducts(DrainPlan &Plan) const {
  std::vector<DrainStep> Order;
  // From an op to its place in the plan.
  DenseMap<unsigned, unsigned> Delayed;
  auto Release = [&](SmallVector<unsigned> Wanted) {
    SmallVector<unsigned> Steps;
    while (!Wanted.empty())
      if (auto It = Delayed.find(Wanted.pop_back_val()); It != Delayed.end()) {
        llvm::append_range(Wanted, Inputs[It->first]);
        Steps.push_back(It->second);
        Delayed.erase(It);
      }
    llvm::sort(Steps);
    for (unsigned Index : Steps)
      Order.push_back(Plan.After[Index]);
  };

  for (auto [Index, Step] : llvm::enumerate(Plan.After)) {
    unsigned Op = Step.First;
    if (Step.What == DrainStep::Kind::Ops && !Links[Op].empty() &&
        Model.Drain.Ops[Op].Effects == Effect::None &&
        !hasRole(Op, FusionRole::Product) &&
        llvm::all_of(Links[Op], [&](unsigned To) {
          return areTogether(Op, To, Places());
        })) {
      Delayed[Op] = Index;
      continue;
    }
    if (Step.What == DrainStep::Kind::Ops ||
        Step.What == DrainStep::Kind::Chunk)
      for (unsigned Inner : llvm::seq_inclusive(Op, std::max(Op, Step.Last)))
        Release(llvm::to_vector_of<unsigned>(Inputs[Inner]));
    Order.push_back(Step);
  }
  Release(llvm::to_vector_of<unsigned>(Delayed.keys()));
  Plan.After = std::move(Order);
}

bool BackendModel::keepContractions(DrainPlan &Plan) const {
  if (keepsLinks(Plan))
    return true;
  // The pieces of an arm have been checked as they are.
  if (llvm::any_of(Plan.After, [](const DrainStep &Step) { return Step.Arm; }))
    return false;
  sinkProducts(Plan);
  return keepsLinks(Plan);
}

llvm::DenseSet<unsigned>
BackendModel::findHeldValues(const DrainPlan &Plan) const {
  Places Moved = place(Plan.After, Plan);
  DenseMap<unsigned, unsigned> Rounds;
  // What comes from a load, and whether any arithmetic has touched it since.
  DenseMap<unsigned, bool> Computed;
  SmallVector<unsigned> Pure;
  unsigned Round = 0;
  for (const DrainStep &Step : Plan.After) {
    Round += Step.What == DrainStep::Kind::Fence;
    if (Step.What == DrainStep::Kind::Fence ||
        Step.What == DrainStep::Kind::Wait)
      continue;
    const DrainOp &Op = Model.Drain.Ops[Step.First];
    Round += hasAny(Op.Effects, Effect::TensorRead);
    Rounds[Step.First] = Round;
    if (hasAny(Op.Effects, Effect::TensorRead))
      Computed[Step.First] = false;
    if (Op.Effects != Effect::None || Step.Join != DrainStep::NoBlock)
      continue;
    Pure.push_back(Step.First);
    for (unsigned Input : Inputs[Step.First])
      if (auto It = Computed.find(Input); It != Computed.end()) {
        bool Touched = It->second || !Op.IsCopy;
        Computed[Step.First] |= Touched;
      }
  }

  // An op can sink only once its users in the block have.
  llvm::DenseSet<unsigned> MaySink, Held;
  for (unsigned Op : llvm::reverse(Pure)) {
    bool Stays = Users[Op].empty(), Later = false;
    for (unsigned User : Users[Op]) {
      Later |= Rounds.lookup_or(User, ~0U) > Rounds.at(Op);
      Stays |= areTogether(Op, User, Moved) && !MaySink.contains(User);
    }
    // Another use of a product could change what the backend fuses.
    if (!Stays)
      (Later && Computed.lookup(Op) && Links[Op].empty() ? Held : MaySink)
          .insert(Op);
  }
  return Held;
}
