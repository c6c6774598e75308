//===- Copies.cpp - Bulk copies in LLVM IR --------------------------------===//

#include "Copies.h"
#include "Common/InlineAsm.h"
#include "Common/Intrinsics.h"
#include "Common/Signatures.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;
using common::CopySignature;

static std::optional<CopySignature> getSignature(const CallBase &Call) {
  return CopySignature::get(Call.getIntrinsicID(), Call.arg_size());
}

std::optional<CopyIntrinsic> tilefit::matchCopyIntrinsic(const CallBase &Call) {
  std::optional<CopySignature> Copy = getSignature(Call);
  if (!Copy || !isa<CallInst>(Call))
    return std::nullopt;
  if (common::hasUnknownSignature(Call))
    return CopyIntrinsic{.UnknownSignature = true};
  auto GetFlag = [&](CopySignature::Argument Which) {
    return cast<ConstantInt>(Call.getArgOperand(Copy->getIndex(Which)))
        ->getZExtValue();
  };
  return CopyIntrinsic{GetFlag(CopySignature::UsesMask) != 0,
                       Copy->hasCTAGroup() &&
                           GetFlag(CopySignature::CTAGroup) > 1};
}

bool tilefit::mayBeClusterCopy(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm ? common::mayHaveClusterCopy(Asm->getAsmString())
             : matchCopyIntrinsic(Call).has_value();
}

/// Casts go by way of a generic pointer, which is what PTX has instructions
/// for.
static Value *castToShared(IRBuilder<> &Builder, Value *Pointer) {
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer))
    Pointer = Cast->getPointerOperand();
  Type *Shared = Builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_SHARED);
  if (Pointer->getType() == Shared)
    return Pointer;
  return Builder.CreateAddrSpaceCast(
      Builder.CreateAddrSpaceCast(Pointer, Builder.getPtrTy()), Shared);
}

static void rewriteIntrinsic(CallBase &Call, const CopySignature &Copy) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Arguments;
  for (unsigned Index : Copy.getCTAArguments())
    Arguments.push_back(Call.getArgOperand(Index));
  Arguments[0] = castToShared(Builder, Arguments[0]);
  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  Function *Callee =
      Intrinsic::getOrInsertDeclaration(Call.getModule(), Copy.getCTAForm());
  Builder.CreateCall(Callee, Arguments, Bundles)->copyMetadata(Call);
  Call.eraseFromParent();
}

void tilefit::rewriteToCTAForm(CallBase &Call, ArrayRef<bool> Chosen) {
  if (std::optional<CopySignature> Copy = getSignature(Call))
    return rewriteIntrinsic(Call, *Copy);
  const auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
  Call.setCalledOperand(InlineAsm::get(
      Asm->getFunctionType(), common::withCTAForms(Asm->getAsmString(), Chosen),
      Asm->getConstraintString(), Asm->hasSideEffects(), Asm->isAlignStack(),
      Asm->getDialect(), Asm->canThrow()));
}
