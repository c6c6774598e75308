//===- Copies.cpp - Bulk copies in LLVM IR --------------------------------===//

#include "Copies.h"
#include "tilefit/PTX/Addresses.h"
#include "tilefit/PTX/Reader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;

static Intrinsic::ID getCTAForm(Intrinsic::ID ID) {
  switch (ID) {
  case Intrinsic::nvvm_cp_async_bulk_global_to_shared_cluster:
    return Intrinsic::nvvm_cp_async_bulk_global_to_shared_cta;
#define TENSOR_COPY(Mode)                                                      \
  case Intrinsic::nvvm_cp_async_bulk_tensor_g2s_##Mode:                        \
    return Intrinsic::nvvm_cp_async_bulk_tensor_g2s_cta_##Mode;
    TENSOR_COPY(tile_1d)
    TENSOR_COPY(tile_2d)
    TENSOR_COPY(tile_3d)
    TENSOR_COPY(tile_4d)
    TENSOR_COPY(tile_5d)
    TENSOR_COPY(tile_gather4_2d)
    TENSOR_COPY(im2col_3d)
    TENSOR_COPY(im2col_4d)
    TENSOR_COPY(im2col_5d)
    TENSOR_COPY(im2col_w_3d)
    TENSOR_COPY(im2col_w_4d)
    TENSOR_COPY(im2col_w_5d)
    TENSOR_COPY(im2col_w_128_3d)
    TENSOR_COPY(im2col_w_128_4d)
    TENSOR_COPY(im2col_w_128_5d)
#undef TENSOR_COPY
  default:
    return Intrinsic::not_intrinsic;
  }
}

namespace {

/// The last arguments of a copy in its cluster form. A tensor copy alone has
/// the CTAGroup.
enum TrailingArgument : uint8_t { Mask, Hint, UsesMask, UsesHint, CTAGroup };

} // namespace

static bool isTensorCopy(const CallBase &Call) {
  return Call.getIntrinsicID() !=
         Intrinsic::nvvm_cp_async_bulk_global_to_shared_cluster;
}

static unsigned getIndex(const CallBase &Call, TrailingArgument Which) {
  return Call.arg_size() - CTAGroup - isTensorCopy(Call) + Which;
}

std::optional<CopyIntrinsic> tilefit::matchCopyIntrinsic(const CallBase &Call) {
  if (!getCTAForm(Call.getIntrinsicID()) || !isa<CallInst>(Call))
    return std::nullopt;
  auto GetFlag = [&](TrailingArgument Which) {
    return cast<ConstantInt>(Call.getArgOperand(getIndex(Call, Which)))
        ->getZExtValue();
  };
  return CopyIntrinsic{GetFlag(UsesMask) != 0,
                       isTensorCopy(Call) && GetFlag(CTAGroup) > 1};
}

bool tilefit::mayBeClusterCopy(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Asm)
    return matchCopyIntrinsic(Call).has_value();
  StringRef Text = Asm->getAsmString();
  return Text.split("cp.async.bulk")
      .second.split(".shared::cluster")
      .second.contains(".global");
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

static void rewriteIntrinsic(CallBase &Call) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Arguments(Call.arg_begin(),
                                 Call.arg_begin() + getIndex(Call, Mask));
  Arguments[0] = castToShared(Builder, Arguments[0]);
  Arguments.push_back(Call.getArgOperand(getIndex(Call, Hint)));
  Arguments.push_back(Call.getArgOperand(getIndex(Call, UsesHint)));
  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  Function *Callee = Intrinsic::getOrInsertDeclaration(
      Call.getModule(), getCTAForm(Call.getIntrinsicID()));
  Builder.CreateCall(Callee, Arguments, Bundles)->copyMetadata(Call);
  Call.eraseFromParent();
}

void tilefit::rewriteToCTAForm(CallBase &Call, ArrayRef<bool> Chosen) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (!Asm)
    return rewriteIntrinsic(Call);

  std::unique_ptr<ptx::Module> M =
      cantFail(ptx::readInlineAsm(Asm->getAsmString()));
  ptx::TextEdits Edits;
  for (const ptx::Statement &S :
       make_filter_range(M->Functions.front().Body, ptx::isClusterCopy))
    if (Chosen.consume_front())
      ptx::rewriteToCTAForm(S, Edits);
  Call.setCalledOperand(
      InlineAsm::get(Asm->getFunctionType(), Edits.apply(M->Text),
                     Asm->getConstraintString(), Asm->hasSideEffects(),
                     Asm->isAlignStack(), Asm->getDialect(), Asm->canThrow()));
}
