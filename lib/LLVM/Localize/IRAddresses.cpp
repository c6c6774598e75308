//===- IRAddresses.cpp - Describing LLVM IR to the solver -----------------===//

#include "IRAddresses.h"
#include "Accesses.h"
#include "Common/PeerSigns.h"
#include "Common/Signatures.h"
#include "Conditions.h"
#include "Copies.h"
#include "Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilefit;

static bool isClusterOfOne(const Function &F) {
  return any_of(
      ArrayRef<StringRef>{"nvvm.cluster_dim", "nvvm.maxclusterrank"},
      [&](StringRef Name) {
        return F.hasFnAttribute(Name) &&
               all_of(split(F.getFnAttribute(Name).getValueAsString(), ','),
                      [](StringRef Size) { return Size.trim() == "1"; });
      });
}

/// Whether a direct call is sure to run this body with the arguments it shows.
static bool isFollowed(const Function &F) {
  return !F.isDeclaration() && !F.isInterposable() && !F.isVarArg() &&
         !F.hasFnAttribute(Attribute::Naked);
}

static void describeHeader(const Function &F, AddressFunction &Into) {
  Into.Name = F.getName();
  Into.IsKernel = F.getCallingConv() == CallingConv::PTX_Kernel;
  Into.ClusterOfOne = Into.IsKernel && isClusterOfOne(F);
  if (any_of(F.getAttributes().getFnAttrs(), [](Attribute A) {
        return A.isStringAttribute() && A.getKindAsString().contains("cluster");
      }))
    Into.Sign = PeerSign::Cluster;
  if (!Into.IsKernel)
    Into.Graph.noteBranch();
  Into.Visible = !F.hasLocalLinkage();
  Into.AddressTaken = F.hasAddressTaken() || !isFollowed(F);
  Into.Discardable = F.hasLinkOnceODRLinkage() && !Into.IsKernel &&
                     (!F.hasComdat() || F.getComdat()->getUsers().size() == 1);
  Into.SM = getSM(F);
  Into.PTXVersion =
      parsePTXVersion(F.getFnAttribute("target-features").getValueAsString());
}

namespace {

class BodyDescriber {
public:
  BodyDescriber(IRValueBuilder &Builder, AddressFunction &Into,
                const DenseMap<const Function *, unsigned> &Indices)
      : Builder(Builder), Into(Into), Indices(Indices) {}

  void run(Function &F);

private:
  void describe(const Instruction &I);
  void describeStore(ValueId Address, const Value *Data);
  void describeCall(const CallBase &Call);
  void describeIntrinsic(const CallBase &Call);
  void leak(const Value *V, ValueId To = NoValue);
  const Constant *getCopiedConstant(const MemTransferInst &Transfer);

  IRValueBuilder &Builder;
  AddressFunction &Into;
  const DenseMap<const Function *, unsigned> &Indices;
};

} // namespace

void BodyDescriber::leak(const Value *V, ValueId To) {
  if (V->getType()->isSized())
    for (ValueId Part : Builder.getAll(V))
      Into.Steps.push_back(Step::leak(Part, To));
}

void BodyDescriber::describeStore(ValueId Address, const Value *Data) {
  common::describeStore(Into, Address, Builder.getScalars(Data->getType()),
                        Builder.getAll(Data));
}

void BodyDescriber::describeCall(const CallBase &Call) {
  CallSite Site;
  Site.Origin = &Call;
  const Function *Callee = Call.getCalledFunction();
  if (Callee && isFollowed(*Callee))
    Site.Callee = Indices.at(Callee);
  Site.MaySynchronize = !Call.hasFnAttr(Attribute::NoSync) &&
                        !(Callee && Callee->isDeclaration() &&
                          isReportingFunction(Callee->getName()));
  for (const Use &Operand : Call.data_ops()) {
    unsigned Param = Operand.getOperandNo();
    common::Shape Scalars = Builder.getScalars(Operand->getType());
    if (Scalars.empty() || !Call.isArgOperand(&Operand)) {
      leak(Operand);
    } else if (Call.isByValArgument(Param)) {
      uint64_t Bytes =
          Call.getDataLayout().getTypeAllocSize(Call.getParamByValType(Param));
      Site.Arguments.push_back(
          {Param, 0, Builder.get(Operand),
           uint32_t(std::clamp<uint64_t>(Bytes, 1, INT32_MAX))});
    } else {
      for (auto [Part, Scalar] : zip(Builder.getAll(Operand), Scalars))
        Site.Arguments.push_back({Param, Scalar.Offset, Part, 0});
    }
  }
  Into.addCall(std::move(Site));
}

/// What \p Transfer copies, if that is the whole of a constant. clang gives a
/// local table its first value that way.
const Constant *
BodyDescriber::getCopiedConstant(const MemTransferInst &Transfer) {
  const auto *From = dyn_cast<GlobalVariable>(Transfer.getSource());
  const auto *Length = dyn_cast<ConstantInt>(Transfer.getLength());
  if (!From || !Length || !From->isConstant() ||
      !From->hasDefinitiveInitializer() ||
      Builder.getScalars(From->getValueType()).empty())
    return nullptr;
  uint64_t Size = From->getDataLayout().getTypeAllocSize(From->getValueType());
  return Length->equalsInt(Size) ? From->getInitializer() : nullptr;
}

void BodyDescriber::describeIntrinsic(const CallBase &Call) {
  if (std::optional<CopyIntrinsic> Copy = matchCopyIntrinsic(Call);
      Copy && Copy->UnknownSignature)
    Into.Copies.push_back(
        {.Readable = false, .Origin = &Call, .UnknownForm = true});
  else if (Copy)
    Into.Copies.push_back({Builder.get(Call.getArgOperand(0)),
                           Builder.get(Call.getArgOperand(1)), Copy->Multicast,
                           Copy->CTAPair, /*Readable=*/true, &Call});
  if (std::optional<AccessSite::Kind> What = matchAccessIntrinsic(Call))
    Into.Accesses.push_back({*What,
                             common::hasUnknownSignature(Call)
                                 ? NoValue
                                 : Builder.get(Call.getArgOperand(0)),
                             &Call});

  if (const auto *Memory = dyn_cast<MemIntrinsic>(&Call);
      Memory && isa<MemTransferInst, MemSetInst>(Call)) {
    const auto *Transfer = dyn_cast<MemTransferInst>(Memory);
    const auto *Length = dyn_cast<ConstantInt>(Memory->getLength());
    if (const Constant *Table =
            Transfer ? getCopiedConstant(*Transfer) : nullptr)
      return describeStore(Builder.get(Memory->getRawDest()), Table);
    if (Length && !Length->isZero() && !Length->uge(INT32_MAX)) {
      Into.Steps.push_back(
          Step::copy(Builder.get(Memory->getRawDest()),
                     Transfer ? Builder.get(Transfer->getRawSource()) : NoValue,
                     Length->getZExtValue()));
      return;
    }
  }
  if (!Call.mayReadOrWriteMemory() || Call.onlyAccessesInaccessibleMemory())
    return;
  // It may write its values through its first pointer, as an atomic does.
  const Use *Pointer = find_if(Call.args(), [](const Value *Argument) {
    return Argument->getType()->isPointerTy();
  });
  ValueId To = Pointer != Call.arg_end() ? Builder.get(*Pointer) : NoValue;
  // NVVM's intrinsics take pointers to use them, never to store them.
  bool IsTarget = Call.getCalledFunction()->isTargetIntrinsic();
  for (const Value *Argument : Call.args())
    if (!Argument->getType()->isPointerTy())
      leak(Argument, To);
    else if (IsTarget)
      Into.Steps.push_back(Step::expose(Builder.get(Argument)));
    else
      leak(Argument);
}

void BodyDescriber::describe(const Instruction &I) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  if (Intrinsic && Intrinsic->isAssumeLikeIntrinsic() &&
      I.getType()->isVoidTy())
    return;
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !mayBeClusterCopy(*Call))
    Into.noteSign(common::getPeerSign(I));
  IRValueBuilder::Nodes Results;
  if (I.getType()->isSized() || Call)
    Results = Builder.getAll(&I);

  if (Call) {
    Into.Cloneable &= !Call->cannotDuplicate();
    if (IRValueBuilder::isPlainCall(*Call))
      describeCall(*Call);
    else if (Call->isInlineAsm())
      Builder.describeAsm(*Call, Into);
    else
      describeIntrinsic(*Call);
  } else if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    describeStore(Builder.get(Store->getPointerOperand()),
                  Store->getValueOperand());
  } else if (isa<LoadInst>(I)) {
    for (ValueId Part : Results)
      if (Into.Graph[Part].Op == ValueOp::Load)
        Into.Steps.push_back(Step::load(Part));
      else
        Into.Steps.push_back(Step::expose(Builder.get(I.getOperand(0))));
  } else if (const auto *Return = dyn_cast<ReturnInst>(&I)) {
    if (const Value *Result = Return->getReturnValue())
      describeStore(Into.Graph.add(ValueOp::ParamAddress, 64, {}, nullptr,
                                   ValueNode::ResultSlot),
                    Result);
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    ValueId Address = Builder.get(I.getOperand(0));
    Into.Steps.push_back(Step::expose(Address));
    for (const Value *Operand : drop_begin(I.operands()))
      leak(Operand, Address);
  } else if (I.mayReadOrWriteMemory()) {
    for (const Value *Operand : I.operands())
      leak(Operand);
  }
}

void BodyDescriber::run(Function &F) {
  for (const Argument &Arg : F.args())
    if (Arg.getType()->isSized())
      Builder.getAll(&Arg);
  IRConditions Conditions(F, Builder, Into.Graph);
  for (const BasicBlock &Block : F) {
    Into.Cloneable &= !Block.hasAddressTaken();
    if (Block.getUniquePredecessor() != Block.getPrevNode() ||
        !Block.getPrevNode())
      Into.Steps.push_back(Step::merge());
    Into.addSites(
        [&] {
          for (const Instruction &I : Block)
            describe(I);
        },
        [&] { return Conditions.get(Block); });
    Into.Graph.noteBranch();
    Conditions.describeEdges(Block);
  }
}

IRAddresses::IRAddresses(Module &M) {
  DenseMap<const Function *, unsigned> Indices;
  for (Function &F : M)
    if (!F.isDeclaration()) {
      Indices[&F] = Functions.size();
      Functions.push_back(&F);
    }
  Program.Functions.resize(Functions.size());
  for (auto [F, Into] : zip(Functions, Program.Functions)) {
    describeHeader(*F, Into);
    Builders.push_back(std::make_unique<IRValueBuilder>(*F, Into.Graph));
    BodyDescriber(*Builders.back(), Into, Indices).run(*F);
  }

  auto Mark = [&](StringRef Name) {
    if (auto It = Indices.find(M.getFunction(Name)); It != Indices.end())
      Program.Functions[It->second].AddressTaken = true;
  };
  common::forEachWord(M.getModuleInlineAsm(), Mark);
  for (const Function *F : Functions)
    for (const Instruction &I : instructions(*F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        if (const auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand());
            Asm && common::mayNameFunction(Asm->getAsmString()))
          common::forEachWord(Asm->getAsmString(), Mark);
}
