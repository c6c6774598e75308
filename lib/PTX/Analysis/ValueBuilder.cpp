//===- ValueBuilder.cpp - PTX values as graph nodes -----------------------===//

#include "ValueBuilder.h"
#include "FunctionAnalyses.h"
#include "InstructionLowering.h"
#include "PTX/IR/SpecialRegisters.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using DefKind = ReachingDefs::Def::Kind;

bool ptx::sharesRegisters(const Function &Asm) {
  unsigned Depth = 0;
  for (const Statement &S : Asm.Body) {
    Depth += S.What == Statement::Kind::ScopeBegin;
    Depth -= S.What == Statement::Kind::ScopeEnd;
    if (S.What == Statement::Kind::Declaration && !Depth)
      return true;
  }
  return false;
}

ValueBuilder::ValueBuilder(const Module &M, const Function &F,
                           ValueGraph &Graph, const AsmContext *Asm)
    : M(M), F(F), Graph(Graph), Asm(Asm),
      OwnAnalyses(std::make_unique<FunctionAnalyses>(F)),
      Analyses(*OwnAnalyses) {
  numberWritesAndCalls();
}

ValueBuilder::ValueBuilder(const Module &M, FunctionAnalyses &Analyses,
                           ValueGraph &Graph)
    : M(M), F(Analyses.getFunction()), Graph(Graph), Asm(nullptr),
      Analyses(Analyses) {
  numberWritesAndCalls();
}

void ValueBuilder::numberWritesAndCalls() {
  Defs = &Analyses.getReachingDefs();
  Results.resize(F.Body.size());
  Written.assign(Defs->getNumWrites(), NoValue);
  for (const Statement &S : F.Body)
    if (S.isInstruction() && S.Opcode == "call")
      CallNumbers.try_emplace(&S, CallNumbers.size());
}

ValueBuilder::~ValueBuilder() = default;

const ControlFlow &ValueBuilder::getControlFlow() const {
  return Analyses.getControlFlow();
}

const InstructionInfo &ValueBuilder::getInfo(const Statement &S) const {
  return Analyses.getInfo(S);
}

ValueId &ValueBuilder::getWritten(const Symbol &Reg, unsigned Index) {
  return Written[Defs->getWriteNumber(Reg, Index)];
}

/// A register that is too wide only ever holds Opaque nodes of 64 bits.
unsigned ValueBuilder::getWidth(const Symbol &Reg) const {
  if (Asm && Reg.AsmOperand < Asm->Operands.size())
    return Asm->Operands[Reg.AsmOperand].Bits;
  return Reg.Bits && Reg.Bits < 64 ? Reg.Bits : 64;
}

ValueId ValueBuilder::getUnknown(const Statement &S, unsigned Bits,
                                 ArrayRef<ValueId> Inputs) {
  // Parts of registers and constant expressions can put any bit anywhere.
  return Graph.addOpaque(Bits, OpaqueSource::Permutation, getOrigin(S), Inputs);
}

ValueId ValueBuilder::getInitial(const Symbol &Reg) {
  auto [It, IsNew] = Initials.try_emplace(&Reg, NoValue);
  if (!IsNew)
    return It->second;
  unsigned Bits = getWidth(Reg);
  if (const auto *Param = find(F.Params, &Reg); Param != F.Params.end())
    return It->second = Graph.add(ValueOp::Argument, Bits, {}, nullptr,
                                  Param - F.Params.begin());
  if (Asm && Reg.AsmOperand < Asm->Operands.size()) {
    if (ValueId Initial = Asm->Operands[Reg.AsmOperand].Initial;
        Initial != NoValue)
      return It->second = Initial;
  } else if (Asm && sharesRegisters(F)) {
    return It->second =
               Graph.addOpaque(Bits, OpaqueSource::InlineAsm, Asm->Origin);
  }
  return It->second = Graph.add(ValueOp::Undef, Bits);
}

ValueId ValueBuilder::readRegister(const Symbol &Reg, unsigned Block,
                                   unsigned Index) {
  if (!getControlFlow().IsComplete)
    return Graph.addOpaque(getWidth(Reg), OpaqueSource::InlineAsm, nullptr);
  ReachingDefs::Def D = Defs->find(Reg, Block, Index);
  if (D.What == DefKind::Entry)
    return getInitial(Reg);
  if (D.What == DefKind::Statement) {
    ValueId V = getWritten(Reg, D.Index);
    assert(V != NoValue && "the write is not lowered yet");
    return V;
  }

  auto [It, IsNew] = Phis.try_emplace({&Reg, D.Index}, NoValue);
  if (IsNew) {
    unsigned First = getControlFlow().Blocks[D.Index].Begin;
    It->second = Graph.add(
        ValueOp::Phi, getWidth(Reg), {},
        getOrigin(F.Body[std::min<size_t>(First, F.Body.size() - 1)]));
    PendingPhis.push_back({It->second, &Reg, D.Index});
    AllPhis.push_back(PendingPhis.back());
  }
  return It->second;
}

ValueId ValueBuilder::readRegister(const Statement &S, const Symbol &Reg) {
  unsigned Index = getIndex(S);
  return readRegister(Reg, getControlFlow().getBlockOf(Index), Index);
}

ValueId ValueBuilder::getVariable(const Symbol &Variable, unsigned Bits) {
  if (!Bits)
    Bits = Variable.Space == MemorySpace::Shared ? 32 : 64;
  if (const auto *Param = find(F.Params, &Variable); Param != F.Params.end())
    return Graph.add(ValueOp::ParamAddress, Bits, {}, nullptr,
                     Param - F.Params.begin());
  if (F.Results.size() == 1 && F.Results[0] == &Variable)
    return Graph.add(ValueOp::ParamAddress, Bits, {}, nullptr,
                     ValueNode::ResultSlot);
  return Graph.add(ValueOp::Symbol, Bits, {}, &Variable,
                   std::max(Variable.Align, 1U), Variable.Space);
}

ValueId ValueBuilder::getUndeclared(const Statement &S, StringRef Name) {
  const void *Origin = getOrigin(S);
  if (std::optional<ValueNode> N = describeSpecialRegister(Name)) {
    N->Origin = N->Op == ValueOp::Constant ? nullptr : Origin;
    if (!N->Uniform)
      return Graph.add(*N);
    // Two reads cancel only if they are one node.
    auto [It, IsNew] = UniformRegisters.try_emplace(Name, NoValue);
    if (IsNew)
      It->second = Graph.add(*N);
    return It->second;
  }
  if (Asm && Asm->FindVariable)
    if (ValueId Address = Asm->FindVariable(Name); Address != NoValue)
      return Address;
  bool Special = !Asm || getSpecialRegisterEffects(Name) != UnknownEffects;
  return Graph.addOpaque(
      64, Special ? OpaqueSource::SpecialRegister : OpaqueSource::InlineAsm,
      Origin);
}

ValueId ValueBuilder::readName(const Statement &S, const Operand &O,
                               unsigned Bits) {
  const void *Origin = getOrigin(S);
  const Symbol &Sym = *O.Sym;
  ValueId V = NoValue;
  if (Sym.isRegister()) {
    V = readRegister(S, Sym);
    // Under one guard, a statement sees what an earlier one wrote.
    if (S.Guard && S.Guard != &O && S.Guard->Sym &&
        S.Guard->Sym->isRegister() && Graph[V].Op == ValueOp::Select) {
      ValueId Guard = readRegister(S, *S.Guard->Sym);
      if (Graph[V].Operands[0] == Guard)
        V = Graph[V].Operands[S.Guard->Negated ? 2 : 1];
    }
  } else if (Sym.What == Symbol::Kind::Variable) {
    V = getVariable(Sym, Bits);
  } else if (Sym.What == Symbol::Kind::Undeclared) {
    V = getUndeclared(S, Sym.Name);
  } else {
    V = Graph.addOpaque(64, OpaqueSource::Instruction, Origin);
  }

  Bits = Bits ? Bits : Graph[V].Bits;
  if (O.Partial || isCompoundRegister(Sym))
    return getUnknown(S, Bits, V);
  V = Graph.resize(V, Bits, /*Signed=*/false, Origin);
  if (O.Value)
    V = Graph.add(ValueOp::Add, Bits, {V, Graph.addConstant(Bits, O.Value)},
                  Origin);
  if (O.Negated)
    V = Graph.resize(
        Graph.add(ValueOp::Eq, 1, {V, Graph.addConstant(Bits, 0)}, Origin),
        Bits);
  return V;
}

/// Whether \p O is `a + b` for two names, as in `[$0+$1]` with an immediate.
static bool isSumOfNames(const Operand &O) {
  if (!O.is(Operand::Kind::Other) || O.Elements.size() != 2 ||
      !O.Elements[0].Sym || !O.Elements[1].Sym)
    return false;
  StringRef Rest = O.Text;
  return Rest.consume_front(O.Elements[0].Text) &&
         Rest.consume_back(O.Elements[1].Text) && Rest.trim() == "+";
}

ValueId ValueBuilder::read(const Statement &S, const Operand &Whole,
                           unsigned Bits) {
  bool IsAddress =
      Whole.is(Operand::Kind::Address) && Whole.Elements.size() == 1;
  const Operand &O = IsAddress ? Whole.Elements[0] : Whole;
  if (O.is(Operand::Kind::Name))
    return readName(S, O, Bits);
  if (O.is(Operand::Kind::Integer))
    return Graph.addConstant(Bits ? Bits : 64,
                             Bits == 1 ? O.Value != 0 : O.Value);
  if (isSumOfNames(O)) {
    ValueId Base = readName(S, O.Elements[0], Bits);
    Bits = Graph[Base].Bits;
    return Graph.add(ValueOp::Add, Bits,
                     {Base, readName(S, O.Elements[1], Bits)}, getOrigin(S));
  }
  SmallVector<ValueId> Inputs;
  O.forEachName(
      [&](const Operand &Name) { Inputs.push_back(readName(S, Name, 0)); });
  return getUnknown(S, Bits ? Bits : 64, Inputs);
}

void ValueBuilder::define(const Statement &S, const Symbol &Reg, ValueId V) {
  if (S.Guard) {
    Operand Plain = *S.Guard;
    Plain.Negated = false;
    ValueId Guard = read(S, Plain, 1), Old = readRegister(S, Reg);
    V = Graph.add(
        ValueOp::Select, getWidth(Reg),
        {Guard, S.Guard->Negated ? Old : V, S.Guard->Negated ? V : Old},
        getOrigin(S));
  }
  getWritten(Reg, getIndex(S)) = V;
}

void ValueBuilder::require(const Symbol &Reg, unsigned Block, unsigned Index) {
  ReachingDefs::Def D = Defs->find(Reg, Block, Index);
  if (D.What == DefKind::Statement && Results[D.Index].empty())
    Required.push_back(D.Index);
}

void ValueBuilder::requireInputs(unsigned Index) {
  const Statement &S = F.Body[Index];
  unsigned Block = getControlFlow().getBlockOf(Index);
  const InstructionInfo &Info = getInfo(S);
  forEachUse(S, Info, [&](const Symbol &Reg) { require(Reg, Block, Index); });
  forEachDef(S, Info, [&](const Symbol &Reg, bool Whole) {
    if (!Whole)
      require(Reg, Block, Index);
  });
}

/// Depth first. A write dominates what it reaches without a phi, so this ends.
void ValueBuilder::lowerRequired() {
  while (!Required.empty()) {
    unsigned Index = Required.back();
    if (Results[Index].empty()) {
      size_t Depth = Required.size();
      requireInputs(Index);
      if (Required.size() != Depth)
        continue;
      Results[Index] = InstructionLowering(*this, F.Body[Index]).run();
    }
    Required.pop_back();
  }
}

void ValueBuilder::finishPhis() {
  const ControlFlow &CFG = getControlFlow();
  while (!PendingPhis.empty()) {
    auto [Node, Reg, Block] = PendingPhis.back();
    PendingPhis.pop_back();
    SmallVector<ValueId, 2> Incoming;
    for (unsigned Pred : CFG.Blocks[Block].Preds) {
      if (!Analyses.getDominators().isReachable(Pred))
        continue;
      require(*Reg, Pred, CFG.Blocks[Pred].End);
      lowerRequired();
      Incoming.push_back(readRegister(*Reg, Pred, CFG.Blocks[Pred].End));
    }
    sort(Incoming);
    Incoming.erase(unique(Incoming), Incoming.end());
    Graph[Node].Operands = std::move(Incoming);
  }
}

ValueId ValueBuilder::getOperand(const Statement &S, const Operand &O,
                                 unsigned Bits) {
  unsigned Index = getIndex(S), Block = getControlFlow().getBlockOf(Index);
  auto Require = [&](const Operand &Name) {
    if (Name.Sym->isRegister())
      require(*Name.Sym, Block, Index);
  };
  O.forEachName(Require);
  if (S.Guard)
    S.Guard->forEachName(Require);
  lowerRequired();
  ValueId V = read(S, O, Bits);
  finishPhis();
  return V;
}

ValueId ValueBuilder::getBefore(const Statement &S, const Symbol &Reg) {
  require(Reg, getControlFlow().getBlockOf(getIndex(S)), getIndex(S));
  lowerRequired();
  ValueId V = readRegister(S, Reg);
  finishPhis();
  return V;
}

ValueId ValueBuilder::getAtExit(const Symbol &Reg) {
  unsigned Exit = getControlFlow().Blocks.size() - 1;
  require(Reg, Exit, F.Body.size());
  lowerRequired();
  ValueId V = readRegister(Reg, Exit, F.Body.size());
  finishPhis();
  return V;
}

SmallVector<ValueId, 2> ValueBuilder::getResults(const Statement &S) {
  Required.push_back(getIndex(S));
  lowerRequired();
  finishPhis();
  return Results[getIndex(S)];
}
