//===- CallLowering.cpp - Intrinsics and inline asm as nodes --------------===//

#include "IRValueBuilder.h"
#include "tilefit/PTX/Reader.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilefit;
using Nodes = IRValueBuilder::Nodes;

Nodes IRValueBuilder::lowerCall(const CallBase &Call) {
  if (Call.isInlineAsm())
    return lowerAsm(Call);
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return lowerIntrinsic(*Intrinsic);
  if (!isPlainCall(Call))
    return addOpaque(&Call, OpaqueSource::Memory, lookupOperands(Call));
  return addForEachScalar(
      &Call, {.Op = ValueOp::CallResult, .Imm = CallNumbers.at(&Call)});
}

static ValueOp getBinaryOp(Intrinsic::ID ID) {
  switch (ID) {
  case Intrinsic::umin:
    return ValueOp::UMin;
  case Intrinsic::umax:
    return ValueOp::UMax;
  case Intrinsic::smin:
    return ValueOp::SMin;
  case Intrinsic::smax:
    return ValueOp::SMax;
  case Intrinsic::ptrmask:
    return ValueOp::And;
  case Intrinsic::nvvm_mulhi_i:
  case Intrinsic::nvvm_mulhi_ll:
    return ValueOp::MulHiS;
  case Intrinsic::nvvm_mulhi_ui:
  case Intrinsic::nvvm_mulhi_ull:
    return ValueOp::MulHiU;
  case Intrinsic::nvvm_mapa:
  case Intrinsic::nvvm_mapa_shared_cluster:
    return ValueOp::MapToPeer;
  default:
    return ValueOp::Opaque;
  }
}

static ValueNode describeSpecialRegister(StringRef Name) {
  auto [Base, Part] = Name.split('.');
  if (Base == "tid" && Part >= "x")
    return {.Op = ValueOp::ThreadId, .Imm = uint64_t(Part[0] - 'x')};
  if (Base == "laneid")
    return {.Op = ValueOp::LaneId};
  if (Base == "warpsize")
    return {.Op = ValueOp::Constant, .Imm = 32};
  if (Base == "cluster" && Part.starts_with("cta"))
    return {.Op = ValueOp::ClusterRank};
  bool Uniform = is_contained<StringRef>(
      {"ntid", "ctaid", "nctaid", "clusterid", "nclusterid", "cluster"}, Base);
  return {.Source = OpaqueSource::SpecialRegister, .Uniform = Uniform};
}

Nodes IRValueBuilder::lowerIntrinsic(const IntrinsicInst &Call) {
  Intrinsic::ID ID = Call.getIntrinsicID();
  StringRef Name = Intrinsic::getBaseName(ID);
  auto Get = [&](unsigned I) { return lookup(Call.getArgOperand(I)).front(); };
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return addForEachScalar(&Call, describeSpecialRegister(Name));

  if (Name.consume_front("llvm.nvvm.shfl.")) {
    bool Sync = Name.consume_front("sync.");
    std::optional<uint64_t> Lane = Graph.getConstant(Get(Sync + 1));
    bool Broadcast = Sync && Name.starts_with("idx") && Lane &&
                     Graph.getConstant(Get(0)) == UINT32_MAX &&
                     Graph.getConstant(Get(3)) == 31;
    Nodes Result{Graph.add(ValueOp::Shuffle, 32, Get(Sync), &Call,
                           Broadcast ? *Lane % 32 : ValueNode::AnyLane)};
    if (Call.getType()->isStructTy())
      Result.push_back(Graph.addOpaque(1, OpaqueSource::Instruction, &Call));
    return Result;
  }

  bool IsScalar =
      Call.getType()->isIntOrPtrTy() && getBits(Call.getType()) <= 64;
  if (ValueOp Op = getBinaryOp(ID); IsScalar && Op != ValueOp::Opaque) {
    unsigned Bits = getBits(Call.getType());
    if (Op == ValueOp::MapToPeer || Graph[Get(1)].Bits == Bits)
      return {Graph.add(Op, Bits, {Get(0), Get(1)}, &Call)};
  }
  if (is_contained({Intrinsic::expect, Intrinsic::launder_invariant_group,
                    Intrinsic::strip_invariant_group},
                   ID))
    return lookup(Call.getArgOperand(0));

  // What is read from memory does not derive from its address.
  if (Call.mayReadFromMemory() && !Call.onlyAccessesInaccessibleMemory())
    return addOpaque(&Call, OpaqueSource::Memory, {});
  Nodes Inputs = lookupOperands(Call);
  if (Name.starts_with("llvm.nvvm.getctarank"))
    Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, &Call));
  bool Permutes =
      any_of(ArrayRef<StringRef>{"fsh", "bswap", "bitreverse", "prmt", "bmsk",
                                 "mul", "shl", "fpto", "f2i", "f2ui", "f2ll",
                                 "f2ull", "d2i", "d2ui", "d2ll", "d2ull"},
             [&](StringRef Word) { return Name.contains(Word); });
  return addOpaque(
      &Call, Permutes ? OpaqueSource::Permutation : OpaqueSource::Instruction,
      Inputs);
}

/// The width of the register that a constraint asks for. An immediate is
/// spelled out in the text, so it is as wide as its use.
static unsigned getConstraintBits(StringRef Code) {
  return StringSwitch<unsigned>(Code)
      .Case("b", 1)
      .Cases({"c", "h"}, 16)
      .Cases({"r", "f"}, 32)
      .Default(64);
}

Nodes IRValueBuilder::lowerAsm(const CallBase &Call) {
  const auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
  auto [Text, IsNew] = AsmTexts.try_emplace(Asm);
  if (IsNew)
    Text->second = expectedToOptional(ptx::readInlineAsm(Asm->getAsmString()))
                       .value_or(nullptr);
  const ptx::Module *M = Text->second.get();

  auto GiveUp = [&] {
    Nodes Inputs = lookupOperands(Call);
    if (Asm->getAsmString().contains("mapa"))
      Inputs.push_back(Graph.add(ValueOp::MapToPeer, 64, {}, &Call));
    if (Asm->getAsmString().contains("ctarank") ||
        Asm->getAsmString().contains("cluster_ctaid"))
      Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, &Call));
    ValueId Mixed =
        Graph.addOpaque(64, OpaqueSource::Permutation, &Call, Inputs);
    return addOpaque(&Call, OpaqueSource::InlineAsm, Mixed);
  };
  if (!M || !isa<CallInst>(Call))
    return GiveUp();

  auto Record = std::make_unique<AsmCall>();
  Record->Body = &M->Functions.front();
  auto &Bindings = Record->Context.Operands;
  DenseMap<unsigned, const ptx::Symbol *> Named;
  for (const ptx::Symbol *Reg : Record->Body->Registers)
    if (Reg->AsmOperand != ptx::Symbol::None)
      Named[Reg->AsmOperand] = Reg;

  unsigned Outputs = 0, Arguments = 0;
  for (const InlineAsm::ConstraintInfo &Constraint : Asm->ParseConstraints()) {
    if (Constraint.Type == InlineAsm::isClobber)
      continue;
    if (Constraint.isIndirect || Constraint.Codes.size() != 1)
      return GiveUp();
    StringRef Code = Constraint.Codes[0];
    Bindings.push_back({NoValue, getConstraintBits(Code)});
    if (Constraint.Type == InlineAsm::isOutput) {
      ++Outputs;
      continue;
    }
    // A tied input is its output's first value. Nothing follows a second name
    // for that register.
    unsigned Number = Bindings.size() - 1;
    if (unsigned Tied = 0; !Code.getAsInteger(10, Tied)) {
      if (Named.contains(Number) || Tied >= Outputs)
        return GiveUp();
      Number = Tied;
    }
    const Value *Argument = Call.getArgOperand(Arguments++);
    Nodes Parts = lookup(Argument);
    ptx::AsmContext::Binding &B = Bindings[Number];
    B.Initial =
        Parts.size() == 1
            ? Graph.resize(Parts[0], B.Bits, Code == "n" || Code == "i", &Call)
            : Graph.addOpaque(B.Bits, OpaqueSource::Permutation, &Call, Parts);
  }

  Record->Context.Origin = &Call;
  Record->Context.FindVariable = [this](StringRef Name) {
    const GlobalVariable *Variable = F.getParent()->getNamedGlobal(Name);
    // In PTX a variable's name is its address within its own space.
    return Variable && Variable->getAddressSpace()
               ? lowerConstant(*Variable).front()
               : NoValue;
  };
  Record->Builder = std::make_unique<ptx::ValueBuilder>(
      *M, *Record->Body, Graph, &Record->Context);
  Nodes Result;
  for (unsigned I = 0; I != Outputs; ++I) {
    ValueId V = Named.contains(I) ? Record->Builder->getAtExit(*Named[I])
                                  : Bindings[I].Initial;
    Result.push_back(V != NoValue && Graph[V].Op != ValueOp::Undef
                         ? V
                         : Graph.addOpaque(64, OpaqueSource::InlineAsm, &Call));
  }
  AsmCalls[&Call] = std::move(Record);

  ArrayRef<Scalar> Wanted = getScalars(Call.getType());
  if (Wanted.empty() || Wanted.size() != Outputs)
    return addOpaque(&Call, OpaqueSource::Permutation, Result);
  for (auto [V, Part] : zip(Result, Wanted))
    V = Graph.resize(V, getBits(Part.Ty), /*Signed=*/false, &Call);
  return Result;
}

const IRValueBuilder::AsmCall *IRValueBuilder::getAsm(const CallBase &Call) {
  getAll(&Call);
  auto It = AsmCalls.find(&Call);
  return It == AsmCalls.end() ? nullptr : It->second.get();
}
