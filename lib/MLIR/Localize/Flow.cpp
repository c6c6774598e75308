//===- Flow.cpp - The paths through MLIR ----------------------------------===//

#include "Localize/Flow.h"
#include "Dialects.h"
#include "LLVM/Common/Flow.h"
#include "Localize/Addresses.h"
#include "PTX/Analysis/Flow.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using Kind = FlowOp::Kind;

namespace {

class Describer {
public:
  Describer(Operation *Function, FlowFunction &Into, Layout &Types,
            SymbolTableCollection &Symbols,
            const DenseMap<Operation *, unsigned> &Callees)
      : Into(Into), Symbols(Symbols), Callees(Callees),
        Builder(Function, Into.Graph, Types, Symbols) {}

  /// Enters \p Body by \p Edge from the op \p From, and leaves it for \p To.
  void linkRegion(Region &Body, unsigned From, FlowEdge Edge, unsigned To);

private:
  unsigned append(Operation *Op, unsigned From);
  unsigned appendRegions(Operation *Op, unsigned From);
  unsigned appendCall(CallOpInterface Call, unsigned From);
  unsigned appendArithmetic(Operation *Op, unsigned From);
  void linkSuccessors(Operation *Exit, unsigned From);
  FlowOp describe(Operation *Op);
  ValueId getOperand(Operation *Op, unsigned Index);

  FlowFunction &Into;
  SymbolTableCollection &Symbols;
  const DenseMap<Operation *, unsigned> &Callees;
  ValueBuilder Builder;
  DenseMap<Block *, unsigned> Heads;
};

} // namespace

ValueId Describer::getOperand(Operation *Op, unsigned Index) {
  if (Index >= Op->getNumOperands())
    return NoValue;
  Value V = Op->getOperand(Index);
  bool IsNumber =
      V.getType().isIndex() ||
      (V.getType().isInteger() && V.getType().getIntOrFloatBitWidth() &&
       V.getType().getIntOrFloatBitWidth() <= 64);
  return IsNumber ? Builder.getAll(V).front() : NoValue;
}

FlowOp Describer::describe(Operation *Op) {
  StringRef Name = getName(Op);
  auto WithCount = [&](Kind What, unsigned Operand) {
    return FlowOp{What, nullptr, Into.getCount(getOperand(Op, Operand))};
  };
  if (matchClusterCopy(Op))
    return {Kind::Copy};
  if (Name == "nvvm.setmaxregister")
    return {getKeyword(Op->getAttr("action")) == "increase" ? Kind::Increase
                                                            : Kind::Decrease,
            nullptr, unsigned(getInteger(Op, "regCount"))};
  if (Name == "nvvm.barrier" && !getSegment(Op, 1).empty())
    return WithCount(Kind::BarrierFor, getSegment(Op, 0).size());
  if (Name == "nvvm.barrier" || Name == "gpu.barrier" ||
      Name == "gpu.all_reduce")
    return {Kind::Barrier};
  if (Name == "nvvm.barrier.arrive")
    return WithCount(Kind::Arrive, Op->getNumOperands() - 1);
  if (Name.starts_with("nvgpu.mbarrier.") && Name.contains("wait"))
    return {Kind::Wait};
  if (std::optional<Access> A = getAccess(Op); A && A->Ordered && !A->Writes)
    return {common::getPollKind(getSpace(Op->getOperand(A->Base).getType()))};
  if ((Name.contains("atomic") || Name == "llvm.cmpxchg") && !Op->use_empty())
    return {Kind::Poll};
  if (Name == "llvm.fence")
    return {Kind::Poll};
  // An op of another dialect may become any of these.
  if (!ValueBuilder::isFamiliar(Op) && !Op->getNumRegions() &&
      !isMemoryEffectFree(Op) && !getAccess(Op))
    return {Kind::Wait};
  return common::describeIntrinsic(
      getIntrinsicName(Op), [&](unsigned I) { return getOperand(Op, I); },
      Into);
}

unsigned Describer::appendArithmetic(Operation *Op, unsigned From) {
  if (isOneOf(Op, {"arith.mulf", "arith.divf", "llvm.fmul", "llvm.fdiv"}))
    return Into.append(From, {Kind::Product});
  if (isOneOf(Op, {"arith.addf", "arith.subf", "llvm.fadd", "llvm.fsub"}))
    return Into.append(From, {Kind::Sum});
  // Any other op that computes on floats may be lowered to both.
  auto HasFloats = [](Type T) {
    return isa<FloatType, ComplexType>(getElementTypeOrSelf(T));
  };
  bool Computes = !getAccess(Op) && getDialect(Op) != "memref" &&
                  !mayBeClusterCopy(Op) &&
                  llvm::any_of(Op->getOperandTypes(), HasFloats) &&
                  (llvm::any_of(Op->getResultTypes(), HasFloats) ||
                   !ValueBuilder::isFamiliar(Op));
  return Computes ? Into.appendArithmetic(From) : From;
}

unsigned Describer::appendCall(CallOpInterface Call, unsigned From) {
  auto Name = dyn_cast<SymbolRefAttr>(Call.getCallableForCallee());
  if (auto It =
          Callees.find(Name ? Call.resolveCallableInTable(&Symbols) : nullptr);
      It != Callees.end())
    return Into.append(From, {Kind::Call, Call.getOperation(), It->second});
  return ptx::appendExternalCall(Name ? Name.getLeafReference().getValue() : "",
                                 Into, From);
}

unsigned Describer::appendRegions(Operation *Op, unsigned From) {
  unsigned After = Into.add();
  if (isOneOf(Op, {"scf.if"})) {
    ValueId If = getOperand(Op, 0);
    for (Region &Body : Op->getRegions())
      linkRegion(Body, From, {0, If, Body.getRegionNumber() == 0}, After);
  } else if (isOneOf(Op, {"scf.index_switch"})) {
    ValueId Choice = getOperand(Op, 0);
    for (auto [Case, Body] :
         llvm::zip(getOwnAttr<DenseI64ArrayAttr>(Op, "cases").asArrayRef(),
                   Op->getRegions().drop_front()))
      linkRegion(Body, From, {0, Into.addCase(Choice, Case)}, After);
    linkRegion(Op->getRegion(0), From, {0, Into.addDefault(From)}, After);
  } else if (isOneOf(Op, {"scf.execute_region", "memref.alloca_scope"})) {
    linkRegion(Op->getRegion(0), From, {}, After);
  } else {
    // The regions may run any number of times, in any order.
    unsigned Head = Into.append(From, {});
    for (Region &Body : Op->getRegions())
      linkRegion(Body, Head, {}, Head);
    Into.link(Head, {After});
  }
  return After;
}

unsigned Describer::append(Operation *Op, unsigned From) {
  if (isFunction(Op))
    return From;
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op))
    return common::appendAsm(
        Asm->Text, Asm->Constraints, Op,
        [&](unsigned I) { return Asm->Exact ? getOperand(Op, I) : NoValue; },
        Into, From);
  if (ValueBuilder::isPlainCall(Op))
    return appendCall(cast<CallOpInterface>(Op), From);
  if (FlowOp Step = describe(Op); Step.What != Kind::None) {
    Step.Origin = Op;
    From = Into.append(From, std::move(Step));
  }
  return Op->getNumRegions() ? appendRegions(Op, From)
                             : appendArithmetic(Op, From);
}

void Describer::linkSuccessors(Operation *Exit, unsigned From) {
  SuccessorRange Succs = Exit->getSuccessors();
  if (isOneOf(Exit, {"cf.switch", "llvm.switch"})) {
    ValueId Choice = getOperand(Exit, 0);
    if (auto Cases = getOwnAttr<DenseIntElementsAttr>(Exit, "case_values"))
      for (auto [Case, To] : llvm::zip(Cases, Succs.drop_front()))
        Into.link(From,
                  {Heads.at(To), Into.addCase(Choice, Case.getLimitedValue())});
    return Into.link(From, {Heads.at(Succs.front()), Into.addDefault(From)});
  }
  ValueId If = isOneOf(Exit, {"cf.cond_br", "llvm.cond_br"})
                   ? getOperand(Exit, 0)
                   : NoValue;
  for (auto [Index, To] : llvm::enumerate(Succs))
    Into.link(From, {Heads.at(To), If, Index == 0});
}

void Describer::linkRegion(Region &Body, unsigned From, FlowEdge Edge,
                           unsigned To) {
  for (Block &B : Body)
    Heads[&B] = Into.add();
  Edge.To = Body.empty() ? To : Heads.at(&Body.front());
  Into.link(From, Edge);
  for (Block &B : Body) {
    unsigned At = Heads.at(&B);
    for (Operation &Op : B)
      At = append(&Op, At);
    Operation *Exit = B.empty() ? nullptr : &B.back();
    if (Exit && Exit->getNumSuccessors())
      linkSuccessors(Exit, At);
    else if (!isOneOf(Exit, {"llvm.unreachable"}))
      Into.link(At, {To});
  }
}

std::vector<FlowFunction>
dialects::describeFlows(Operation *Module, ArrayRef<Operation *> Functions,
                        StringRef Chip) {
  DenseMap<Operation *, unsigned> Callees;
  for (auto [Index, Function] : llvm::enumerate(Functions))
    Callees[Function] = Index;
  Layout Types(Module);
  SymbolTableCollection Symbols;
  std::vector<FlowFunction> Flows(Functions.size());
  for (auto [Function, Flow] : llvm::zip(Functions, Flows)) {
    for (StringRef Name : getTarget(Function, Chip, "").Chips)
      Flow.Targets.push_back(Name.str());
    Flow.Bounds = getLaunchBounds(Function);
    Flow.BlockSize = getBlockSize(Function);
    Describer(Function, Flow, Types, Symbols, Callees)
        .linkRegion(Function->getRegion(0), FlowFunction::Entry, {},
                    FlowFunction::Return);
  }
  return Flows;
}
