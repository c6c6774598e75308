//===- Check.cpp - What a kernel in LLVM IR will lose ---------------------===//

#include "Check.h"
#include "Common/Signatures.h"
#include "Core/Target/DynamicShared.h"
#include "Drain/FunctionModel.h"
#include "Localize/Copies.h"
#include "Localize/IRAddresses.h"
#include "PTX/Analysis/Check.h"
#include "Remarks.h"
#include "Target.h"
#include "Warpgroups.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;

using Kind = CheckOp::Kind;

static bool isKernel(const Function &F) {
  return F.getCallingConv() == CallingConv::PTX_Kernel;
}

/// The name of an NVVM intrinsic after "llvm.nvvm."; empty for anything else.
static StringRef getIntrinsicName(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  StringRef Name = Callee ? Callee->getName() : "";
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

/// An intrinsic's name is its mnemonic, with a dot for each underscore.
static std::string toMnemonic(StringRef Name) {
  std::string Mnemonic = Name.str();
  for (StringRef Word :
       {"block.scale", "expect.tx", "mbarrier.init.release", "try.wait"})
    if (size_t At = Name.find(Word); At != StringRef::npos && At != 0)
      Mnemonic[At + Word.find('.')] = '_';
  return Mnemonic;
}

namespace {

class Describer {
public:
  explicit Describer(const Module &M) {
    for (auto [Index, F] : enumerate(M))
      IndexOf[&F] = Index;
  }
  CheckFunction describe(Function &F);

private:
  void describeCall(const CallBase &Call, std::vector<CheckOp> &Ops);

  DenseMap<const Function *, unsigned> IndexOf;
  EffectReader Effects;
};

} // namespace

void Describer::describeCall(const CallBase &Call, std::vector<CheckOp> &Ops) {
  const void *Origin = static_cast<const Instruction *>(&Call);
  size_t First = Ops.size();
  const Value *Called = Call.getCalledOperand()->stripPointerCastsAndAliases();
  const auto *Callee = dyn_cast<Function>(Called);
  if (const auto *Asm = dyn_cast<InlineAsm>(Called))
    append_range(Ops, ptx::describeAsmForChecks(Asm->getAsmString(), Origin));
  else if (!Callee)
    Ops.push_back({Kind::IndirectCall, Origin});
  else if (common::hasUnknownSignature(Call))
    Ops.push_back({Kind::UnknownIntrinsic, Origin, Callee->getName().str()});
  else if (matchCopyIntrinsic(Call))
    Ops.push_back({Kind::ClusterCopy, Origin});
  else if (std::string Name = toMnemonic(getIntrinsicName(Call));
           isCheckedInstruction(Name))
    Ops.push_back({Kind::Instruction, Origin, std::move(Name)});
  else if (!Callee->isDeclaration())
    Ops.push_back({Kind::Call, Origin, "", IndexOf.at(Callee)});
  // libdevice is linked in before ptxas runs.
  else if (!Callee->isIntrinsic() && !Callee->getName().starts_with("__nv"))
    Ops.push_back({Kind::ExternalCall, Origin, Callee->getName().str()});

  // The count is an argument, of the intrinsic or of the asm.
  for (CheckOp &Op : drop_begin(Ops, First))
    if (Op.What == Kind::Instruction && Op.Name.starts_with("setmaxnreg"))
      if (unsigned Count = Effects.describe(Call).SetsBudget)
        Op = {Kind::SetRegisters, Origin, "", Count};
}

static void describeOperands(const Instruction &I, std::vector<CheckOp> &Ops) {
  const auto *Call = dyn_cast<CallBase>(&I);
  for (const Use &Operand : I.operands()) {
    if (!isa<Constant>(Operand) || (Call && Call->isCallee(&Operand)))
      continue;
    const Value *Base = getUnderlyingObject(Operand);
    if (const auto *F = dyn_cast<Function>(Base); F && !isKernel(*F))
      Ops.push_back({Kind::FunctionAddress, &I, F->getName().str()});
    if (const auto *G = dyn_cast<GlobalVariable>(Base);
        G && !G->isDeclaration() &&
        G->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      Ops.push_back({Kind::SharedVariable, &I, G->getName().str(),
                     I.getDataLayout().getTypeAllocSize(G->getValueType())});
  }
}

CheckFunction Describer::describe(Function &F) {
  CheckFunction Result{.Bounds = getLaunchBounds(F),
                       .RequiresThreads = F.hasFnAttribute("nvvm.reqntid"),
                       .IsKernel = isKernel(F)};
  if (F.isDeclaration())
    return Result;
  const Instruction *Head = &F.getEntryBlock().front();
  for (const Instruction &I : instructions(F)) {
    if (!Head->getDebugLoc() && I.getDebugLoc())
      Head = &I;
    describeOperands(I, Result.Ops);
    if (const auto *Call = dyn_cast<CallBase>(&I))
      describeCall(*Call, Result.Ops);
  }
  Result.Origin = Head;

  DenseMap<const BasicBlock *, uint8_t> Masks;
  for (CheckOp &Op : Result.Ops) {
    if (Op.What != Kind::SetRegisters || !isKernel(F))
      continue;
    if (Masks.empty())
      Masks = findWarpgroups(F);
    Op.Warpgroups =
        Masks.lookup(static_cast<const Instruction *>(Op.Origin)->getParent());
  }
  return Result;
}

/// \p Functions has an entry for each function of \p M.
static void findDynamicExtents(Module &M,
                               MutableArrayRef<CheckFunction> Functions) {
  SmallPtrSet<const void *, 2> Arrays;
  for (const GlobalVariable &G : M.globals())
    if (G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        (G.isDeclaration() || G.getValueType()->isEmptyTy()))
      Arrays.insert(static_cast<const Value *>(&G));
  if (Arrays.empty())
    return;
  IRAddresses Addresses(M);
  ArrayRef<AddressFunction> Bodies = Addresses.Program.Functions;
  for (auto [F, Summary] : zip_equal(M, Functions))
    if (!F.isDeclaration())
      Summary.DynamicExtent = findDynamicExtent(Bodies.consume_front(), Arrays,
                                                Summary.Bounds.MaxThreads);
}

/// Whether clang would give ptxas -g.
static bool isForDebugging(const Function &F) {
  const DISubprogram *Info = F.getSubprogram();
  const DICompileUnit *Unit = Info ? Info->getUnit() : nullptr;
  return Unit && Unit->getEmissionKind() == DICompileUnit::FullDebug &&
         !Unit->isOptimized();
}

PreservedAnalyses CheckPass::run(Module &M, ModuleAnalysisManager &) {
  if (!isForNVPTX(M) || !wantsRemarks(M.getContext()))
    return PreservedAnalyses::all();

  Describer D(M);
  std::vector<CheckFunction> Functions;
  for (Function &F : M)
    Functions.push_back(D.describe(F));
  if (!Options.DynamicShared)
    findDynamicExtents(M, Functions);

  for (auto [Index, F] : enumerate(M)) {
    if (!isKernel(F) || F.isDeclaration())
      continue;
    CheckOptions ForKernel = Options;
    ForKernel.IsDebug |= isForDebugging(F);
    if (!ForKernel.Arch.SM)
      ForKernel.Arch =
          Architecture::parse(F.getFnAttribute("target-cpu").getValueAsString())
              .value_or(Architecture());
    for (CheckFinding &Found : checkKernel(Functions, Index, ForKernel)) {
      Found.Report.Message.insert(0, "in " + F.getName().str() + ": ");
      emitRemark(*static_cast<const Instruction *>(Found.Origin), Found.Report);
    }
  }
  return PreservedAnalyses::all();
}

Expected<bool> tilefit::parseCheckOption(StringRef Parameter,
                                         CheckOptions &Options) {
  auto [Name, Text] = Parameter.split('=');
  bool IsMalformed = false;
  if (Name == "threads") {
    IsMalformed = Text.getAsInteger(10, Options.Threads) || !Options.Threads;
  } else if (Name == "dynamic-smem") {
    IsMalformed = Text.getAsInteger(10, Options.DynamicShared.emplace());
  } else if (Name == "arch") {
    Options.Arch = Architecture::parse(Text).value_or(Architecture());
    IsMalformed = !Options.Arch.SM;
  } else {
    return false;
  }
  if (IsMalformed)
    return createStringError("'" + Text + "' is no value for '" + Name + "'");
  return true;
}
