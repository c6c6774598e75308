//===- InstructionEffects.cpp - What an LLVM instruction does -------------===//

#include "Drain/InstructionEffects.h"
#include "Drain/Slicing.h"
#include "Drain/TensorLoads.h"
#include "tilefit/PTX/Instructions.h"
#include "tilefit/PTX/Reader.h"
#include "tilefit/PTX/ValueBuilder.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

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
  switch (AddressSpace) {
  case NVPTXAS::ADDRESS_SPACE_GLOBAL:
    return MemorySpace::Global;
  case NVPTXAS::ADDRESS_SPACE_SHARED:
  case NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER:
    return MemorySpace::Shared;
  case NVPTXAS::ADDRESS_SPACE_CONST:
    return MemorySpace::Const;
  case NVPTXAS::ADDRESS_SPACE_LOCAL:
    return MemorySpace::Local;
  default:
    return MemorySpace::Generic;
  }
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

static bool isPure(const CallInst &Call) {
  return Call.doesNotAccessMemory() && !Call.mayHaveSideEffects();
}

//===----------------------------------------------------------------------===//
// Inline asm
//===----------------------------------------------------------------------===//

/// What the statement Body[\p Index] adds to the effects of its asm.
static Effect getStatementEffects(const ptx::Statement &S, unsigned Index) {
  if (S.is("ret") || S.is("exit") || S.is("brx"))
    return UnknownEffects;
  if (!S.is("bra"))
    return ptx::describe(S).Effects;
  const ptx::Symbol *Target = S.Operands.empty() ? nullptr : S.Operands[0].Sym;
  if (!Target || Target->What != ptx::Symbol::Kind::Label ||
      (S.Guard && !(S.Guard->Sym && S.Guard->Sym->isRegister())))
    return UnknownEffects;
  return Target->Index < Index ? Effect::Order : Effect::None;
}

/// Whether \p Asm does more than its operands and its instructions show: if it
/// has a name that is there for other asm to use, or overwrites an input.
static bool reachesOutside(const ptx::Function &Asm, unsigned NumOutputs) {
  SmallPtrSet<const ptx::Symbol *, 2> Targets;
  for (const ptx::Statement &S : Asm.Body)
    if (S.is("bra") && !S.Operands.empty())
      Targets.insert(S.Operands[0].Sym);

  bool Reaches = ptx::sharesRegisters(Asm);
  for (const ptx::Statement &S : Asm.Body) {
    Reaches |= S.What == ptx::Statement::Kind::Label &&
               !Targets.contains(S.Operands[0].Sym);
    ptx::forEachDef(S, ptx::describe(S), [&](const ptx::Symbol &Reg, bool) {
      Reaches |=
          Reg.AsmOperand != ptx::Symbol::None && Reg.AsmOperand >= NumOutputs;
    });
  }
  return Reaches;
}

const EffectReader::AsmSummary &EffectReader::summarize(const InlineAsm &Asm) {
  auto [It, IsNew] = Summaries.try_emplace(&Asm);
  AsmSummary &Summary = It->second;
  if (!IsNew)
    return Summary;

  DrainOp &Op = Summary.Op;
  bool ClobbersMemory = false, HasIndirect = false;
  for (const InlineAsm::ConstraintInfo &Info : Asm.ParseConstraints()) {
    Summary.NumOutputs += Info.Type == InlineAsm::isOutput;
    ClobbersMemory |= is_contained(Info.Codes, "{memory}");
    HasIndirect |= Info.isIndirect;
  }
  auto Text = expectedToOptional(ptx::readInlineAsm(Asm.getAsmString()));
  if (!Text || HasIndirect ||
      reachesOutside((*Text)->Functions.front(), Summary.NumOutputs)) {
    Op.Effects = UnknownEffects;
    return Summary;
  }
  Summary.Text = std::move(*Text);

  SmallVector<const ptx::Statement *> Statements;
  unsigned NumAccesses = 0;
  for (auto [Index, S] : enumerate(Summary.Text->Functions.front().Body)) {
    using enum ptx::Statement::Kind;
    if (is_contained({Declaration, Label, ScopeBegin, ScopeEnd}, S.What))
      continue;
    Effect Effects = getStatementEffects(S, Index);
    Op.Effects |= Effects;
    Op.Narrows |= ptx::isNarrowing(S);
    Statements.push_back(&S);
    if (!hasAny(Effects, Accesses))
      continue;
    MemorySpace Space = ptx::describe(S).Space;
    Op.Space = !NumAccesses || Op.Space == Space ? Space : MemorySpace::Generic;
    Summary.OnlyAccess = NumAccesses++ ? nullptr : &S;
  }

  // A load may bring its own wait, as each of its chunks will get one.
  if (Statements.size() == 2 && Statements[0]->is("tcgen05.ld") &&
      Statements[1]->is("tcgen05.wait::ld") && !Statements[1]->Guard)
    Statements.pop_back();
  if (Statements.size() == 1)
    Summary.Only = Statements.front();
  // Asm that does nothing but clobber memory is meant as a compiler barrier.
  if (Statements.empty() && ClobbersMemory)
    Op.Effects = Effect::Order;
  // The planner relies on these being executed, and may drop a wait.
  if (!Summary.Only || Summary.Only->Guard) {
    if (hasAny(Op.Effects, Effect::CTABarrier))
      Op.Effects =
          (Op.Effects & ~Effect::CTABarrier) | Effect::Order | Effect::Release;
    if (hasAny(Op.Effects, Effect::TensorWait))
      Op.Effects = UnknownEffects;
  }
  return Summary;
}

const ptx::Statement *EffectReader::getOnlyStatement(const CallInst &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm ? summarize(*Asm).Only : nullptr;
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

static unsigned getRegisterCount(const Value *V) {
  const auto *Count = dyn_cast_if_present<ConstantInt>(V);
  return Count ? Count->getLimitedValue(MaxRegistersPerThread + 1) : 0;
}

DrainOp EffectReader::describeAsm(const CallInst &Call) {
  const AsmSummary &Summary =
      summarize(*cast<InlineAsm>(Call.getCalledOperand()));
  DrainOp Op = Summary.Op;
  const ptx::Statement *S = Summary.Only;
  if (!S)
    return Op;
  if ((Op.Effects & ~Effect::TensorWait) == Effect::TensorRead)
    Op.Load = getAsmLoad(Call, *S);
  Op.IsFence = ptx::isSchedulingFence(*S);
  if (S->is("setmaxnreg") && S->Operands.size() == 1) {
    const ptx::Operand &Count = S->Operands[0];
    Op.SetsBudget =
        Count.is(ptx::Operand::Kind::Integer)
            ? Count.Value
            : getRegisterCount(getInput(Call, Summary.NumOutputs, Count));
  }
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

/// The name of an NVVM intrinsic behind "llvm.nvvm."; empty for anything else.
static StringRef getNVVMName(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

bool tilefit::readsFixedRegister(const Instruction &I) {
  return getNVVMName(I).starts_with("read.ptx.sreg.") &&
         isPure(cast<CallInst>(I));
}

/// PTX that does what the intrinsic \p Name does. Most names are mnemonics.
static StringRef getMnemonic(StringRef Name) {
  constexpr StringLiteral SignallingCopy =
      "cp.async.bulk.mbarrier::complete_tx::bytes";
  if (Name.starts_with("wmma."))
    return Name.contains(".load.")    ? "wmma.load"
           : Name.contains(".store.") ? "wmma.store"
                                      : "wmma.mma";
  return StringSwitch<StringRef>(Name)
      .Case("barrier.cta.sync.aligned.all", "bar.sync 0")
      .StartsWith("atomic.", "atom")
      .StartsWith("cp.async.bulk.global.to.", SignallingCopy)
      .StartsWith("cp.async.bulk.shared.cta.to.cluster", SignallingCopy)
      .StartsWith("cp.async.bulk.tensor.g2s.", SignallingCopy)
      .StartsWith("mbarrier.complete.tx", "mbarrier.complete_tx")
      .StartsWith("mbarrier.expect.tx", "mbarrier.expect_tx")
      .StartsWith("mbarrier.test.wait", "mbarrier.test_wait")
      .StartsWith("mbarrier.try.wait", "mbarrier.try_wait")
      .Case("pm.event.mask", "pmevent.mask 0")
      .Case("tcgen05.fence.after.thread.sync",
            "tcgen05.fence::after_thread_sync")
      .Case("tcgen05.fence.before.thread.sync",
            "tcgen05.fence::before_thread_sync")
      .StartsWith("tcgen05.relinq.", "tcgen05.relinquish_alloc_permit")
      .Case("tcgen05.wait.ld", "tcgen05.wait::ld")
      .Case("tcgen05.wait.st", "tcgen05.wait::st")
      .Default(Name);
}

static std::optional<Effect> lookUp(StringRef Name) {
  std::string Text = (getMnemonic(Name) + ";").str();
  auto Read = expectedToOptional(ptx::readInlineAsm(Text));
  if (!Read)
    return std::nullopt;
  ptx::InstructionInfo Info =
      ptx::describe((*Read)->Functions.front().Body.front());
  return Info.Known ? std::optional(Info.Effects) : std::nullopt;
}

static bool isNarrowing(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"d2f.", "f2bf16.", "f2f16.", "f2h.",
                                    "f32x4.to.", "ff.to.", "ff2"},
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

DrainOp EffectReader::describeNVVM(const CallInst &Call) {
  StringRef Name = getNVVMName(Call);
  auto [It, IsNew] = TableEffects.try_emplace(Call.getIntrinsicID());
  if (IsNew)
    It->second = lookUp(Name);

  DrainOp Op = makeOp(It->second.value_or(UnknownEffects), getSpace(Call));
  if (!It->second && isPure(Call) && !Call.isConvergent())
    Op.Effects = Effect::None;
  else if (Name.starts_with("read.ptx.sreg."))
    Op.Effects = Effect::Sequenced;
  Op.Narrows = isNarrowing(Name);
  Op.IsFence = Name == "pm.event.mask" &&
               cast<ConstantInt>(Call.getArgOperand(0))->isZero();
  Op.Load = getIntrinsicLoad(Call, Name);
  if (Name.starts_with("setmaxnreg."))
    Op.SetsBudget = getRegisterCount(Call.getArgOperand(0));
  return Op;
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
  if (isPure(Call) && !Call.isConvergent()) {
    DrainOp Op =
        makeOp(Call.hasFnAttr(Attribute::Speculatable) ? Effect::None
                                                       : Effect::Sequenced);
    Op.Narrows = Call.getIntrinsicID() == Intrinsic::fptrunc_round;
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
  return makeOp(isPure(Call) && !Call.isConvergent() ? Effect::Sequenced
                                                     : CallEffects);
}

static DrainOp describeTerminator(const Instruction &I) {
  DrainOp Op;
  Op.Place = DrainOp::Role::Exit;
  if (isa<ReturnInst>(I))
    Op.Effects = Effect::Order | Effect::Release;
  else if (!isa<BranchInst, SwitchInst, UnreachableInst>(I))
    Op.Effects = UnknownEffects;
  // Behind a call, it is the call that says how the thread ends.
  else if (isa<UnreachableInst>(I) &&
           none_of(*I.getParent(), IsaPred<CallInst>))
    Op.Effects = Effect::Abort;
  return Op;
}

DrainOp EffectReader::describe(const Instruction &I) {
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
    Op.Effects = Accesses | Effect::Order | Effect::Release;
  } else if (isa<FenceInst>(I)) {
    Op.Effects = Effect::Order;
  } else if (isa<AllocaInst>(I) || I.isEHPad() || I.mayReadOrWriteMemory()) {
    Op.Effects = UnknownEffects;
  } else if (!isSafeToSpeculativelyExecute(&I)) {
    Op.Effects = Effect::Sequenced;
  }
  Op.Narrows = isa<FPTruncInst>(I);
  Op.IsCopy = isCopy(I);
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
  if (!Call)
    return std::nullopt;
  StringRef Name = getNVVMName(I);
  // Each address is that of one row.
  if (Name.starts_with("ldmatrix.") || Name.starts_with("stmatrix."))
    return MemoryAccess{Call->getArgOperand(0), 0, 16};
  if (!Call->isInlineAsm())
    return std::nullopt;

  const AsmSummary &Summary =
      summarize(*cast<InlineAsm>(Call->getCalledOperand()));
  if (!Summary.OnlyAccess)
    return std::nullopt;
  ptx::InstructionInfo Info = ptx::describe(*Summary.OnlyAccess);
  if (!Info.Address || Info.Address->Elements.size() != 1)
    return std::nullopt;
  const ptx::Operand &Base = Info.Address->Elements[0];
  if (const Value *Address = getInput(*Call, Summary.NumOutputs, Base))
    return MemoryAccess{Address, Base.Value, Info.Bytes};
  return std::nullopt;
}
