//===- Vocabulary.cpp - The qualifiers that each instruction has ----------===//
//
// A list may have more than the ISA allows, since ptxas checks that. It must
// have no word that would make its row wrong.
//
// Any instruction may name a state space. `<type>` stands for the types that
// have a width, `<shape>` for the likes of m16n8k8, and `*` for any ending.
//
//===----------------------------------------------------------------------===//

#include "Vocabulary.h"
#include "Instructions.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

#define TYPES " <type> v2 v4 v8 "
#define NARROW_TYPES                                                           \
  " b1 b2 b4 s2 s4 u2 u4 e2m1 e2m3 e3m2 e4m3 e5m2 ue4m3 ue5m3 ue8m0 "
#define SCOPES " cta cluster gpu sys "
#define ORDERS " weak relaxed acquire release acq_rel " SCOPES
#define REDUCTIONS " add and dec inc max min or xor noftz "
#define HINTS " L1 L2 L1::* L2::* "
#define CTA_GROUPS " cta_group::1 cta_group::2 "
#define SIGNALS                                                                \
  " mbarrier::complete_tx::bytes mbarrier::complete_tx::16B "                  \
  "mbarrier::report::* "
#define TENSORS                                                                \
  " tensor 1d 2d 3d 4d 5d tile tile::gather4 tile::scatter4 im2col "           \
  "im2col::w im2col::w::128 im2col_no_offs im2col_no_offs::w "                 \
  "override::global_* "
#define COPIES                                                                 \
  " async bulk bulk_group cp_mask ignore_oob multicast::cluster* " TYPES       \
      ORDERS HINTS CTA_GROUPS SIGNALS TENSORS
#define MATRICES                                                               \
  " sync aligned row col <shape> <type> sp sp::ordered_metadata satfinite "    \
  "and xor popc rn rz rm rp kind::* block_scale scale_vec::* " NARROW_TYPES
#define TENSOR_SHAPES                                                          \
  " sync aligned 16x64b 16x128b 16x256b 32x32b 16x32bx2 b32 x1 x2 x4 x8 x16 "  \
  "x32 x64 x128 "
#define IMAGES " 1d 2d 3d a1d a2d cube acube 2dms a2dms " TYPES

/// What no row for arithmetic changes its effects for, apart from `cc`.
static constexpr StringRef Arithmetic = TYPES NARROW_TYPES
    // Rounding and range.
    "rn rna rz rm rp rs rni rzi rmi rpi approx full ftz noftz sat satfinite "
    "relu oob pzo NaN xorsign abs scaled::* "
    // Integers and bits.
    "lo hi wide cc shiftamt clamp wrap l r pack to f4e b4e rc8 rc16 ecl ecr "
    // Tests.
    "eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan and or xor "
    "finite infinite number notanumber normal subnormal "
    // Video instructions.
    "add min max po shr7 shr15";

static StringRef listQualifiers(StringRef Mnemonic, bool IsArithmetic) {
  return StringSwitch<StringRef>(Mnemonic)
      .Case("createpolicy", "cvt fractional range b64" HINTS)
      .Case("spdecompress", "sp::* x1 x2 x4 x8 x16 x32 x64" TYPES NARROW_TYPES)
      .Case("clusterlaunchcontrol.query_cancel",
            "is_canceled get_first_ctaid get_first_ctaid::*" TYPES)

      // Operations of a whole warp.
      .Cases({"activemask", "elect", "match", "vote"},
             "sync all any uni ballot" TYPES)
      .Case("shfl", "sync up down bfly idx b32")
      .Case("redux", "sync abs NaN" TYPES REDUCTIONS)
      .Cases({"mma", "wmma.mma", "wgmma.mma_async"}, MATRICES)
      .Case("movmatrix", "sync aligned m8n8 trans b16")

      // Hints.
      .Cases({"applypriority", "discard", "prefetch", "prefetchu"},
             "tensormap valid_addr" HINTS)
      .Case("applypriority.async", "bulk bulk_group" HINTS TENSORS)
      .Case("cp.async.bulk.prefetch", HINTS TENSORS)
      .Case("pmevent", "mask")

      // Ordinary memory.
      .Cases({"ld", "ldu", "st"},
             "weak volatile relaxed acquire release mmio nc proxy::readonly "
             "ca cg cs cv lu wb wt L1::* L2::*" TYPES SCOPES)
      .Cases({"ldmatrix", "stmatrix"},
             "sync aligned x1 x2 x4 trans m8n8 m8n16 m16n8 m16n16 "
             "b16 b8 b8x16 b6x16_p32 b4x16_p64 s8 s4")
      .Cases({"wmma.load", "wmma.store"},
             "a b c d sync aligned row col "
             "m16n16k16 m8n32k16 m32n8k16 m16n16k8 m8n8k4 m8n8k32 m8n8k128 "
             "f16 bf16 tf32 f32 f64 s32 s8 u8 s4 u4 b1")
      .Case("st.bulk", "weak")
      .Case("tensormap.cp_fenceproxy",
            "tensormap::generic release sync aligned" SCOPES)
      .Case("tensormap.replace",
            "tile global_address rank box_dim global_dim global_stride "
            "element_stride elemtype interleave_layout swizzle_mode "
            "swizzle_atomicity fill_mode b1024 b32 b64")

      // Textures and surfaces.
      .Case("istypep", "texref samplerref surfref")
      .Cases({"tex", "tld4"}, "base level grad r g b a" IMAGES)
      .Cases({"suld", "sust", "sured"},
             "b p trap clamp zero ca cg cs cv wb wt" IMAGES REDUCTIONS)
      .Cases({"suq", "txq"},
             "level width height depth channel_data_type channel_order "
             "array_size memory_layout normalized_coords num_mipmap_levels "
             "num_samples force_unnormalized_coords filter_mode addr_mode_* "
             "b32")

      // What another warp may be waiting to see.
      .Case("atom", "cas exch" TYPES ORDERS REDUCTIONS HINTS)
      .Cases({"red", "st.async"},
             "async mmio" TYPES ORDERS REDUCTIONS HINTS SIGNALS)
      .Cases({"multimem.ld_reduce", "multimem.red", "multimem.st"},
             "async acc::f16 acc::f32" TYPES NARROW_TYPES ORDERS REDUCTIONS)
      .Case("clusterlaunchcontrol.try_cancel",
            "async multicast::cluster::all b128" SIGNALS)

      // Asynchronous copies.
      .Cases({"cp.async", "multimem.cp.async.bulk"}, "ca cg" COPIES)
      .Cases({"cp.reduce.async.bulk", "multimem.cp.reduce"}, COPIES REDUCTIONS)
      .Case("cp.async.mbarrier", "arrive noinc b64")
      .Case("cp.async.bulk.wait_group", "read sync_restrict::proxy::async")
      .Case("fabric.submit", "commit_group op_restrict::fetching")
      .Case("fabric.wait", "sync_restrict::read sync_restrict::reads")
      .StartsWith("fabric.try_", "sync multimem counted::bytes acc::f16 "
                                 "acc::f32" COPIES NARROW_TYPES REDUCTIONS)

      // Barriers and fences.
      .Case("bar", "cta sync arrive aligned")
      .Cases({"barrier", "barrier.cluster"},
             "cta cluster sync arrive wait aligned acquire relaxed release")
      .Cases({"bar.red", "bar.cta.red", "barrier.red", "barrier.cta.red"},
             "aligned and or popc pred u32")
      .Case("bar.warp", "sync")
      .Cases({"fence", "membar"},
             "sc gl mbarrier_init proxy alias async async::generic "
             "tensormap::generic fabric::fabric fabric::generic "
             "generic::fabric sync_restrict::*" ORDERS)
      .Case("griddepcontrol", "launch_dependents wait")
      .StartsWith("mbarrier.",
                  "b64 acquire relaxed release cta cluster expect_tx "
                  "noComplete parity phase_type::primary "
                  "phase_type::conditional layout::v0 layout::v1 "
                  "multicast::cluster::32b")

      // Tensor memory.
      .Case("tcgen05.ld", TENSOR_SHAPES "pack::16b")
      .Case("tcgen05.st", TENSOR_SHAPES "unpack::16b")
      .Cases({"tcgen05.alloc", "tcgen05.dealloc",
              "tcgen05.relinquish_alloc_permit"},
             "exclusive sync aligned b32" CTA_GROUPS)
      .Case("tcgen05.commit",
            "mbarrier::arrive::one b64 sync_restrict::shared::read::mma::a "
            "multicast::cluster multicast::cluster::16b "
            "multicast::cluster::32b" CTA_GROUPS)
      .Case("tcgen05.cp", "128x256b 4x256b 128x128b 64x128b 32x128b warpx2::* "
                          "warpx4 b8x16 b6x16_p32 b4x16_p64" CTA_GROUPS)
      .Case("tcgen05.mma", "ws sp ashift kind::* block_scale block16 block32 "
                           "scale_vec::* collector::* decompress::*" CTA_GROUPS)
      .Case("tcgen05.shift", "down" CTA_GROUPS)
      .Cases({"tcgen05.wait::ld", "tcgen05.wait::st", "wgmma.commit_group",
              "wgmma.fence", "wgmma.wait_group"},
             "sync aligned")

      .Case("setmaxnreg", "inc dec sync aligned u32")
      .Cases({"alloca", "nanosleep", "stackrestore", "stacksave"}, "u32 u64")
      .Cases({"bra", "brx", "call", "ret"}, "uni idx")
      .Default(IsArithmetic ? Arithmetic : StringRef());
}

static bool isBefore(StringRef A, StringRef B) {
  return A.size() != B.size() ? A.size() < B.size() : A < B;
}

Vocabulary Vocabulary::get(StringRef Mnemonic, bool IsArithmetic) {
  // Most rows have this list, and each process builds the table.
  static const Vocabulary Common(Arithmetic);
  StringRef List = listQualifiers(Mnemonic, IsArithmetic);
  return List == Arithmetic ? Common : Vocabulary(List);
}

Vocabulary::Vocabulary(StringRef List) {
  SmallVector<StringRef> Listed;
  List.split(Listed, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef Word : Listed) {
    if (Word == "<type>")
      HasTypes = true;
    else if (Word == "<shape>")
      HasShapes = true;
    else if (Word.consume_back("*"))
      Prefixes.push_back(Word);
    else
      Words.push_back(Word);
  }
  sort(Words, isBefore);
}

static bool isShape(StringRef Qualifier) {
  unsigned Size = 0;
  for (StringRef Dimension : {"m", "n", "k"})
    if (!Qualifier.consume_front(Dimension) ||
        Qualifier.consumeInteger(10, Size))
      return false;
  return Qualifier.empty();
}

bool Vocabulary::contains(StringRef Qualifier) const {
  return (HasTypes && getTypeBits(Qualifier)) || getSpace(Qualifier) ||
         binary_search(Words, Qualifier, isBefore) ||
         (HasShapes && isShape(Qualifier)) ||
         any_of(Prefixes,
                [&](StringRef Start) { return Qualifier.starts_with(Start); });
}
