//===- DrainPass.cpp - The pass tilefit-drain -----------------------------===//
//
// Core decides everything about a drain. This pass describes the function
// (FunctionModel), sees to it that LLVM will keep the results and the order of
// each plan (Backend), and carries the plans out (Splitter, Arms).
//
//===----------------------------------------------------------------------===//

#include "Dialects.h"
#include "Drain/Arms.h"
#include "Drain/Drain.h"
#include "Drain/Splitter.h"
#include "Localize/ValueBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "tilefit/MLIR/Passes.h"

namespace tilefit {
#define GEN_PASS_DEF_TILEFITDRAIN
#include "tilefit/MLIR/Passes.h.inc"
} // namespace tilefit

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

namespace {

/// Answers DrainFunction::AreDisjoint.
class Disjointness {
public:
  Disjointness(Operation *Function, const FunctionModel &Model, Layout &Types)
      : Model(Model), Types(Types), Values(Function, Graph, Types, Symbols),
        Bytes(Graph, getThreadShape(Function)) {}

  bool areDisjoint(unsigned OpA, unsigned OpB) {
    return Bytes.areDisjoint(getRange(OpA), getRange(OpB));
  }

private:
  MemoryRange getRange(unsigned Index);

  const FunctionModel &Model;
  Layout &Types;
  SymbolTableCollection Symbols;
  ValueGraph Graph;
  ValueBuilder Values;
  Footprints Bytes;
  DenseMap<unsigned, MemoryRange> Known;
};

} // namespace

MemoryRange Disjointness::getRange(unsigned Index) {
  auto [It, IsNew] = Known.try_emplace(Index);
  const auto &[Op, How, Slice] = Model.Origins[Index];
  std::optional<Access> A = IsNew && Op ? getRowAccess(Op) : std::nullopt;
  if (!A)
    return It->second;
  Type T = A->Data.getType();
  uint64_t Size = Types.getSize(T);
  std::optional<int64_t> Offset = 0;
  if (How == Slicing::Kind::Sliced) {
    // The size of a vector as a whole may include padding.
    unsigned Width = getNumLanes(T) / Model.Slices.getNumSlices(Op);
    Size = Types.getSize(getElementTypeOrSelf(T)) * Width;
    Offset = getLaneOffset(Op, *A, Slice * Width);
  } else if (!getAccess(Op)) {
    Offset.reset();
  }
  if (Offset && llvm::isUInt<32>(Size))
    It->second = {Values.getAddress(Op, *A), *Offset, unsigned(Size),
                  Model.Drain.Ops[Index].Space};
  return It->second;
}

/// The variables of \p Model that a branch can have as results.
static llvm::BitVector findCarriable(Operation *Function,
                                     const FunctionModel &Model) {
  // `affine` ops are particular about where an index comes from, and asm and
  // intrinsics may need a constant.
  bool HasAffine = false;
  forEachOp(Function,
            [&](Operation *Op) { HasAffine |= getDialect(Op) == "affine"; });
  auto MayNeedConstant = [](Operation *User) {
    return getInlineAsm(User) || !getIntrinsicName(User).empty();
  };
  llvm::BitVector Carriable = Model.HasPlaceholder;
  for (auto [Op, From] : llvm::zip(Model.Drain.Ops, Model.Origins))
    if (Op.Place == DrainOp::Role::Body &&
        ((HasAffine &&
          llvm::any_of(From.Op->getResultTypes(), llvm::IsaPred<IndexType>)) ||
         (From.Op->hasTrait<OpTrait::ConstantLike>() &&
          llvm::any_of(From.Op->getUsers(), MayNeedConstant))))
      for (unsigned Var : Op.Defs)
        Carriable.reset(Var);
  return Carriable;
}

static void runRound(Operation *Function, const DrainOptions &Options,
                     const Variant *Chosen, unsigned Round = 0) {
  Layout Types(Function);
  FunctionModel Model(Function, Types);
  Disjointness Proofs(Function, Model, Types);
  Model.Drain.AreDisjoint = [&](unsigned A, unsigned B) {
    return Proofs.areDisjoint(A, B);
  };
  BackendModel Backend(Model);
  llvm::BitVector Carriable = findCarriable(Function, Model);
  BranchPlans All = planAcrossBranches(
      Model.Drain, Options,
      {.CanRepeat = [&](const OpenBranch &B) { return canRepeat(Model, B); },
       .TakesProduct = [&](unsigned Op) { return Backend.takesProduct(Op); },
       .IsLaterSlice = [&](unsigned Op) { return Model.Origins[Op].Slice; },
       .CanCarry = [&](unsigned Var) { return Carriable[Var]; }});
  std::vector<DrainPlan> &Plans = All.Plans;
  for (DrainPlan &Plan : Plans) {
    if (!Plan.After.empty() && !Backend.keepContractions(Plan)) {
      Plan.After.clear();
      Plan.Report = {Finding::Kind::Refused, "drain-would-round",
                     "drain would spill, but a new order may change which "
                     "products are fused into their sums",
                     "write those sums with an explicit fma"};
    }
    if (Chosen)
      Chosen->review(Plan);
    if (Round == 0 || !Plan.After.empty())
      emitFinding(Model.Origins[Plan.FirstLoad].Op, Plan.Report, Plan.Figures);
  }
  bool Again = needsAnotherRound(Plans, Options, Round);
  llvm::erase_if(Plans,
                 [](const DrainPlan &Plan) { return Plan.After.empty(); });
  if (!Plans.empty())
    applyPlans(Model, Backend, All);
  if (Again)
    runRound(Function, Options, Chosen, Round + 1);
}

void dialects::lowerDrains(Operation *Root, const DrainOptions &Options,
                           const Variants *Chosen) {
  SmallVector<Operation *> Functions;
  Root->walk([&](Operation *Op) {
    if (isFunction(Op) && !isForOtherTarget(Op) &&
        FunctionModel::isCandidate(Op))
      Functions.push_back(Op);
  });
  for (Operation *Function : Functions) {
    Variant Own =
        Chosen ? Chosen->lookup(getFunctionName(Function)) : Variant();
    runRound(Function, Chosen ? Own.adapt(Options) : Options,
             Chosen ? &Own : nullptr);
  }
}

namespace {

struct Drain : tilefit::impl::TileFitDrainBase<Drain> {
  using TileFitDrainBase::TileFitDrainBase;

  void getDependentDialects(DialectRegistry &Registry) const override {
    addCreatedDialects(Registry);
  }

  void runOnOperation() override {
    DrainOptions Options{
        .Budget = Budget, .ChunkWidth = Chunk, .Fence = !NoFence};
    if (llvm::Error Bad = Options.verify()) {
      emitError(getOperation()->getLoc(), "tilefit-drain: ")
          << llvm::toString(std::move(Bad));
      return signalPassFailure();
    }
    lowerDrains(getOperation(), Options);
  }
};

} // namespace
