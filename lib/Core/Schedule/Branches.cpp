//===- Branches.cpp - Arms in a function that is in SSA form --------------===//

#include "Branches.h"
#include "Chains.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace tilefit;

/// An arm that takes in fewer registers may as well move as a whole.
static constexpr unsigned MinInputs = 32;
/// Each piece of an arm repeats the branches of all the arms around it.
static constexpr unsigned MaxDepth = 64;
/// Keeps the search linear.
static constexpr unsigned MaxBlocks = 2048;

static constexpr Effect Accesses = Effect::Read | Effect::Write;

static ArrayRef<DrainOp> getOps(const DrainFunction &F, unsigned FirstBlock,
                                unsigned LastBlock) {
  return ArrayRef(F.Ops)
      .take_front(F.Blocks[LastBlock].End)
      .drop_front(F.Blocks[FirstBlock].Begin);
}

static bool hasPhis(const DrainFunction &F, unsigned Block) {
  const DrainOp &First = F.Ops[F.Blocks[Block].Begin];
  return First.Place == DrainOp::Role::Entry && !First.Defs.empty();
}

/// Arithmetic, a plain access, or a division of integers that may be undefined.
static bool isPlain(const DrainOp &Op) {
  return !hasAny(Op.Effects, ~Accesses) ||
         (Op.Effects == Effect::Sequenced && Op.Predicated && Op.IsUniform);
}

/// The form alone: one way in, one way out, no loop, and only \p Plain blocks.
static std::optional<OpenBranch> match(const DrainFunction &F,
                                       ArrayRef<CFGBlock> Blocks,
                                       const BitVector &Plain, unsigned Head) {
  ArrayRef<unsigned> Ways = F.Blocks[Head].Succs;
  if (Ways.size() != 2 || !is_contained(Ways, Head + 1) ||
      F.Ops[F.Blocks[Head].End - 1].Effects != Effect::None ||
      hasPhis(F, Head + 1))
    return std::nullopt;
  unsigned Join = Ways[Ways[0] == Head + 1], Reach = Head + 1;
  for (unsigned At = Head + 1; At <= Reach && At - Head <= MaxBlocks; ++At) {
    auto IsInside = [&](unsigned Pred) { return Head <= Pred && Pred < At; };
    if (At == Join || !Plain[At] || !all_of(Blocks[At].Preds, IsInside))
      break;
    for (unsigned To : F.Blocks[At].Succs) {
      if (To != Join && To <= At)
        return std::nullopt;
      Reach = To == Join ? Reach : std::max(Reach, To);
    }
    if (Reach == At && F.Blocks[At].Succs.size() == 1 &&
        F.Blocks[At].Succs[0] == Join)
      return OpenBranch{Head, At, Join};
  }
  return std::nullopt;
}

static bool isWide(const DrainFunction &F, const OpenBranch &B) {
  DenseSet<unsigned> Seen;
  uint64_t Bits = 0;
  for (const DrainOp &Op : getOps(F, B.Head + 1, B.Last)) {
    for (unsigned Var : Op.Uses)
      Bits += Seen.insert(Var).second ? F.VariableBits[Var] : 0;
    if (Bits >= uint64_t(MinInputs) * RegisterBits)
      return true;
    Seen.insert_range(Op.Defs);
  }
  return false;
}

static std::vector<OpenBranch> findBranches(const DrainFunction &F,
                                            const BranchQueries &Ask) {
  std::vector<CFGBlock> Blocks = drain::getCFG(F);
  BitVector Plain(Blocks.size());
  for (unsigned At : seq<unsigned>(Blocks.size()))
    Plain[At] =
        !F.Blocks[At].Succs.empty() && all_of(getOps(F, At, At), isPlain);

  std::vector<OpenBranch> Found, Around;
  for (unsigned Head : seq<unsigned>(Blocks.size())) {
    while (!Around.empty() && Around.back().Last < Head)
      Around.pop_back();
    std::optional<OpenBranch> B = match(F, Blocks, Plain, Head);
    if (!B || Around.size() == MaxDepth)
      continue;
    // One that leaves the arm around it cannot move as a whole. The phis of any
    // other would be steps of no arm that read the values of one.
    bool Leaves = !Around.empty() && Around.back().Join == B->Join;
    if ((Leaves ||
         (isWide(F, *B) && (Around.empty() || !hasPhis(F, B->Join)))) &&
        Ask.CanRepeat(*B))
      Around.push_back(Found.emplace_back(*B));
  }
  return Found;
}

static void open(DrainFunction &F, const OpenBranch &B) {
  DrainBlock &Head = F.Blocks[B.Head];
  // A constant or a kernel's parameter has no variable.
  if (Head.Conditions.empty()) {
    Head.Conditions.push_back(F.VariableBits.size());
    F.VariableBits.push_back(0);
  }
  DrainOp &Branch = F.Ops[Head.End - 1];
  F.Arms.push_back({std::exchange(Branch.Arm, 0), Head.Conditions.front()});
  Branch.Predicated = false;
  Head.Conditions.clear();
  Head.Succs = {B.Head + 1};

  // The jumps into the arm and out of it are no part of any arm.
  unsigned Begin = Head.End, End = F.Blocks[B.Last].End - 1;
  for (DrainOp &Op : MutableArrayRef(F.Ops).slice(Begin, End - Begin)) {
    Op.Arm = F.Arms.size() - 1;
    Op.IsUniform = false;
  }
  for (unsigned Op : {Begin, End, F.Blocks[B.Join].Begin})
    if (Op == End || F.Ops[Op].Place == DrainOp::Role::Entry)
      F.Ops[Op].Arm = 0;
}

static unsigned getOutermost(ArrayRef<DrainArm> Arms, unsigned Arm) {
  while (Arms[Arm].Parent)
    Arm = Arms[Arm].Parent;
  return Arm;
}

BitVector tilefit::findWholeArms(const DrainFunction &F,
                                 ArrayRef<DrainPlan> Plans) {
  std::vector<unsigned> Sizes(F.Arms.size());
  for (const DrainOp &Op : F.Ops)
    ++Sizes[getOutermost(F.Arms, Op.Arm)];
  BitVector Whole(Sizes.size());
  for (const DrainPlan &Plan : Plans) {
    SmallDenseMap<unsigned, unsigned> Counts;
    for (const DrainStep &Step : Plan.Before)
      if (Step.Arm && !Step.Fixed &&
          all_of(seq_inclusive(Step.First, Step.Last),
                 [&](unsigned Op) { return F.Ops[Op].Arm == Step.Arm; }))
        Counts[getOutermost(F.Arms, Step.Arm)] += Step.Last - Step.First + 1;
    for (auto [Arm, Count] : Counts)
      if (Count == Sizes[Arm])
        Whole.set(Arm);
  }
  for (unsigned Arm : seq<unsigned>(Whole.size()))
    Whole[Arm] = Whole[getOutermost(F.Arms, Arm)];
  return Whole;
}

std::vector<ArmPiece> BranchPlans::findPieces(const DrainPlan &Plan) const {
  std::vector<ArmPiece> Pieces, Around;
  for (unsigned At : seq_inclusive<unsigned>(0, Plan.After.size())) {
    SmallVector<unsigned> Path;
    for (unsigned Arm = At == Plan.After.size() ? 0 : Plan.After[At].Arm; Arm;
         Arm = Arms[Arm].Parent)
      Path.insert(Path.begin(), Arm);
    for (; !Around.empty() && !is_contained(Path, Around.back().Arm);
         Around.pop_back())
      Pieces.push_back({Around.back().Arm, Around.back().Begin, At});
    for (unsigned Arm : drop_begin(Path, Around.size()))
      Around.push_back({Arm, At});
  }
  return Pieces;
}

/// The ops that take a product, or what comes of one that does.
static BitVector findFusedOps(const DrainFunction &F,
                              const BranchQueries &Ask) {
  BitVector Ops(F.Ops.size()), Variables(F.VariableBits.size());
  for (auto [Index, Op] : enumerate(F.Ops)) {
    Ops[Index] = any_of(Op.Uses, [&](unsigned V) { return Variables[V]; }) ||
                 Ask.TakesProduct(Index);
    for (unsigned Var : Op.Defs)
      Variables[Var] = Ops[Index];
  }
  return Ops;
}

/// Whether LLVM's SpeculativeExecution may hoist a product out of a branch
/// around \p Steps, and leave its sum behind. It gives up on a block once it
/// would leave six instructions, the jump included, or hoist eight.
static bool mayLoseProduct(const DrainFunction &F, const BitVector &Fused,
                           ArrayRef<DrainStep> Steps, unsigned Arm,
                           function_ref<bool(unsigned)> IsIgnored) {
  constexpr unsigned MostLeft = 5, MostHoisted = 7;
  unsigned Left = 1, Others = 0;
  bool Fuses = false;
  // What comes of a load stays with it. Only ops that hardly ever fold count.
  DenseSet<unsigned> Staying;
  for (const DrainStep &Step : Steps) {
    if (Step.Arm != Arm || Step.Join != DrainStep::NoBlock)
      continue;
    Fuses |= Fused[Step.First];
    const DrainOp &Op = F.Ops[Step.First];
    bool IsAccess = hasAny(Op.Effects, Accesses);
    bool IsSum = hasAny(Op.Fusion, FusionRole::Sum);
    bool Stays = IsAccess || any_of(Op.Uses, [&](unsigned Var) {
                   return Staying.contains(Var);
                 });
    if (Stays)
      Staying.insert_range(Op.Defs);
    if (!IsIgnored(Step.First) && (IsAccess || IsSum || Op.Narrows))
      ++(Stays ? Left : Others);
  }
  return Fuses && Left <= MostLeft && Left + Others <= MostLeft + MostHoisted;
}

/// Whether the pieces of \p Plan read no variable of another piece that the
/// adapter cannot carry there.
static bool canCarryAll(const DrainFunction &F, const DrainPlan &Plan,
                        ArrayRef<ArmPiece> Pieces, const BranchQueries &Ask) {
  // For each variable that cannot be carried, the step at which it is lost.
  DenseMap<unsigned, unsigned> Ends;
  auto GetOps = [&](const DrainStep &Step) {
    return ArrayRef(F.Ops).slice(Step.First,
                                 Step.Arm ? Step.Last + 1 - Step.First : 0);
  };
  for (const ArmPiece &P : Pieces)
    for (unsigned At : seq(P.Begin, P.End))
      for (const DrainOp &Op : GetOps(Plan.After[At]))
        for (unsigned Var : Op.Defs)
          if (!Ask.CanCarry(Var))
            Ends.try_emplace(Var, P.End);
  for (auto [At, Step] : enumerate(Plan.After))
    for (const DrainOp &Op : GetOps(Step))
      for (unsigned Var : Op.Uses)
        if (Ends.lookup_or(Var, ~0U) <= At)
          return false;
  return true;
}

/// The branches whose arms \p Result is valid for. \p Rounding gets the site of
/// each plan that would not keep its results.
static std::vector<OpenBranch> findRewritten(const DrainFunction &F,
                                             const BranchPlans &Result,
                                             const BranchQueries &Ask,
                                             DenseSet<unsigned> &Rounding) {
  BitVector Fused;
  DenseSet<unsigned> Moving;
  for (const DrainPlan &Plan : Result.Plans) {
    std::vector<ArmPiece> Pieces = Result.findPieces(Plan);
    if (Pieces.empty() || (Ask.CanCarry && !canCarryAll(F, Plan, Pieces, Ask)))
      continue;
    if (Fused.empty())
      Fused = findFusedOps(F, Ask);
    auto MayRound = [&](const ArmPiece &P) {
      return mayLoseProduct(F, Fused, Plan.Before, P.Arm, Ask.IsLaterSlice) ||
             mayLoseProduct(
                 F, Fused, ArrayRef(Plan.After).slice(P.Begin, P.End - P.Begin),
                 P.Arm, [](unsigned) { return false; });
    };
    if (any_of(Pieces, MayRound))
      Rounding.insert(Plan.FirstLoad);
    else
      for (const DrainStep &Step : Plan.Before)
        Moving.insert(Step.First);
  }

  BitVector Whole = findWholeArms(F, Result.Plans);
  for (auto [Index, B] : enumerate(Result.Branches))
    if (!Moving.contains(F.Blocks[B.Head].End - 1))
      Whole.reset(getOutermost(F.Arms, Index + 1));
  std::vector<OpenBranch> Rewritten;
  for (auto [Index, B] : enumerate(Result.Branches))
    if (Whole[getOutermost(F.Arms, Index + 1)])
      Rewritten.push_back(B);
  return Rewritten;
}

/// The first op with an effect that follows \p B, if it is sure to be reached.
static const DrainOp *findNextEffect(const DrainFunction &F,
                                     const OpenBranch &B) {
  for (unsigned At = B.Join;; ++At) {
    for (const DrainOp &Op : getOps(F, At, At))
      if (Op.Effects != Effect::None)
        return &Op;
    if (!equal(F.Blocks[At].Succs, ArrayRef(At + 1)))
      return nullptr;
  }
}

/// An arm that a fence follows is a piece from an earlier run. Its own loads
/// must not be taken for a new drain, so its ops count as fences.
static DrainFunction withPiecesFenced(DrainFunction F,
                                      ArrayRef<OpenBranch> Branches) {
  for (const OpenBranch &B : Branches)
    if (const DrainOp *Next = findNextEffect(F, B); Next && Next->IsFence)
      for (unsigned Op : seq(F.Blocks[B.Head].End, F.Blocks[B.Last].End))
        F.Ops[Op].IsFence = true;
  return F;
}

/// Whether \p Plan leaves its drain over the budget.
static bool leavesExcess(const DrainPlan &Plan) {
  auto Get = [&](StringRef Name) {
    auto It =
        find_if(Plan.Figures, [&](const Figure &F) { return F.Name == Name; });
    return It == Plan.Figures.end() ? 0 : It->Value;
  };
  return Plan.Report.Outcome == Finding::Kind::Refused ||
         Get("NewLive") > Get("Budget");
}

BranchPlans tilefit::planAcrossBranches(const DrainFunction &F,
                                        const DrainOptions &Options,
                                        const BranchQueries &Ask) {
  std::vector<OpenBranch> All = findBranches(F, Ask);
  if (All.empty())
    return {planDrains(F, Options)};
  // Where results can be held for the branch, memory is released no later, and
  // no branch is copied.
  BranchPlans Closed{planDrains(withPiecesFenced(F, All), Options)};
  if (!Closed.Plans.empty() && none_of(Closed.Plans, leavesExcess))
    return Closed;

  // A plan is valid only if each open branch that it touches is written anew.
  // Those that are not are closed, and after the second try all of them are.
  constexpr int MaxTries = 2;
  std::vector<OpenBranch> Branches = All;
  DenseSet<unsigned> Rounding;
  BranchPlans Result = std::move(Closed);
  for (int Try = 0; Try != MaxTries && !Branches.empty(); ++Try) {
    DrainFunction Opened = withPiecesFenced(F, All);
    for (const OpenBranch &B : Branches)
      open(Opened, B);
    BranchPlans Tried{planDrains(Opened, Options), Opened.Arms, Branches};
    Branches = findRewritten(Opened, Tried, Ask, Rounding);
    if (Branches.size() == Tried.Branches.size()) {
      Result = std::move(Tried);
      break;
    }
  }

  for (DrainPlan &Plan : Result.Plans)
    if (Plan.Report.Outcome == Finding::Kind::Refused &&
        Rounding.contains(Plan.FirstLoad))
      Plan.Report = {Finding::Kind::Refused, "drain-would-round",
                     "drain would spill, but cutting up its branch may change "
                     "which products are fused into their sums",
                     "write those sums with an explicit fma"};
  return Result;
}
