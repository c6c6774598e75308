//===- IRFlow.cpp - The paths through LLVM IR -----------------------------===//

#include "IRFlow.h"
#include "Common/Flow.h"
#include "Copies.h"
#include "Drain/FunctionModel.h"
#include "IRValueBuilder.h"
#include "PTX/Analysis/Flow.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;
using Kind = FlowOp::Kind;

namespace {

class Describer {
public:
  Describer(const Function &F, FlowFunction &Into,
            const DenseMap<const Function *, unsigned> &Callees)
      : F(F), Into(Into), Callees(Callees), Builder(F, Into.Graph) {}

  void run();

private:
  unsigned appendCall(const CallBase &Call, unsigned From);
  void linkSuccessors(const Instruction &Exit, unsigned From);
  ValueId getInteger(const Value *V) {
    return V->getType()->isIntegerTy() &&
                   V->getType()->getIntegerBitWidth() <= 64
               ? Builder.get(V)
               : NoValue;
  }

  const Function &F;
  FlowFunction &Into;
  const DenseMap<const Function *, unsigned> &Callees;
  IRValueBuilder Builder;
  DenseMap<const BasicBlock *, unsigned> Heads;
};

} // namespace

unsigned Describer::appendCall(const CallBase &Call, unsigned From) {
  auto GetArgument = [&](unsigned I) {
    return I < Call.arg_size() ? getInteger(Call.getArgOperand(I)) : NoValue;
  };
  const Value *Called = Call.getCalledOperand()->stripPointerCastsAndAliases();
  if (const auto *Asm = dyn_cast<InlineAsm>(Called))
    return common::appendAsm(Asm->getAsmString(), Asm->getConstraintString(),
                             &Call, GetArgument, Into, From);
  const auto *Callee = dyn_cast<Function>(Called);
  if (auto It = Callees.find(Callee); It != Callees.end())
    return Into.append(From, {Kind::Call, &Call, It->second});
  StringRef Name = Callee ? Callee->getName() : "";
  if (!Name.consume_front("llvm."))
    return ptx::appendExternalCall(Name, Into, From);
  // Many intrinsics expand into arithmetic.
  if (Call.getType()->isFPOrFPVectorTy() &&
      Call.getIntrinsicID() != Intrinsic::fma)
    From = Into.appendArithmetic(From);
  FlowOp Op = matchCopyIntrinsic(Call)
                  ? FlowOp{Kind::Copy}
                  : common::describeIntrinsic(Name, GetArgument, Into);
  Op.Origin = &Call;
  return Into.append(From, std::move(Op));
}

static Kind getKind(const Instruction &I) {
  auto GetPollKind = [](unsigned Space) {
    return common::getPollKind(Space == NVPTXAS::ADDRESS_SPACE_SHARED
                                   ? MemorySpace::Shared
                                   : MemorySpace::Generic);
  };
  switch (I.getOpcode()) {
  case Instruction::FMul:
  case Instruction::FDiv:
  case Instruction::FRem:
    return Kind::Product;
  case Instruction::FAdd:
  case Instruction::FSub:
    return Kind::Sum;
  case Instruction::Fence:
    return Kind::Poll;
  case Instruction::Load:
    if (cast<LoadInst>(I).isSimple())
      return Kind::None;
    [[fallthrough]];
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg:
    return I.use_empty()
               ? Kind::None
               : GetPollKind(
                     I.getOperand(0)->getType()->getPointerAddressSpace());
  default:
    return Kind::None;
  }
}

void Describer::linkSuccessors(const Instruction &Exit, unsigned From) {
  if (isa<ReturnInst>(Exit)) {
    Into.link(From, {FlowFunction::Return});
  } else if (const auto *Switch = dyn_cast<SwitchInst>(&Exit)) {
    ValueId Choice = getInteger(Switch->getCondition());
    for (auto Case : Switch->cases())
      Into.link(From,
                {Heads.at(Case.getCaseSuccessor()),
                 Into.addCase(Choice, Case.getCaseValue()->getLimitedValue())});
    Into.link(From,
              {Heads.at(Switch->getDefaultDest()), Into.addDefault(From)});
  } else {
    const auto *Branch = dyn_cast<BranchInst>(&Exit);
    ValueId If = Branch && Branch->isConditional()
                     ? getInteger(Branch->getCondition())
                     : NoValue;
    for (auto [Index, To] : enumerate(successors(&Exit)))
      Into.link(From, {Heads.at(To), If, Index == 0});
  }
}

void Describer::run() {
  for (const BasicBlock &Block : F)
    Heads[&Block] = Block.isEntryBlock() ? FlowFunction::Entry : Into.add();
  for (const BasicBlock &Block : F) {
    unsigned At = Heads.at(&Block);
    for (const Instruction &I : Block) {
      if (const auto *Call = dyn_cast<CallBase>(&I))
        At = appendCall(*Call, At);
      else if (Kind What = getKind(I); What != Kind::None)
        At = Into.append(At, {What});
    }
    linkSuccessors(*Block.getTerminator(), At);
  }
}

std::vector<FlowFunction>
tilefit::describeFlows(ArrayRef<Function *> Functions) {
  DenseMap<const Function *, unsigned> Callees;
  for (auto [Index, F] : enumerate(Functions))
    Callees[F] = Index;
  std::vector<FlowFunction> Flows(Functions.size());
  for (auto [F, Flow] : zip(Functions, Flows)) {
    Flow.Targets = {F->getFnAttribute("target-cpu").getValueAsString().str()};
    Flow.Bounds = getLaunchBounds(*F);
    for (StringRef Text :
         split(F->getFnAttribute("nvvm.reqntid").getValueAsString(), ','))
      if (unsigned Size = 0; !Text.trim().getAsInteger(0, Size))
        Flow.BlockSize.push_back(Size);
    Describer(*F, Flow, Callees).run();
  }
  return Flows;
}
