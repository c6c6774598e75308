//===- CallLowering.cpp - Intrinsics and inline asm as nodes --------------===//

#include "Common/Intrinsics.h"
#include "Common/Signatures.h"
#include "IRValueBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilefit;
using common::Nodes;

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

Nodes IRValueBuilder::lowerIntrinsic(const IntrinsicInst &Call) {
  Intrinsic::ID ID = Call.getIntrinsicID();
  StringRef Name = Intrinsic::getBaseName(ID);
  auto Get = [&](unsigned I) { return lookup(Call.getArgOperand(I)).front(); };
  if (common::hasUnknownSignature(Call)) {
    Nodes Inputs = lookupOperands(Call);
    if (getBinaryOp(ID) == ValueOp::MapToPeer)
      Inputs.push_back(Graph.add(ValueOp::MapToPeer, 64, {}, &Call));
    return addOpaque(&Call, OpaqueSource::Permutation, Inputs);
  }
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg."))
    return addForEachScalar(&Call, common::describeSpecialRegister(Name));

  if (Name.consume_front("llvm.nvvm.shfl.")) {
    bool Sync = Name.consume_front("sync.");
    std::optional<uint64_t> Lane = Graph.getConstant(Get(Sync + 1));
    bool Broadcast = Sync && Name.starts_with("idx") && Lane &&
                     Graph.getConstant(Get(0)) == UINT32_MAX &&
                     Graph.getConstant(Get(3)) == 31;
    Nodes Result{Graph.addShuffle(Get(Sync), Name.starts_with("idx"),
                                  Broadcast ? Lane : std::nullopt, &Call)};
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
  if (common::countsBits(Name))
    return addOpaque(&Call, OpaqueSource::BitCount, Inputs);
  return addOpaque(&Call,
                   common::permutesBits(Name) ? OpaqueSource::Permutation
                                              : OpaqueSource::Instruction,
                   Inputs);
}

/// In PTX a variable's name is its address within its own space.
ValueId IRValueBuilder::findVariable(StringRef Name) {
  const GlobalVariable *Variable = F.getParent()->getNamedGlobal(Name);
  return Variable && Variable->getAddressSpace()
             ? lowerConstant(*Variable).front()
             : NoValue;
}

Nodes IRValueBuilder::lowerAsm(const CallBase &Call) {
  const auto *Text = cast<InlineAsm>(Call.getCalledOperand());
  common::AsmCall Use{.Origin = &Call,
                      .Text = Text->getAsmString(),
                      .Constraints = Text->getConstraintString(),
                      .Exact = isa<CallInst>(Call)};
  for (const Value *Argument : Call.args())
    Use.Arguments.push_back(lookup(Argument));
  if (!Call.getType()->isVoidTy())
    Use.Results.push_back(getScalars(Call.getType()));
  return Asm.lower(Use);
}

void IRValueBuilder::describeAsm(const CallBase &Call, AddressFunction &Into) {
  getAll(&Call);
  Asm.describe(&Call, Into);
}
