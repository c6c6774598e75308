//===- Intrinsics.cpp - What Localize knows of intrinsics -----------------===//

#include "Intrinsics.h"
#include "PTX/IR/SpecialRegisters.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::common;

ValueNode common::describeSpecialRegister(StringRef Name) {
  std::string InPTX = Name.consume_front("cluster.") ? "%cluster_" : "%";
  InPTX += Name;
  return ptx::describeSpecialRegister(Name == "warpsize" ? "WARP_SZ" : InPTX)
      .value_or(ValueNode{.Source = OpaqueSource::SpecialRegister});
}

bool common::permutesBits(StringRef Name) {
  static constexpr StringLiteral Words[] = {
      // Moves of bits.
      "fsh", "shl", "bswap", "bitreverse", "prmt", "bmsk",
      // Products. MLIR calls dp2a and dp4a `dot.accumulate`.
      "mul", "idp", "dot.accumulate",
      // No coefficient is followed through floating point.
      "fpto", "f2i", "f2ui", "f2ll", "f2ull", "d2i", "d2ui", "d2ll", "d2ull"};
  return any_of(Words, [&](StringRef Word) { return Name.contains(Word); });
}

bool common::countsBits(StringRef Name) {
  static constexpr StringLiteral Words[] = {"ctpop", "ctlz", "cttz", "nvvm.fns",
                                            "nvvm.flo."};
  return any_of(Words, [&](StringRef Word) { return Name.contains(Word); });
}

static Intrinsic::ID findCTAForm(Intrinsic::ID ID) {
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

std::optional<CopySignature> CopySignature::get(Intrinsic::ID ID,
                                                unsigned NumArguments) {
  CopySignature Copy;
  Copy.CTAForm = findCTAForm(ID);
  Copy.IsTensor = ID != Intrinsic::nvvm_cp_async_bulk_global_to_shared_cluster;
  Copy.FirstTrailing = NumArguments - CTAGroup - Copy.IsTensor;
  return Copy.CTAForm ? std::optional(Copy) : std::nullopt;
}

SmallVector<unsigned> CopySignature::getCTAArguments() const {
  SmallVector<unsigned> Indices = to_vector(seq(FirstTrailing));
  Indices.append({getIndex(Hint), getIndex(UsesHint)});
  return Indices;
}
