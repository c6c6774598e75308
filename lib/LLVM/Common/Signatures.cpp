//===- Signatures.cpp - What arguments an intrinsic takes -----------------===//

#include "Signatures.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;
using namespace tilefit;

/// A prefix of names, and a glob for their signatures in LLVM 22. The first row
/// that matches counts.
static constexpr std::pair<StringLiteral, StringLiteral> Signatures[] = {
    {"cp.async.bulk.global.to.shared.cluster", "ppprhlbb"},
#define TENSOR_COPY(Mode, Position)                                            \
  {"cp.async.bulk.tensor.g2s." Mode, "ppp" Position "hlbbr"},
    // clang-format off
    TENSOR_COPY("tile.1d", "r")
    TENSOR_COPY("tile.2d", "rr")
    TENSOR_COPY("tile.3d", "rrr")
    TENSOR_COPY("tile.4d", "rrrr")
    TENSOR_COPY("tile.5d", "rrrrr")
    TENSOR_COPY("tile.gather4.2d", "rrrrr")
    TENSOR_COPY("im2col.3d", "rrrh")
    TENSOR_COPY("im2col.4d", "rrrrhh")
    TENSOR_COPY("im2col.5d", "rrrrrhhh")
    TENSOR_COPY("im2col.w.3d", "rrrhh")
    TENSOR_COPY("im2col.w.4d", "rrrrhh")
    TENSOR_COPY("im2col.w.5d", "rrrrrhh")
    TENSOR_COPY("im2col.w.128.3d", "rrrhh")
    TENSOR_COPY("im2col.w.128.4d", "rrrrhh")
    TENSOR_COPY("im2col.w.128.5d", "rrrrrhh")
// clang-format on
#undef TENSOR_COPY

    // Generic accesses, and their shared forms.
    {"cp.async.mbarrier.arrive", "p"},
    {"ldmatrix.", "p"},
    {"mbarrier.arrive.drop.noComplete", "pr"},
    {"mbarrier.arrive.noComplete", "pr"},
    {"mbarrier.arrive", "p"},
    {"mbarrier.init", "pr"},
    {"mbarrier.inval", "p"},
    {"mbarrier.test.wait", "pl"},
    {"st.bulk", "pll"},
    {"stmatrix.", "p{r,rr,rrrr}"},
    {"tcgen05.alloc.", "pr"},
    {"tcgen05.commit.mc.", "ph"},
    {"tcgen05.commit.", "p"},

    // Values.
    {"flo.", "[rl]b"},
    {"mapa", "pr"},
    {"mulhi.", "{hh,rr,ll}"},
    {"shfl.sync.", "r[rf]rr"},
    {"shfl.", "[rf]rr"},

    // What a drain splits, or is bounded by.
    {"barrier.cta.sync.aligned.all", "r"},
    {"pm.event.mask", "h"},
    {"setmaxnreg.", "r"},
    {"tcgen05.ld.16x32bx2.", "plb"},
    {"tcgen05.ld.", "pb"},
    {"tcgen05.wait.", ""},
};

char common::getIntegerLetter(unsigned Bits) {
  return Bits == 1    ? 'b'
         : Bits == 16 ? 'h'
         : Bits == 32 ? 'r'
         : Bits == 64 ? 'l'
                      : '?';
}

bool common::isUnknownSignature(StringRef Name, StringRef Signature) {
  // The fragment of a wmma has many types, but no other pointer.
  if (Name.starts_with("wmma.") && !Name.contains(".mma."))
    return Signature.rfind('p') != 0;
  // These have no generic form.
  if (Name.starts_with("mbarrier.") && Name.contains(".scope."))
    return false;
  const auto *Row = find_if(
      Signatures, [&](const auto &R) { return Name.starts_with(R.first); });
  return Row != std::end(Signatures) &&
         !cantFail(GlobPattern::create(Row->second, /*MaxSubPatterns=*/3))
              .match(Signature);
}

bool common::hasUnknownSignature(const CallBase &Call) {
  StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID());
  if (!Name.consume_front("llvm.nvvm."))
    return false;
  std::string Signature;
  for (const Value *Argument : Call.args()) {
    Type *T = Argument->getType();
    Signature += T->isPointerTy()   ? 'p'
                 : T->isFloatTy()   ? 'f'
                 : T->isIntegerTy() ? getIntegerLetter(T->getIntegerBitWidth())
                                    : '?';
  }
  return isUnknownSignature(Name, Signature);
}
