//===- InstructionEffects.cpp - What an LLVM instruction does -------------===//

#include "Drain/InstructionEffects.h"
#include "AddressSpaces.h"
#include "Common/Signatures.h"
#include "Drain/FusionRoles.h"
#include "Drain/NVVMIntrinsics.h"
#include "Drain/Slicing.h"
#include "Drain/TensorLoads.h"
#include "PTX/IR/Instructions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace tilefit;

static constexpr Effect Accesses = Effect::Read | Effect::Write;

static DrainOp makeOp(Effect Effects,
                      MemorySpace Space = MemorySpace::Generic) {
  DrainOp Op;
  Op.Effects = Effects;
  Op.Space = Space;
  return Op;
}

static MemorySpace getSpace(const Value *Pointer) {
  unsigned AddressSpace = Pointer->getType()->getPointerAddressSpace();
  if (AddressSpace == NVPTXAS::ADDRESS_SPACE_GENERIC) {
    const Value *Object = getUnderlyingObject(Pointer);
    if (isa<AllocaInst>(Object))
      return MemorySpace::Local;
    // The backend takes a kernel's pointers for global ones.
    AddressSpace = Object->getType()->getPointerAddressSpace();
    if (const auto *Arg = dyn_cast<Argument>(Object);
        Arg && !Arg->hasPointeeInMemoryValueAttr() &&
        AddressSpace == NVPTXAS::ADDRESS_SPACE_GENERIC &&
        Arg->getParent()->getCallingConv() == CallingConv::PTX_Kernel)
      return MemorySpace::Global;
  }
  return toMemorySpace(AddressSpace).value_or(MemorySpace::Generic);
}

static const Value *getOnlyPointer(const CallInst &Call) {
  auto Pointers = make_filter_range(Call.args(), [](const Use &Arg) {
    return Arg->getType()->isPtrOrPtrVectorTy();
  });
  return hasSingleElement(Pointers) &&
                 (*Pointers.begin())->getType()->isPointerTy()
             ? Pointers.begin()->get()
             : nullptr;
}

static MemorySpace getSpace(const CallInst &Call) {
  const Value *Pointer = getOnlyPointer(Call);
  return Pointer ? getSpace(Pointer) : MemorySpace::Generic;
}

/// Whether \p Call does nothing but compute its result, in each thread alone.
static bool isPure(const CallInst &Call) {
  return Call.doesNotAccessMemory() && !Call.mayHaveSideEffects() &&
         !Call.isConvergent();
}

//===----------------------------------------------------------------------===//
// Inline asm
//===----------------------------------------------------------------------===//

const ptx::AsmSummary &EffectReader::summarize(const CallInst &Asm) {
  const auto *Code = cast<InlineAsm>(Asm.getCalledOperand());
  auto [It, IsNew] = Summaries.try_emplace(Code);
  if (IsNew)
    It->second =
        ptx::summarizeAsm(Code->getAsmString(), Code->getConstraintString());
  return It->second;
}

const ptx::Statement *EffectReader::getOnlyStatement(const CallInst &Call) {
  return Call.isInlineAsm() ? summarize(Call).Only : nullptr;
}

/// The argument of \p Call that the asm operand \p O names, if it is an input.
static const Value *getInput(const CallInst &Call, unsigned NumOutputs,
                             const ptx::Operand &O) {
  if (!O.is(ptx::Operand::Kind::Name) || O.Partial)
    return nullptr;
  unsigned Number = O.Sym->AsmOperand;
  return Number >= NumOutputs && Number - NumOutputs < Call.arg_size()
             ? Call.getArgOperand(Number - NumOutputs)
             : nullptr;
}

/// Whether the input \p O shares its register with an output, so that the asm
/// may change it.
static bool isTied(const CallInst &Call, const ptx::Operand &O) {
  return any_of(cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints(),
                [&](const InlineAsm::ConstraintInfo &Info) {
                  return Info.MatchingInput == int(O.Sym->AsmOperand);
                });
}

static unsigned getRegisterCount(const Value *V) {
  const auto *Count = dyn_cast<ConstantInt>(V);
  return Count ? Count->getLimitedValue(MaxRegistersPerThread + 1) : 0;
}

DrainOp EffectReader::describeAsm(const CallInst &Call) {
  const ptx::AsmSummary &Summary = summarize(Call);
  DrainOp Op = Summary.Op;
  const ptx::Statement *S = Summary.Only;
  if (!S)
    return Op;
  if ((Op.Effects & ~Effect::TensorWait) == Effect::TensorRead)
    Op.Load = getAsmLoad(Call, *S);
  if (S->is("setmaxnreg") && S->Operands.size() == 1)
    if (const Value *Count = getInput(Call, Summary.NumOutputs, S->Operands[0]))
      Op.SetsBudget = getRegisterCount(Count);
  SmallVector<Value *> Tied;
  if (Op.Effects == Effect::TensorWait && Summary.NumOutputs &&
      !getTiedInputs(Call, Tied))
    Op.Effects = UnknownEffects;
  return Op;
}

bool tilefit::getTiedInputs(const Instruction &I,
                            SmallVectorImpl<Value *> &Inputs) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isInlineAsm() || I.getType()->isVectorTy())
    return false;
  InlineAsm::ConstraintInfoVector Constraints =
      cast<InlineAsm>(Call->getCalledOperand())->ParseConstraints();
  unsigned NumOutputs = count_if(Constraints, [](const auto &Info) {
    return Info.Type == InlineAsm::isOutput;
  });
  if (NumOutputs != getNumLanes(I.getType()))
    return false;
  for (unsigned Output : seq(NumOutputs)) {
    if (!Constraints[Output].hasMatchingInput())
      return false;
    Inputs.push_back(
        Call->getArgOperand(Constraints[Output].MatchingInput - NumOutputs));
    if (Inputs.back()->getType() != getLaneType(I.getType(), Output))
      return false;
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Intrinsics
//===----------------------------------------------------------------------===//

bool tilefit::readsFixedRegister(const Instruction &I) {
  return getNVVMName(I).starts_with("read.ptx.sreg.") &&
         isPure(cast<CallInst>(I));
}

DrainOp EffectReader::describeNVVM(const CallInst &Call) {
  StringRef Name = getNVVMName(Call);
  auto [It, IsNew] = NVVMOps.try_emplace(Call.getIntrinsicID());
  if (IsNew) {
    const Function &Callee = *Call.getCalledFunction();
    It->second = describeNVVMName(Name, Callee.doesNotAccessMemory() &&
                                            Callee.willReturn() &&
                                            !Callee.isConvergent());
  }

  DrainOp Op = It->second;
  if (common::hasUnknownSignature(Call))
    return makeOp(UnknownEffects | (Op.Effects & Effect::TensorRead));
  Op.Space = getSpace(Call);
  Op.IsFence = Name == "pm.event.mask" &&
               cast<ConstantInt>(Call.getArgOperand(0))->isZero();
  Op.Load = getIntrinsicLoad(Call, Name);
  // A bfind of 64 bits; see ptx::hidesBranch.
  Op.Predicated |= Name.starts_with("flo.") &&
                   Call.getArgOperand(0)->getType()->isIntegerTy(64);
  if (Name.starts_with("setmaxnreg."))
    Op.SetsBudget = getRegisterCount(Call.getArgOperand(0));
  return Op;
}

/// Whether \p I becomes an instruction for which ptx::hidesBranch holds.
static bool hidesBranch(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (I.getOpcode() == Instruction::FDiv ||
      I.getOpcode() == Instruction::FRem ||
      (Call && Call->getIntrinsicID() == Intrinsic::sqrt))
    return !I.hasApproxFunc();
  return I.isIntDivRem();
}

static DrainOp describeIntrinsic(const IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::trap:
  case Intrinsic::ubsantrap:
    return makeOp(Effect::Abort);
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
    return makeOp(UnknownEffects);
  default:
    break;
  }
  if (isPure(Call)) {
    DrainOp Op =
        makeOp(Call.hasFnAttr(Attribute::Speculatable) ? Effect::None
                                                       : Effect::Sequenced);
    Op.Narrows = Call.getIntrinsicID() == Intrinsic::fptrunc_round;
    Op.Predicated = hidesBranch(Call);
    Op.IsUniform = true;
    return Op;
  }
  if (!Call.willReturn() || Call.isVolatile() || Call.isConvergent())
    return makeOp(UnknownEffects);
  // Markers such as llvm.assume, which holds only where it stands.
  if (Call.onlyAccessesInaccessibleMemory())
    return makeOp(Effect::Sequenced);
  // Copies and masked accesses; a lifetime marker counts as writing its object.
  if (Call.onlyAccessesArgMemory() && !isa<AnyMemIntrinsic>(Call))
    return makeOp(Call.onlyReadsMemory() ? Effect::Read : Accesses,
                  getSpace(Call));
  return isa<MemIntrinsic>(Call) ? makeOp(Accesses, getSpace(Call))
                                 : makeOp(CallEffects);
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

bool tilefit::isCopy(const Instruction &I) {
  return isa<BitCastInst, ShuffleVectorInst, InsertElementInst,
             ExtractElementInst, InsertValueInst, ExtractValueInst>(I);
}

static DrainOp describeCall(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (Callee && Callee->isDeclaration() && Callee->getName() == "__assertfail")
    return makeOp(Effect::Abort);
  if (Call.isMustTailCall())
    return makeOp(UnknownEffects);
  // Even a pure callee may be undefined for arguments that a guard rules out.
  if (isPure(Call))
    return makeOp(Effect::Sequenced);
  // A call that may not return is a guard for the branches after it. Where
  // none can follow, Abort would say that it never returns.
  bool Guards = !Call.willReturn() && !succ_empty(Call.getParent());
  return makeOp(Guards ? CallEffects | Effect::Abort : CallEffects);
}

/// Whether all threads that use the address \p Pointer mean the same bytes.
static bool isCommonAddress(const Value *Pointer) {
  const auto *Arg = dyn_cast<Argument>(getUnderlyingObject(Pointer));
  return !mayOverlap(getSpace(Pointer), MemorySpace::Local) ||
         (Arg && Arg->hasByValAttr() && Arg->onlyReadsMemory());
}

static DrainOp describeTerminator(const Instruction &I) {
  DrainOp Op;
  Op.Place = DrainOp::Role::Exit;
  Op.Predicated = I.getNumSuccessors() > 1;
  if (isa<ReturnInst>(I))
    Op.Effects = Effect::Order | Effect::Release;
  else if (!isa<BranchInst, SwitchInst, UnreachableInst>(I))
    Op.Effects = UnknownEffects;
  // After a call, it is the call that says how the thread ends.
  else if (isa<UnreachableInst>(I) &&
           none_of(*I.getParent(), IsaPred<CallInst>))
    Op.Effects = Effect::Abort;
  return Op;
}

DrainOp EffectReader::describeEffects(const Instruction &I) {
  if (I.isTerminator())
    return describeTerminator(I);
  if (const auto *Call = dyn_cast<CallInst>(&I)) {
    if (Call->isInlineAsm())
      return describeAsm(*Call);
    if (!getNVVMName(I).empty())
      return describeNVVM(*Call);
    const auto *Intrinsic = dyn_cast<IntrinsicInst>(Call);
    return Intrinsic ? describeIntrinsic(*Intrinsic) : describeCall(*Call);
  }

  DrainOp Op;
  if (isa<PHINode>(I)) {
    Op.Place = DrainOp::Role::Entry;
  } else if (const auto *Load = dyn_cast<LoadInst>(&I)) {
    Op = makeOp(Load->isSimple() ? Effect::Read : Effect::Read | Effect::Order,
                getSpace(Load->getPointerOperand()));
  } else if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    Op = makeOp(Effect::Write, getSpace(Store->getPointerOperand()));
    if (!Store->isSimple())
      Op.Effects |= Effect::Order | Effect::Release;
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    Op = makeOp(Accesses | Effect::Order | Effect::Release,
                getSpace(I.getOperand(0)));
  } else if (isa<FenceInst>(I)) {
    Op.Effects = Effect::Order;
  } else if (isa<AllocaInst>(I)) {
    Op.Effects = Effect::Boundary;
  } else if (I.isEHPad() || I.mayReadOrWriteMemory()) {
    Op.Effects = UnknownEffects;
  } else if (!isSafeToSpeculativelyExecute(&I)) {
    Op.Effects = Effect::Sequenced;
  }
  Op.Narrows = isa<FPTruncInst>(I);
  Op.IsCopy = isCopy(I);
  Op.Predicated = hidesBranch(I);
  Op.IsUniform =
      Op.Effects == Effect::None || I.isIntDivRem() ||
      (Op.Effects == Effect::Read && isCommonAddress(I.getOperand(0)));
  Op.Polls =
      hasAny(Op.Effects, Effect::Read) && hasAny(Op.Effects, Effect::Order);
  return Op;
}

DrainOp EffectReader::describe(const Instruction &I) {
  DrainOp Op = describeEffects(I);
  if (Op.Effects != Effect::Abort)
    Op.Fusion |= getFusionRole(I);
  return Op;
}

std::optional<MemoryAccess> EffectReader::getAccess(const Instruction &I) {
  if (const Value *Pointer = getLoadStorePointerOperand(&I)) {
    TypeSize Size = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I));
    if (Size.isScalable())
      return std::nullopt;
    return MemoryAccess{Pointer, 0, Size.getFixedValue()};
  }
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || common::hasUnknownSignature(*Call))
    return std::nullopt;
  StringRef Name = getNVVMName(I);
  // Each address is that of one row.
  if (Name.starts_with("ldmatrix.") || Name.starts_with("stmatrix."))
    return MemoryAccess{Call->getArgOperand(0), 0, 16};
  if (!Call->isInlineAsm())
    return std::nullopt;

  const ptx::AsmSummary &Summary = summarize(*Call);
  if (!Summary.OnlyAccess)
    return std::nullopt;
  ptx::InstructionInfo Info = ptx::describe(*Summary.OnlyAccess);
  if (!Info.Address || Info.Address->Elements.size() != 1)
    return std::nullopt;
  const ptx::Operand &Base = Info.Address->Elements[0];
  const Value *Address = getInput(*Call, Summary.NumOutputs, Base);
  if (!Address || (!Summary.Only && isTied(*Call, Base)))
    return std::nullopt;
  return MemoryAccess{Address, Base.Value, Info.Bytes};
}
