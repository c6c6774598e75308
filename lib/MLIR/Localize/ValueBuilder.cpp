//===- ValueBuilder.cpp - MLIR values as graph nodes ----------------------===//
//
// The order of lowering, and the values that control flow gives. What single
// ops compute is in OpLowering.cpp, MemRefLowering.cpp and CallLowering.cpp.
//
//===----------------------------------------------------------------------===//

#include "Localize/ValueBuilder.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using common::Nodes;

ValueBuilder::ValueBuilder(Operation *Function, ValueGraph &Graph,
                           Layout &Types, SymbolTableCollection &Symbols)
    : Function(Function), Graph(Graph), Types(Types), Symbols(Symbols),
      NumParameters(Function->getRegion(0).getNumArguments()),
      Asm(Graph, [this](StringRef Name) { return findVariable(Name); }) {
  forEachOp(Function, [&](Operation *Op) {
    if (isPlainCall(Op))
      CallNumbers.try_emplace(Op, CallNumbers.size());
    for (OpOperand &Use : Op->getOpOperands())
      if (isOverwritten(Use))
        Overwritten.insert(Use.get());
    findEdges(Op);
  });
}

void ValueBuilder::addEdge(OpOperand *From, Value To) {
  bool Follows = From && From->get().getType() == To.getType();
  Incoming[To].push_back(Follows ? From->get() : Value());
  if (Follows)
    Forwarded.insert(From);
}

void ValueBuilder::findEdges(Operation *Op) {
  auto Branch = dyn_cast<BranchOpInterface>(Op);
  for (auto [Index, Successor] : llvm::enumerate(Op->getSuccessors()))
    for (BlockArgument Arg : Successor->getArguments()) {
      OpOperand *From = nullptr;
      if (Branch)
        if (SuccessorOperands Passed = Branch.getSuccessorOperands(Index);
            !Passed.isOperandProduced(Arg.getArgNumber()))
          From = &Op->getOpOperand(Passed.getOperandIndex(Arg.getArgNumber()));
      addEdge(From, Arg);
    }

  auto Regions = dyn_cast<RegionBranchOpInterface>(Op);
  if (!Regions)
    return;
  for (RegionBranchPoint Point : Regions.getAllRegionBranchPoints()) {
    SmallVector<RegionSuccessor> Successors;
    Regions.getSuccessorRegions(Point, Successors);
    for (RegionSuccessor Successor : Successors) {
      OperandRange Passed = Regions.getSuccessorOperands(Point, Successor);
      for (auto [Index, To] : llvm::enumerate(Successor.getSuccessorInputs()))
        addEdge(Index < Passed.size() ? Passed.getBase() + Index : nullptr, To);
    }
  }
}

/// Whether a launch captures \p V, which makes it a parameter of the kernel.
bool ValueBuilder::isOutside(Value V) const {
  Operation *Op = V.getDefiningOp();
  return getName(Function) == "gpu.launch" &&
         !Function->getRegion(0).isAncestor(V.getParentRegion()) &&
         !(Op && Op->hasTrait<OpTrait::ConstantLike>());
}

ValueId ValueBuilder::addScaled(ValueId Address, ValueId Index, uint64_t Stride,
                                Operation *Op) {
  if (std::optional<uint64_t> Known = Graph.getConstant(Index))
    return common::addOffset(
        Graph, Address, llvm::SignExtend64(*Known, Graph[Index].Bits) * Stride,
        Op);
  unsigned Bits = Graph[Address].Bits;
  ValueId Term = Graph.resize(Index, Bits, /*Signed=*/true, Op);
  if (Stride != 1)
    Term = Graph.add(ValueOp::Mul, Bits,
                     {Term, Graph.addConstant(Bits, Stride)}, Op);
  return Graph.add(ValueOp::Add, Bits, {Address, Term}, Op);
}

Nodes ValueBuilder::addForEachScalar(Type T, const ValueNode &Model) {
  return common::addForEachScalar(Graph, Types.getScalars(T), Model);
}

SmallVector<common::Shape, 1> ValueBuilder::getResultShapes(Operation *Op) {
  return llvm::map_to_vector<1>(Op->getResultTypes(),
                                [&](Type T) { return Types.getScalars(T); });
}

Nodes ValueBuilder::addOpaque(Operation *Op, OpaqueSource Source,
                              ArrayRef<ValueId> Inputs) {
  return common::addOpaque(Graph, getResultShapes(Op), Source, Op, Inputs);
}

/// The address of a variable, as a pointer or a memref of type \p Pointer has
/// it. The variable is in \p Space unless that type says otherwise.
ValueId ValueBuilder::addVariable(Type Pointer, const void *Origin,
                                  MemorySpace Space, uint64_t Align) {
  unsigned Bits = Types.getScalars(Pointer).front().Bits;
  Align = std::max<uint64_t>(Align, 1);
  if (MemorySpace Stated = getSpace(Pointer); Stated != MemorySpace::Generic)
    return Graph.add(ValueOp::Symbol, Bits, {}, Origin, Align, Stated);
  ValueId Symbol = Graph.add(ValueOp::Symbol, Bits, {}, Origin, Align, Space);
  return Graph.add(ValueOp::ToGeneric, Bits, Symbol, nullptr, 0, Space);
}

/// Only in dead code can a value depend on itself, and so be missing here.
Nodes ValueBuilder::lookup(Value V) {
  auto It = Lowered.find(V);
  return It != Lowered.end() ? It->second
                             : addForEachScalar(V.getType(), ValueNode());
}

Nodes ValueBuilder::lookupOperands(Operation *Op) {
  Nodes All;
  for (Value Operand : Op->getOperands())
    llvm::append_range(All, lookup(Operand));
  return All;
}

Nodes ValueBuilder::lowerArgument(BlockArgument Arg) {
  Operation *Parent = Arg.getOwner()->getParentOp();
  Type T = Arg.getType();
  unsigned Number = Arg.getArgNumber();
  if (Parent != Function || !Arg.getOwner()->isEntryBlock()) {
    auto Loop = dyn_cast<LoopLikeOpInterface>(Parent);
    if (!Loop || Loop.getSingleInductionVar() != Arg ||
        !Loop.getSingleLowerBound() || !Loop.getSingleStep())
      return addForEachScalar(
          T, {.Source = OpaqueSource::Permutation, .Origin = Parent});
    Nodes Phi = addForEachScalar(T, {.Op = ValueOp::Phi, .Origin = Parent});
    for (bool IsStep : {false, true}) {
      OpFoldResult Term =
          IsStep ? *Loop.getSingleStep() : *Loop.getSingleLowerBound();
      if (auto Dynamic = dyn_cast<Value>(Term)) {
        PendingPhis.push_back({Phi, Dynamic, IsStep});
        continue;
      }
      int64_t Known = cast<IntegerAttr>(cast<Attribute>(Term)).getInt();
      ValueId Next = IsStep ? common::addOffset(Graph, Phi[0], Known, Parent)
                            : Graph.addConstant(Graph[Phi[0]].Bits, Known);
      Graph[Phi[0]].Operands.push_back(Next);
    }
    return Phi;
  }

  auto Declared = dyn_cast<FunctionOpInterface>(Function);
  if (Declared && Number < Declared.getNumArguments()) {
    if (Declared.getArgAttr(Number, "llvm.byval"))
      return {Graph.add(ValueOp::ParamAddress, 64, {}, Function, Number)};
    return addForEachScalar(T, {.Op = ValueOp::Argument,
                                .Uniform = isKernel(Function),
                                .Imm = Number,
                                .Origin = Function});
  }
  // The rest are attributions, and a launch's block ids, thread ids and sizes.
  if (isa<MemRefType>(T) && !Types.getScalars(T).empty())
    return makeMemRef(
        T, addVariable(T, Arg.getAsOpaquePointer(), MemorySpace::Local, 1),
        Function);
  if (!Declared && Number >= 3 && Number < 6)
    return {Graph.add(ValueOp::ThreadId, 64, {}, Function, Number - 3)};
  return addForEachScalar(T, {.Source = OpaqueSource::SpecialRegister,
                              .Uniform = !Declared && T.isIndex(),
                              .Origin = Function});
}

Nodes ValueBuilder::lowerOp(Operation *Op) {
  if (std::optional<InlineAsm> Text = getInlineAsm(Op))
    return lowerAsm(Op, *Text);
  if (isPlainCall(Op))
    return lowerCall(Op);
  if (std::optional<Access> A = getAccess(Op)) {
    Value Base = Op->getOperand(A->Base);
    ValueId Address = computeAddress(
        Base, Op->getOperands().slice(A->Base + 1, A->NumIndices), Op);
    return addForEachScalar(A->Data.getType(),
                            {.Op = ValueOp::Load,
                             .Space = getSpace(Base.getType()),
                             .Operands = {Address},
                             .Origin = Op});
  }
  if (Nodes Result = lowerExactly(Op); !Result.empty()) {
    Modelled.insert(Op);
    return Result;
  }
  return lowerUnmodelled(Op);
}

void ValueBuilder::define(Value V, Nodes Parts) {
  applyStaticShape(V.getType(), Parts);
  if (Overwritten.contains(V))
    Parts = addForEachScalar(
        V.getType(), {.Source = OpaqueSource::InlineAsm,
                      .Operands = {Graph.addOpaque(
                          64, OpaqueSource::Permutation, nullptr, Parts)}});
  Lowered.try_emplace(V, std::move(Parts));
}

void ValueBuilder::lowerWithOperands(Value Root) {
  SmallVector<Value> Stack{Root};
  while (!Stack.empty()) {
    Value V = Stack.back();
    Operation *Op = V.getDefiningOp();
    auto Edges = Incoming.find(V);
    bool IsPhi =
        Edges != Incoming.end() && !llvm::is_contained(Edges->second, Value());
    bool Outside = isOutside(V);
    if (Op && !IsPhi && !Outside && !Lowered.contains(V) &&
        Entered.insert(V).second) {
      llvm::append_range(Stack, Op->getOperands());
      continue;
    }
    Stack.pop_back();
    if (Lowered.contains(V))
      continue;

    if (Outside) {
      define(V, addForEachScalar(V.getType(), {.Op = ValueOp::Argument,
                                               .Uniform = true,
                                               .Imm = NumParameters++,
                                               .Origin = Function}));
    } else if (IsPhi) {
      Nodes Phis = addForEachScalar(
          V.getType(), {.Op = ValueOp::Phi,
                        .Origin = Op ? Op : V.getParentBlock()->getParentOp()});
      for (Value From : Edges->second)
        PendingPhis.push_back({Phis, From});
      define(V, Phis);
    } else if (!Op) {
      define(V, lowerArgument(cast<BlockArgument>(V)));
    } else if (Op->getNumRegions()) {
      define(V, addForEachScalar(
                    V.getType(),
                    {.Source = OpaqueSource::Permutation,
                     .Operands = llvm::to_vector<2>(lookupOperands(Op)),
                     .Origin = Op}));
    } else {
      Nodes All = lowerOp(Op);
      ArrayRef<ValueId> Rest = All;
      for (Value Result : Op->getResults()) {
        size_t Count =
            std::max<size_t>(Types.getScalars(Result.getType()).size(), 1);
        define(Result, Nodes(Rest.take_front(Count)));
        Rest = Rest.drop_front(Count);
      }
    }
  }
}

Nodes ValueBuilder::getAll(Value V) {
  lowerWithOperands(V);
  while (!PendingPhis.empty()) {
    auto [Phis, From, IsStep] = std::move(PendingPhis.back());
    PendingPhis.pop_back();
    lowerWithOperands(From);
    for (auto [Phi, Operand] : llvm::zip(Phis, lookup(From))) {
      ValueId Next = IsStep ? Graph.add(ValueOp::Add, Graph[Phi].Bits,
                                        {Phi, Operand}, Graph[Phi].Origin)
                            : Operand;
      Graph[Phi].Operands.push_back(Next);
    }
  }
  return Lowered.at(V);
}

bool ValueBuilder::isModelled(Operation *Op) {
  for (Value Result : Op->getResults())
    getAll(Result);
  return Modelled.contains(Op);
}
