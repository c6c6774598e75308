//===- SpecialRegisters.cpp - What a special register holds ---------------===//

#include "SpecialRegisters.h"
#include "Module.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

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
    return ValueNode{.Bits = 32,
                     .Source = OpaqueSource::SpecialRegister,
                     .Uniform = true,
                     .Imm = Base == "%ntid"                     ? 1024U
                            : Base.starts_with("%cluster_ncta") ? 256U
                                                                : 0U};
  return std::nullopt;
}

Effect ptx::getSpecialRegisterEffects(StringRef Name) {
  if (StringRef Number = Name;
      Number.consume_front("%envreg") && all_of(Number, isDigit))
    return Effect::None;
  constexpr Effect Fixed = Effect::None, Changing = Effect::Sequenced;
  return StringSwitch<Effect>(Name.split('.').first)
      .Cases({"%tid", "%ntid", "%laneid", "%ctaid", "%nctaid"}, Fixed)
      .Cases({"%clusterid", "%nclusterid", "%is_explicit_cluster"}, Fixed)
      .Cases({"%cluster_ctaid", "%cluster_nctaid"}, Fixed)
      .Cases({"%cluster_ctarank", "%cluster_nctarank"}, Fixed)
      .Cases({"%nwarpid", "%nsmid", "%gridid", "%current_graph_exec"}, Fixed)
      .Cases({"WARP_SZ", "%lanemask_eq", "%lanemask_le"}, Fixed)
      .Cases({"%lanemask_lt", "%lanemask_ge", "%lanemask_gt"}, Fixed)
      .Cases({"%total_smem_size", "%aggr_smem_size"}, Fixed)
      .Cases({"%dynamic_smem_size", "%reserved_smem_offset_cap"}, Fixed)
      .Cases({"%reserved_smem_offset_begin", "%reserved_smem_offset_0"}, Fixed)
      .Cases({"%reserved_smem_offset_end", "%reserved_smem_offset_1"}, Fixed)
      .Cases({"%perctamemoryoffset", "%perctamemorysize"}, Fixed)
      .Cases({"%warpid", "%smid", "%clock", "%clock_hi", "%clock64"}, Changing)
      .Cases({"%globaltimer", "%globaltimer_lo", "%globaltimer_hi"}, Changing)
      .Default(UnknownEffects);
}

bool ptx::areSpecialRegistersUniform(const Statement &S) {
  bool Uniform = true;
  for (const Operand &O : S.Operands)
    O.forEachName([&](const Operand &Name) {
      if (Name.Sym->What == Symbol::Kind::Undeclared) {
        std::optional<ValueNode> N = describeSpecialRegister(Name.Sym->Name);
        Uniform &= N && (N->Uniform || N->Op == ValueOp::Constant ||
                         N->Op == ValueOp::ClusterRank);
      }
    });
  return Uniform;
}
