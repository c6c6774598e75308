//===- DrainPass.cpp - The pass tilefit-drain -----------------------------===//
//
// Core decides everything about a drain. This pass describes the function
// (FunctionModel), and for the plans that come back it cuts up loads and wide
// vectors (Splitter), moves the pieces (Reorder) and gives them their branches
// (Arms). Two last steps see to it that the backend keeps both the results
// (Contractions) and the order (Pins).
//
//===----------------------------------------------------------------------===//

#include "Drain.h"
#include "Drain/Arms.h"
#include "Drain/Disjointness.h"
#include "Drain/Pins.h"
#include "Remarks.h"
#include "Target.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace tilefit;

static bool isCandidate(const Function &F) {
  // Triton's modules name no target, so their code has to show it.
  auto IsNVVM = [](const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call &&
           Call->getCalledFunction()->getName().starts_with("llvm.nvvm.");
  };
  const Triple &Target = F.getParent()->getTargetTriple();
  if (Target.empty() ? F.getCallingConv() != CallingConv::PTX_Kernel &&
                           none_of(instructions(F), IsNVVM)
                     : !Target.isNVPTX())
    return false;
  if (!hasNVPTXLayout(*F.getParent()))
    return false;
  // New convergent calls would need tokens of their own.
  return none_of(instructions(F),
                 [](const Instruction &I) { return I.getType()->isTokenTy(); });
}

/// Whether \p Plan moves code between blocks in a way that may change which of
/// two products the backend fuses into their sum.
static bool mayChangeRounding(const FunctionModel &Model, const DrainPlan &Plan,
                              const Contractions &Fused) {
  auto Branches = [](const DrainStep &Step) {
    return Step.Join != DrainStep::NoBlock;
  };
  auto IsAmbiguous = [&](const Value *V) {
    return Fused.isAmbiguous(*cast<Instruction>(V));
  };
  // A product's users are counted too, wherever they stand.
  auto Matters = [&](const Value *V) {
    const auto *I = dyn_cast<Instruction>(V);
    return I && Fused.feedsSum(I) && any_of(I->users(), IsAmbiguous);
  };
  return any_of(Plan.Before, Branches) &&
         any_of(Plan.Before, [&](const DrainStep &Step) {
           const Instruction *I = Model.Origins[Step.First].Inst;
           return Matters(I) || any_of(I->operand_values(), Matters);
         });
}

/// Whether wide vectors are computed in an arm that the backend might hoist out
/// of its branch, next to a product. Cutting them up would sway that choice.
static bool hasWideArm(const FunctionModel &Model) {
  for (auto [BB, Block] : zip(Model.Blocks, Model.Drain.Blocks)) {
    if (!BB->getSinglePredecessor() || !BB->getSingleSuccessor())
      continue;
    auto Ops = seq(Block.Begin, Block.End);
    auto IsPure = [&](unsigned Op) {
      return !Model.Origins[Op].Inst->mayHaveSideEffects();
    };
    auto IsWide = [&](unsigned Op) {
      return is_contained({Slicing::Kind::Sliced, Slicing::Kind::Wiring},
                          Model.Origins[Op].How);
    };
    if (all_of(Ops, IsPure) && any_of(Ops, IsWide))
      return true;
  }
  return false;
}

/// Whether \p B is a plain branch whose join cannot tell which way it went.
static bool canRepeat(const FunctionModel &Model, const OpenBranch &B) {
  BasicBlock *Head = Model.Blocks[B.Head], *Last = Model.Blocks[B.Last];
  return isa<BranchInst>(Head->getTerminator()) &&
         all_of(Model.Blocks[B.Join]->phis(), [&](const PHINode &Phi) {
           return Phi.getIncomingValueForBlock(Head) ==
                  Phi.getIncomingValueForBlock(Last);
         });
}

static void apply(Function &F, const FunctionModel &Model,
                  const BranchPlans &All, EffectReader &Effects) {
  StepCode Code = splitForPlans(Model, All.Plans, Effects);
  Contractions Fused(F);
  ArmWriter Arms(Model, All);
  SmallVector<std::vector<Placed>> Orders;
  for (const DrainPlan &Plan : All.Plans) {
    Arms.open(Plan, Code);
    SmallVector<Instruction *> Starts;
    Orders.push_back(reorder(Model, Code, Plan, Starts));
    Arms.close(Plan, Starts);
  }
  Fused.restore();
  Arms.addPhis();
  for (const std::vector<Placed> &Order : Orders)
    pinHeldValues(Order, Fused);
}

/// Returns whether \p F changed.
static bool runRound(Function &F, const DrainOptions &Options,
                     const Variant *Chosen, unsigned Round = 0) {
  EffectReader Effects;
  FunctionModel Model(F, Effects);
  Disjointness Proofs(F, Model, Effects);
  Model.Drain.AreDisjoint = [&](unsigned A, unsigned B) {
    return Proofs.areDisjoint(A, B);
  };

  // Few functions have a drain, and fewer still have to be planned twice.
  std::optional<Contractions> Found;
  auto GetContractions = [&]() -> const Contractions & {
    return Found ? *Found : Found.emplace(F);
  };
  BranchQueries Ask{
      .CanRepeat = [&](const OpenBranch &B) { return canRepeat(Model, B); },
      .TakesProduct =
          [&](unsigned Op) {
            return GetContractions().takesProduct(*Model.Origins[Op].Inst);
          },
      .IsLaterSlice = [&](unsigned Op) { return Model.Origins[Op].Slice; }};
  BranchPlans All = planAcrossBranches(Model.Drain, Options, Ask);
  std::vector<DrainPlan> &Plans = All.Plans;
  if (Plans.empty())
    return false;

  const Contractions &Fused = GetContractions();
  bool Restricted = false;
  for (auto [Op, Origin] : zip(Model.Drain.Ops, Model.Origins))
    if (Fused.mustStay(*Origin.Inst)) {
      Op.Effects |= Effect::Boundary;
      Restricted = true;
    }
  if (Restricted)
    All = planAcrossBranches(Model.Drain, Options, Ask);
  bool Unsafe = Restricted && hasWideArm(Model);

  for (DrainPlan &Plan : Plans) {
    const Instruction &Site = *Model.Origins[Plan.FirstLoad].Inst;
    bool Blocked = Plan.Report.Outcome == Finding::Kind::Refused &&
                   Fused.mustStay(*Site.getParent()->getTerminator());
    if (Blocked || (Unsafe && !Plan.After.empty()) ||
        mayChangeRounding(Model, Plan, Fused)) {
      Plan.After.clear();
      Plan.Report = {Finding::Kind::Refused, "drain-would-round",
                     "drain would spill, but moving it across its branches may "
                     "change which products are fused into their sums",
                     "write those sums with an explicit fma"};
    }
    if (Chosen)
      Chosen->review(Plan);
    if (Round == 0 || !Plan.After.empty())
      emitRemark(Site, Plan.Report, Plan.Figures);
  }
  bool Again = needsAnotherRound(Plans, Options, Round);
  erase_if(Plans, [](const DrainPlan &Plan) { return Plan.After.empty(); });
  if (Plans.empty())
    return false;
  apply(F, Model, All, Effects);
  if (Again)
    runRound(F, Options, Chosen, Round + 1);
  return true;
}

bool tilefit::lowerDrains(Function &F, const DrainOptions &Options,
                          const Variant *Chosen) {
  return isCandidate(F) &&
         runRound(F, Chosen ? Chosen->adapt(Options) : Options, Chosen);
}

PreservedAnalyses DrainPass::run(Function &F, FunctionAnalysisManager &) {
  return lowerDrains(F, Options) ? PreservedAnalyses::none()
                                 : PreservedAnalyses::all();
}

Expected<bool> tilefit::parseDrainOption(StringRef Parameter,
                                         DrainOptions &Options) {
  auto [Name, Text] = Parameter.split('=');
  unsigned Value = 0;
  bool IsNumber = !Text.getAsInteger(10, Value);
  if (Name == "budget") {
    if (!IsNumber || !Value || Value > MaxRegistersPerThread)
      return createStringError("budget must be a number of registers from 1 "
                               "to 255, not '" +
                               Text + "'");
    Options.Budget = Value;
  } else if (Name == "chunk") {
    if (!IsNumber || !Value ||
        errorToBool(DrainOptions{.ChunkWidth = Value}.verify()))
      return createStringError("chunk must be 8, 16, 32, 64 or 128, not '" +
                               Text + "'");
    Options.ChunkWidth = Value;
  } else if (Parameter == "no-fence") {
    Options.Fence = false;
  } else {
    return false;
  }
  return true;
}
