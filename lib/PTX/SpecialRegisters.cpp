//===- SpecialRegisters.cpp - What a special register holds ---------------===//

#include "tilefit/PTX/SpecialRegisters.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace tilefit;

std::optional<ValueNode> ptx::describeSpecialRegister(StringRef Name) {
  auto [Base, Part] = Name.split('.');
  if (Base == "%tid" && (Part == "x" || Part == "y" || Part == "z"))
    return ValueNode{
        .Op = ValueOp::ThreadId, .Bits = 32, .Imm = uint64_t(Part[0] - 'x')};
  if (Base == "%laneid")
    return ValueNode{.Op = ValueOp::LaneId, .Bits = 32};
  if (Base == "%cluster_ctarank" || Base == "%cluster_ctaid")
    return ValueNode{.Op = ValueOp::ClusterRank, .Bits = 32};
  if (Base == "WARP_SZ")
    return ValueNode{.Op = ValueOp::Constant, .Bits = 32, .Imm = 32};
  if (is_contained<StringRef>({"%ntid", "%ctaid", "%nctaid", "%clusterid",
                               "%nclusterid", "%cluster_nctaid",
                               "%cluster_nctarank", "%aggr_smem_size",
                               "%dynamic_smem_size", "%total_smem_size"},
                              Base))
    return ValueNode{
        .Bits = 32, .Source = OpaqueSource::SpecialRegister, .Uniform = true};
  return std::nullopt;
}
