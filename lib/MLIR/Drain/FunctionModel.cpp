//===- FunctionModel.cpp - An MLIR function for the planner ---------------===//

#include "Drain/FunctionModel.h"
#include "Dialects.h"
#include "Drain/FusionRoles.h"
#include "Drain/OpEffects.h"
#include "LLVM/AddressSpaces.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/ADT/PostOrderIterator.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

/// Whether the regions of \p Op are described. One thread runs them, in order.
static bool isStructured(Operation *Op) {
  return isOneOf(Op, {"affine.for", "affine.if", "scf.execute_region",
                      "scf.for", "scf.if", "scf.index_switch", "scf.while"});
}

static SmallVector<Block *> getReachableBlocks(Region &R) {
  if (R.empty())
    return {};
  return llvm::to_vector_of<Block *>(
      llvm::ReversePostOrderTraversal<Block *>(&R.front()));
}

bool FunctionModel::isCandidate(Operation *Function) {
  bool Loads = false, Regular = true;
  auto CheckRegions = [&](Operation *Op) {
    for (Region &R : Op->getRegions())
      Regular &= getReachableBlocks(R).size() == R.getBlocks().size();
  };
  CheckRegions(Function);
  forEachOp(Function, [&](Operation *Op) {
    Loads |= getName(Op) == "nvvm.tcgen05.ld";
    Regular &= llvm::none_of(Op->getOpOperands(), isOverwritten);
    CheckRegions(Op);
  });
  return Loads && Regular;
}

void FunctionModel::forEachOperand(Operation *Op,
                                   function_ref<void(OpOperand &)> Visit) {
  auto VisitOwn = [&](Operation *Inner) {
    llvm::for_each(Inner->getOpOperands(), Visit);
  };
  if (isStructured(Op))
    VisitOwn(Op);
  else
    Op->walk(VisitOwn);
}

FunctionModel::FunctionModel(Operation *Function, Layout &Types)
    : Function(Function), Types(Types) {
  Drain.Bounds = getLaunchBounds(Function);
  Drain.IsKernel = isKernel(Function);

  // Blocks that are yet to be described, and ops after which one goes on.
  SmallVector<llvm::PointerUnion<Block *, Operation *>> Worklist;
  auto AddRegions = [&](Operation *Op) {
    for (Region &R : llvm::reverse(Op->getRegions()))
      llvm::append_range(Worklist, llvm::reverse(getReachableBlocks(R)));
  };
  AddRegions(Function);
  while (!Worklist.empty()) {
    auto Next = Worklist.pop_back_val();
    Operation *Op = nullptr;
    if (auto *Start = dyn_cast<Block *>(Next)) {
      // ptxas reads a kernel's parameters from constant memory when it needs
      // them.
      bool IsFree = Drain.Blocks.empty() && Drain.IsKernel;
      addBlock(Start,
               IsFree ? ValueRange() : ValueRange(Start->getArguments()));
      // Once the function is inlined, an argument may be a product.
      if (Drain.Blocks.size() == 1 && !IsFree)
        Drain.Ops.back().Fusion = FusionRole::Product;
      if (IsFree && getName(Function) == "gpu.launch")
        addThreadIds(Start->getArguments().slice(3, 3));
      Op = &Start->front();
    } else {
      auto *Previous = cast<Operation *>(Next);
      addBlock(Previous, Previous->getResults());
      Op = Previous->getNextNode();
    }
    for (; Op->getNextNode() && !isStructured(Op); Op = Op->getNextNode())
      addBodyOp(Op);
    addExit(Op);
    Blocks.push_back(Op->getBlock());
    if (isStructured(Op)) {
      Worklist.push_back(Op);
      AddRegions(Op);
    }
  }
  // In a block without successors, an assert would count as never passing.
  addBlock(Function, {});
  addOp({.Place = DrainOp::Role::Exit,
         .Effects = Effect::Order | Effect::Release},
        {});

  for (auto [From, To] : Edges)
    Drain.Blocks[From].Succs.push_back(BlockNumbers.at(To));
  for (DrainBlock &B : Drain.Blocks) {
    if (Operation *Exit = Origins[B.End - 1].Op)
      addControlFlow(Exit, B);
    llvm::sort(B.Succs);
    B.Succs.erase(llvm::unique(B.Succs), B.Succs.end());
  }
}

void FunctionModel::addBlock(const void *Key, ValueRange Defined) {
  BlockNumbers[Key] = Drain.Blocks.size();
  Drain.Blocks.push_back({.Begin = unsigned(Drain.Ops.size())});
  DrainOp Entry{.Place = DrainOp::Role::Entry, .IsUniform = true};
  for (Value V : Defined)
    addVariables(V, Slices.getWidth(V), Entry);
  addOp(std::move(Entry), {});
}

void FunctionModel::addThreadIds(ValueRange Ids) {
  DrainOp &Entry = Drain.Ops.back();
  Entry.IsUniform = false;
  for (Value Id : Ids) {
    addVariables(Id, 1, Entry);
    Drain.VariableBits.back() = 0;
  }
}

void FunctionModel::addPhiInputs(Value Phi, Value Input) {
  if (!Variables.contains(Phi) ||
      getNumLanes(Phi.getType()) != getNumLanes(Input.getType()))
    return;
  for (auto [Index, From] : llvm::enumerate(Slices.getLanes(Input)))
    if (std::optional<unsigned> Variable = Variables.lookup(From))
      Drain.PhiInputs.push_back(
          {*Variables.lookup({Phi, unsigned(Index)}), *Variable});
}

/// Says which operands of \p Op, which ends \p Block, go to which arguments and
/// results. The others choose the way.
void FunctionModel::addControlFlow(Operation *Op, DrainBlock &Block) {
  // Each structured op passes on its last operands, as many as it has results,
  // but for the two sides of an scf.while.
  Operation *Owner = isStructured(Op) ? Op : Op->getParentOp();
  auto Branch = dyn_cast<BranchOpInterface>(Op);
  SmallVector<ValueRange, 2> Targets;
  if (getName(Op) == "scf.condition")
    Targets = {Owner->getResults(), Owner->getRegion(1).getArguments()};
  else if (getName(Owner) == "scf.while" && !Branch)
    Targets = {Owner->getRegion(0).getArguments()};
  else if (isa<LoopLikeOpInterface>(Owner) && !Branch)
    Targets = {Owner->getResults(),
               Owner->getRegion(0).getArguments().drop_front()};
  else if (Owner != Op && Owner != Function && !Branch)
    Targets = {Owner->getResults()};
  size_t NumPassed = Targets.empty() ? 0 : Targets.front().size();
  for (ValueRange Phis : Targets)
    for (auto [Phi, Input] :
         llvm::zip(Phis, Op->getOperands().take_back(NumPassed)))
      addPhiInputs(Phi, Input);

  for (OpOperand &Use : Op->getOpOperands().drop_back(NumPassed)) {
    if (auto Arg =
            Branch ? Branch.getSuccessorBlockArgument(Use.getOperandNumber())
                   : std::nullopt)
      addPhiInputs(*Arg, Use.get());
    else
      for (Lane Used : Slices.getLanes(Use.get()))
        if (std::optional<unsigned> Variable = Variables.lookup(Used))
          Block.Conditions.push_back(*Variable);
  }
}

void FunctionModel::addOp(DrainOp Op, Origin From) {
  llvm::sort(Op.Uses);
  Op.Uses.erase(llvm::unique(Op.Uses), Op.Uses.end());
  Drain.Ops.push_back(std::move(Op));
  Origins.push_back(From);
  Drain.Blocks.back().End = Drain.Ops.size();
}

void FunctionModel::addExit(Operation *Op) {
  auto Link = [&](const void *To) {
    Edges.emplace_back(Drain.Blocks.size() - 1, To);
  };
  auto LinkRegions = [&](Operation *Parent) {
    for (Region &R : Parent->getRegions())
      if (!R.empty())
        Link(&R.front());
  };

  // A path that cannot be taken only makes the planner more careful. The one
  // around each op's regions keeps a drain from reaching into them.
  DrainOp Exit{.Place = DrainOp::Role::Exit};
  Operation *Parent = Op->getParentOp();
  if (isStructured(Op)) {
    Exit.Predicated = true;
    Link(Op);
    LinkRegions(Op);
  } else if (Op->getNumSuccessors()) {
    llvm::for_each(Op->getSuccessors(), Link);
    Exit.Predicated = Op->getNumSuccessors() > 1;
    if (!isOneOf(Op, {"cf.br", "cf.cond_br", "cf.switch", "llvm.br",
                      "llvm.cond_br", "llvm.switch"}))
      Exit.Effects = isa<BranchOpInterface>(Op) && !Op->getNumResults()
                         ? Effect::Boundary
                         : UnknownEffects;
  } else {
    Link(Parent);
    if (Parent == Function) {
      Exit.Effects = Effect::Order | Effect::Release | Effect::Boundary;
      // The function may yet be inlined.
      Exit.Fusion = FusionRole::Sum;
    } else if (isa<LoopLikeOpInterface>(Parent)) {
      LinkRegions(Parent);
    }
  }
  forEachOperand(
      Op, [&](OpOperand &Use) { addUses(Exit, Slices.getLanes(Use.get())); });
  addOp(std::move(Exit), {Op});
}

void FunctionModel::addVariables(Value V, unsigned LanesEach, DrainOp &Into) {
  Type T = V.getType();
  uint64_t Bits = 8 * Types.getSize(T);
  if (auto Vector = dyn_cast<VectorType>(T);
      Vector && Vector.getElementType().isIntOrFloat())
    Bits = getTotal(Vector.getShape(), Vector.getElementTypeBitWidth());
  else if (T.isIntOrFloat())
    Bits = T.getIntOrFloatBitWidth();
  else if (std::optional<unsigned> Space = getAddressSpace(T))
    Bits = getPointerRegisterBits(*Space, 64);
  // ptxas makes these afresh wherever they are needed.
  if (Operation *Op = V.getDefiningOp(); Op && !Op->getNumOperands() &&
                                         !Op->getNumRegions() &&
                                         Into.Effects == Effect::None)
    Bits = 0;

  unsigned NumLanes = getNumLanes(T);
  auto GetBits = [&](unsigned, unsigned Count) {
    return std::min<uint64_t>(Bits / NumLanes * Count, UINT16_MAX);
  };
  llvm::append_range(Into.Defs,
                     Variables.add(Drain, V, NumLanes, LanesEach, GetBits));
  HasPlaceholder.resize(Drain.VariableBits.size(),
                        DrainBuilder::hasPlaceholder(T));
}

void FunctionModel::addUses(DrainOp &Op, ArrayRef<Lane> Lanes) const {
  for (Lane Used : Lanes)
    if (std::optional<unsigned> Variable = Variables.lookup(Used))
      Op.Uses.push_back(*Variable);
}

/// Where a generic pointer or memref leads.
MemorySpace FunctionModel::findSpace(Value Pointer) const {
  Value Object = getUnderlyingObject(Pointer);
  std::optional<unsigned> Stated = getAddressSpace(Object.getType());
  if (!getAddressSpace(Pointer.getType()) || !Stated)
    return MemorySpace::Generic;
  if (*Stated)
    return getSpace(Object.getType());
  // The backend takes a kernel's pointers for global ones.
  if (isKernelParameter(Object, Function))
    return MemorySpace::Global;
  return isOneOf(Object.getDefiningOp(), {"llvm.alloca", "memref.alloca"})
             ? MemorySpace::Local
             : MemorySpace::Generic;
}

void FunctionModel::addBodyOp(Operation *Op) {
  DrainOp Model = describeEffects(Op);
  if (std::optional<Access> A = getRowAccess(Op);
      A && Model.Space == MemorySpace::Generic)
    Model.Space = findSpace(Op->getOperand(A->Base));
  if (getRowAccess(Op) && Model.Effects == Effect::Read)
    Model.IsUniform = !mayOverlap(Model.Space, MemorySpace::Local);
  Model.Fusion |= getFusionRole(Op);

  Slicing::Kind How = Slices.add(Op);
  if (How == Slicing::Kind::Wiring)
    return addOp(std::move(Model), {Op, How});
  for (Value Result : Op->getResults())
    addVariables(Result, Model.Load ? 1 : Slices.getWidth(Result), Model);
  unsigned Count = Slices.getNumSlices(Op);
  SmallVector<unsigned, 2> Defs = Model.Defs;
  for (unsigned Slice : llvm::seq(Count)) {
    DrainOp Part = Model;
    if (How != Slicing::Kind::Whole && !Defs.empty())
      Part.Defs = {Defs[Slice]};
    if (How == Slicing::Kind::Extract)
      addUses(Part, Slices.getExtracted(Op, Slice));
    else
      forEachOperand(Op, [&](OpOperand &Use) {
        addUses(Part, Slices.getLanes(Use.get(), Slice, Count));
      });
    addOp(std::move(Part), {Op, How, Slice});
  }
}
