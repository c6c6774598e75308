//===- ValueBuilder.cpp - MLIR values as graph nodes ----------------------===//
//
// The order of lowering, control flow, calls and inline asm. What single ops
// compute is in OpLowering.cpp and MemRefLowering.cpp.
//
//===----------------------------------------------------------------------===//

#include "Localize/ValueBuilder.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tilefit/PTX/Reader.h"
#include "llvm/IR/InlineAsm.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using Nodes = ValueBuilder::Nodes;

bool ValueBuilder::isPlainCall(Operation *Op) {
  return isa<CallOpInterface>(Op) && getIntrinsicName(Op).empty();
}

bool ValueBuilder::isFamiliar(Operation *Op) {
  return llvm::is_contained<StringRef>({"arith", "cf", "gpu", "index", "llvm",
                                        "math", "memref", "nvgpu", "nvvm",
                                        "vector"},
                                       getDialect(Op)) &&
         !Op->getNumRegions();
}

ValueBuilder::ValueBuilder(Operation *Function, ValueGraph &Graph,
                           Layout &Types, SymbolTableCollection &Symbols)
    : Function(Function), Graph(Graph), Types(Types), Symbols(Symbols),
      NumParameters(Function->getRegion(0).getNumArguments()) {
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

ValueId ValueBuilder::addOffset(ValueId Address, uint64_t Offset,
                                const void *Origin) {
  unsigned Bits = Graph[Address].Bits;
  return Offset ? Graph.add(ValueOp::Add, Bits,
                            {Address, Graph.addConstant(Bits, Offset)}, Origin)
                : Address;
}

ValueId ValueBuilder::addScaled(ValueId Address, ValueId Index, uint64_t Stride,
                                Operation *Op) {
  if (std::optional<uint64_t> Known = Graph.getConstant(Index))
    return addOffset(
        Address, llvm::SignExtend64(*Known, Graph[Index].Bits) * Stride, Op);
  unsigned Bits = Graph[Address].Bits;
  ValueId Term = Graph.resize(Index, Bits, /*Signed=*/true, Op);
  if (Stride != 1)
    Term = Graph.add(ValueOp::Mul, Bits,
                     {Term, Graph.addConstant(Bits, Stride)}, Op);
  return Graph.add(ValueOp::Add, Bits, {Address, Term}, Op);
}

Nodes ValueBuilder::addForEachScalar(Type T, const ValueNode &Model) {
  Nodes Result;
  for (auto [Bits, Offset, Kind] : Types.getScalars(T)) {
    ValueNode N = Model;
    N.Bits = Bits;
    N.Type = Kind;
    if (N.Op == ValueOp::Load)
      N.Operands[0] = addOffset(N.Operands[0], Offset, N.Origin);
    else if (N.Op == ValueOp::Argument || N.Op == ValueOp::CallResult)
      N.Offset = Offset;
    Result.push_back(Graph.add(std::move(N)));
  }
  if (!Result.empty())
    return Result;
  if (Model.Op == ValueOp::Opaque || Model.Op == ValueOp::Phi) {
    ValueNode Blob = Model;
    Blob.Bits = 64;
    return {Graph.add(std::move(Blob))};
  }
  return {
      Graph.addOpaque(64, OpaqueSource::Memory, Model.Origin, Model.Operands)};
}

Nodes ValueBuilder::addOpaque(Operation *Op, OpaqueSource Source,
                              ArrayRef<ValueId> Inputs) {
  ValueNode Model{.Source = Source, .Origin = Op};
  // One node in between keeps an op with many inputs and outputs linear.
  if (Inputs.size() > 1)
    Model.Operands = {Graph.addOpaque(64, Source, Op, Inputs)};
  else
    Model.Operands.assign(Inputs);
  Nodes Result;
  for (Type T : Op->getResultTypes())
    llvm::append_range(Result, addForEachScalar(T, Model));
  return Result;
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
      ValueId Next = IsStep ? addOffset(Phi[0], Known, Parent)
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

/// Several results lie side by side, as Addresses.cpp stores them.
Nodes ValueBuilder::lowerCall(Operation *Op) {
  Nodes Result;
  uint32_t Offset = 0;
  for (Type T : Op->getResultTypes()) {
    for (ValueId Part : addForEachScalar(T, {.Op = ValueOp::CallResult,
                                             .Imm = CallNumbers.at(Op),
                                             .Origin = Op})) {
      Graph[Part].Offset += Offset;
      Result.push_back(Part);
    }
    Offset += Types.getSize(T);
  }
  return Result;
}

/// The width of the register that a constraint asks for. An immediate is
/// spelled out in the text, so it is as wide as its use.
static unsigned getConstraintBits(StringRef Code) {
  return llvm::StringSwitch<unsigned>(Code)
      .Case("b", 1)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Default(64);
}

Nodes ValueBuilder::lowerAsm(Operation *Op, const InlineAsm &Asm) {
  auto GiveUp = [&] {
    Nodes Inputs = lookupOperands(Op);
    StringRef Text = Asm.Text;
    if (Text.contains("mapa"))
      Inputs.push_back(Graph.add(ValueOp::MapToPeer, 64, {}, Op));
    if (Text.contains("ctarank") || Text.contains("cluster_ctaid"))
      Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, Op));
    return addOpaque(
        Op, OpaqueSource::InlineAsm,
        Graph.addOpaque(64, OpaqueSource::Permutation, Op, Inputs));
  };
  auto Record = std::make_unique<AsmCall>();
  // What is read points into its text, which the context keeps alive.
  StringRef Source = StringAttr::get(Op->getContext(), Asm.Text).getValue();
  Record->Text =
      llvm::expectedToOptional(ptx::readInlineAsm(Source)).value_or(nullptr);
  if (!Record->Text || !Asm.Exact)
    return GiveUp();
  const ptx::Function &Body = Record->Text->Functions.front();
  auto &Bindings = Record->Context.Operands;
  DenseMap<unsigned, const ptx::Symbol *> Named;
  for (const ptx::Symbol *Reg : Body.Registers)
    if (Reg->AsmOperand != ptx::Symbol::None)
      Named[Reg->AsmOperand] = Reg;

  unsigned Outputs = 0, Arguments = 0;
  for (const auto &Info : llvm::InlineAsm::ParseConstraints(Asm.Constraints)) {
    if (Info.Type == llvm::InlineAsm::isClobber)
      continue;
    if (Info.isIndirect || Info.Codes.size() != 1)
      return GiveUp();
    StringRef Code = Info.Codes[0];
    Bindings.push_back({NoValue, getConstraintBits(Code)});
    if (Info.Type == llvm::InlineAsm::isOutput) {
      ++Outputs;
      continue;
    }
    // A tied input is its output's first value.
    unsigned Number = Bindings.size() - 1;
    if (unsigned Tied = 0; !Code.getAsInteger(10, Tied)) {
      if (Named.contains(Number) || Tied >= Outputs)
        return GiveUp();
      Number = Tied;
    }
    if (Arguments == Op->getNumOperands())
      return GiveUp();
    Nodes Parts = lookup(Op->getOperand(Arguments++));
    ptx::AsmContext::Binding &B = Bindings[Number];
    B.Initial =
        Parts.size() == 1
            ? Graph.resize(Parts[0], B.Bits, Code == "n" || Code == "i", Op)
            : Graph.addOpaque(B.Bits, OpaqueSource::Permutation, Op, Parts);
  }
  if (Arguments != Op->getNumOperands())
    return GiveUp();

  Record->Context.Origin = Op;
  Record->Context.FindVariable = [this](StringRef Name) {
    Operation *Global = Symbols.lookupNearestSymbolFrom(
        Function, StringAttr::get(Function->getContext(), Name));
    // In PTX a variable's name is its address within its own space.
    if (!isOneOf(Global, {"llvm.mlir.global"}) ||
        getInteger(Global, "addr_space") != 3)
      return NoValue;
    return Graph.add(ValueOp::Symbol, 64, {}, Global,
                     std::max<int64_t>(getInteger(Global, "alignment"), 1),
                     MemorySpace::Shared);
  };
  Record->Builder = std::make_unique<ptx::ValueBuilder>(
      *Record->Text, Body, Graph, &Record->Context);
  Nodes Result;
  for (unsigned I = 0; I != Outputs; ++I) {
    ValueId V = Named.contains(I) ? Record->Builder->getAtExit(*Named[I])
                                  : Bindings[I].Initial;
    Result.push_back(V != NoValue && Graph[V].Op != ValueOp::Undef
                         ? V
                         : Graph.addOpaque(64, OpaqueSource::InlineAsm, Op));
  }
  AsmCalls[Op] = std::move(Record);

  SmallVector<Layout::Scalar> Wanted;
  for (Type T : Op->getResultTypes()) {
    if (Types.getScalars(T).empty())
      return addOpaque(Op, OpaqueSource::Permutation, Result);
    llvm::append_range(Wanted, Types.getScalars(T));
  }
  if (Wanted.size() != Outputs)
    return addOpaque(Op, OpaqueSource::Permutation, Result);
  for (auto [V, Part] : llvm::zip(Result, Wanted))
    V = Graph.resize(V, Part.Bits, /*Signed=*/false, Op);
  return Result;
}

Nodes ValueBuilder::lowerOp(Operation *Op) {
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op))
    return lowerAsm(Op, *Asm);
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

  StringRef Name = getIntrinsicName(Op);
  Nodes Inputs = lookupOperands(Op);
  if (Name.starts_with("nvvm.getctarank"))
    Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, Op));
  else if (isFamiliar(Op) && !isMemoryEffectFree(Op) &&
           llvm::any_of(Op->getOperandTypes(), getAddressSpace))
    // What is read from memory does not derive from its address.
    return addOpaque(Op, OpaqueSource::Memory, {});

  // An op from elsewhere may hide a constant or the cluster rank.
  bool Permutes =
      !isFamiliar(Op) || getName(Op).ends_with("bitcast") ||
      llvm::any_of(ArrayRef<StringRef>{"fsh", "bswap", "bitreverse", "prmt",
                                       "bmsk", "mul", "shl"},
                   [&](StringRef Word) { return Name.contains(Word); }) ||
      llvm::any_of(Op->getOperandTypes(),
                   [&](Type T) { return Types.getScalars(T).empty(); }) ||
      llvm::any_of(Op->getResultTypes(),
                   [&](Type T) { return Types.getScalars(T).empty(); }) ||
      (getDialect(Op) == "vector" || Op->hasTrait<OpTrait::ConstantLike>()
           ? getElementTypeOrSelf(Op->getResult(0)).isIntOrIndex()
           : getName(Op).contains("mul") && Op->getNumResults() > 1);
  return addOpaque(
      Op, Permutes ? OpaqueSource::Permutation : OpaqueSource::Instruction,
      Inputs);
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

const ValueBuilder::AsmCall *ValueBuilder::getAsm(Operation *Op) {
  for (Value Operand : Op->getOperands())
    getAll(Operand);
  if (Op->getNumResults())
    getAll(Op->getResult(0));
  else if (!AsmCalls.contains(Op))
    lowerAsm(Op, *getInlineAsm(Op));
  auto It = AsmCalls.find(Op);
  return It == AsmCalls.end() ? nullptr : It->second.get();
}
