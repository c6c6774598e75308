//===- SharedOps.cuh - Instructions on typed pointers -----------*- C++ -*-===//
//
// Each call is one PTX instruction, in the form that its pointers' types allow.
// Alignment, fences and waits are the caller's business, as they are in PTX.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_DEVICE_SHAREDOPS_CUH
#define TILEFIT_DEVICE_SHAREDOPS_CUH

#include "tilefit/Device/SharedPtr.cuh"

namespace tilefit {

// An asm string must be a literal, so the variants are spelled by macros.
#define TILEFIT_TMA(Emit)                                                      \
  constexpr int Rank = sizeof...(Coordinates);                                 \
  static_assert(Rank >= 1 && Rank <= 5, "a tensor has 1 to 5 dimensions");     \
  const int32_t C[5] = {int32_t(Coordinates)...};                              \
  if constexpr (Rank == 1)                                                     \
    Emit("1d", "{%0}");                                                        \
  else if constexpr (Rank == 2)                                                \
    Emit("2d", "{%0, %1}");                                                    \
  else if constexpr (Rank == 3)                                                \
    Emit("3d", "{%0, %1, %2}");                                                \
  else if constexpr (Rank == 4)                                                \
    Emit("4d", "{%0, %1, %2, %3}");                                            \
  else                                                                         \
    Emit("5d", "{%0, %1, %2, %3, %4}")
#define TILEFIT_COORDINATES                                                    \
  "r"(C[0]), "r"(C[1]), "r"(C[2]), "r"(C[3]), "r"(C[4])
#define TILEFIT_LOAD(Space, Rank, List)                                        \
  asm volatile("cp.async.bulk.tensor." Rank ".shared::" Space                  \
               ".global.tile.mbarrier::complete_tx::bytes [%5], [%6, " List    \
               "], [%7];" ::TILEFIT_COORDINATES,                               \
               "r"(To.raw()), "l"(Map), "r"(Barrier.raw())                     \
               : "memory")
#define TILEFIT_LOAD_CTA(Rank, List) TILEFIT_LOAD("cta", Rank, List)
#define TILEFIT_LOAD_CLUSTER(Rank, List) TILEFIT_LOAD("cluster", Rank, List)
#define TILEFIT_STORE(Rank, List)                                              \
  asm volatile("cp.async.bulk.tensor." Rank                                    \
               ".global.shared::cta.tile.bulk_group [%5, " List                \
               "], [%6];" ::TILEFIT_COORDINATES,                               \
               "l"(Map), "r"(From.raw())                                       \
               : "memory")

/// Copies the box of the tensor map \p Map at 1 to 5 \p Coordinates into this
/// CTA, and counts its bytes on the mbarrier \p Barrier. Needs PTX 8.6.
template <typename T, typename... Ints>
TILEFIT_DEVICE void tmaLoad(SharedPtr<T> To, const void *Map,
                            SharedPtr<uint64_t> Barrier, Ints... Coordinates) {
  TILEFIT_TMA(TILEFIT_LOAD_CTA);
}

/// The same into any CTA of the cluster. Both pointers must be in that CTA.
template <typename T, typename... Ints>
TILEFIT_DEVICE void tmaLoad(ClusterSharedPtr<T> To, const void *Map,
                            ClusterSharedPtr<uint64_t> Barrier,
                            Ints... Coordinates) {
  TILEFIT_TMA(TILEFIT_LOAD_CLUSTER);
}

/// Copies \p From to the box of \p Map at \p Coordinates, in a bulk group.
template <typename T, typename... Ints>
TILEFIT_DEVICE void tmaStore(const void *Map, SharedPtr<T> From,
                             Ints... Coordinates) {
  TILEFIT_TMA(TILEFIT_STORE);
}

#undef TILEFIT_TMA
#undef TILEFIT_COORDINATES
#undef TILEFIT_LOAD
#undef TILEFIT_LOAD_CTA
#undef TILEFIT_LOAD_CLUSTER
#undef TILEFIT_STORE

/// cp.async of \p Bytes from global memory. Only the first \p Valid are read;
/// the rest become zero. A copy of 16 bytes bypasses L1.
template <int Bytes, typename T>
TILEFIT_DEVICE void cpAsync(SharedPtr<T> To, const void *From,
                            uint32_t Valid = Bytes) {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16,
                "cp.async copies 4, 8 or 16 bytes");
#define TILEFIT_COPY(Cache)                                                    \
  asm volatile("cp.async." Cache                                               \
               ".shared.global [%0], [%1], %2, %3;" ::"r"(To.raw()),           \
               "l"(detail::toGlobal(From)), "n"(Bytes), "r"(Valid)             \
               : "memory")
  if constexpr (Bytes == 16)
    TILEFIT_COPY("cg");
  else
    TILEFIT_COPY("ca");
#undef TILEFIT_COPY
}

enum class Transpose : bool { No, Yes };

#define TILEFIT_MATRICES(Emit, Trans, Reg)                                     \
  do {                                                                         \
    static_assert(N == 1 || N == 2 || N == 4, "1, 2 or 4 matrices");           \
    if constexpr (N == 1)                                                      \
      Emit("x1" Trans, "{%0}", "[%1]", Reg(R[0]));                             \
    else if constexpr (N == 2)                                                 \
      Emit("x2" Trans, "{%0, %1}", "[%2]", Reg(R[0]), Reg(R[1]));              \
    else                                                                       \
      Emit("x4" Trans, "{%0, %1, %2, %3}", "[%4]", Reg(R[0]), Reg(R[1]),       \
           Reg(R[2]), Reg(R[3]));                                              \
  } while (false)
#define TILEFIT_LOAD(Shape, List, Address, ...)                                \
  asm volatile("ldmatrix.sync.aligned.m8n8." Shape ".shared.b16 " List         \
               ", " Address ";"                                                \
               : __VA_ARGS__                                                   \
               : "r"(Row.raw())                                                \
               : "memory")
#define TILEFIT_STORE(Shape, List, Address, ...)                               \
  asm volatile("stmatrix.sync.aligned.m8n8." Shape ".shared.b16 " Address      \
               ", " List ";" ::__VA_ARGS__,                                    \
               "r"(Row.raw())                                                  \
               : "memory")

/// The warp loads N 8x8 matrices of 16-bit elements. Lane I gives row I % 8 of
/// matrix I / 8.
template <Transpose Trans = Transpose::No, int N, typename T>
TILEFIT_DEVICE void ldmatrix(uint32_t (&R)[N], SharedPtr<T> Row) {
  if constexpr (Trans == Transpose::Yes)
    TILEFIT_MATRICES(TILEFIT_LOAD, ".trans", "=r");
  else
    TILEFIT_MATRICES(TILEFIT_LOAD, "", "=r");
}

/// The reverse of ldmatrix.
template <Transpose Trans = Transpose::No, int N, typename T>
TILEFIT_DEVICE void stmatrix(SharedPtr<T> Row, const uint32_t (&R)[N]) {
  if constexpr (Trans == Transpose::Yes)
    TILEFIT_MATRICES(TILEFIT_STORE, ".trans", "r");
  else
    TILEFIT_MATRICES(TILEFIT_STORE, "", "r");
}

#undef TILEFIT_MATRICES
#undef TILEFIT_LOAD
#undef TILEFIT_STORE

/// The warp allocates \p Columns of tensor memory, and writes their address to
/// \p Result.
template <int CTAGroup = 1>
TILEFIT_DEVICE void tcgen05Alloc(SharedPtr<uint32_t> Result, uint32_t Columns) {
  static_assert(CTAGroup == 1 || CTAGroup == 2, "a CTA group has 1 or 2 CTAs");
#define TILEFIT_ALLOC(Group)                                                   \
  asm volatile("tcgen05.alloc.cta_group::" Group                               \
               ".sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(Result.raw()),  \
               "r"(Columns)                                                    \
               : "memory")
  if constexpr (CTAGroup == 1)
    TILEFIT_ALLOC("1");
  else
    TILEFIT_ALLOC("2");
#undef TILEFIT_ALLOC
}

/// The swizzle of a wgmma operand. The values are the descriptor's.
enum class WgmmaSwizzle : uint8_t { None = 0, B128 = 1, B64 = 2, B32 = 3 };

/// The swizzle of a tcgen05 operand. B128Atom32 moves units of 32 bytes, and
/// the others of 16.
enum class Tcgen05Swizzle : uint8_t {
  None = 0,
  B128Atom32 = 1,
  B128 = 2,
  B64 = 4,
  B32 = 6
};

namespace detail {

/// The fields that both kinds of descriptor have. Those that may hold an
/// address have \p AddressBits.
template <int AddressBits>
TILEFIT_DEVICE uint64_t describeMatrix(uint32_t Start, uint32_t LeadingBytes,
                                       uint32_t StrideBytes,
                                       uint32_t BaseOffset) {
  constexpr uint32_t Address = (1U << AddressBits) - 1, Stride = 0x3FFF;
  return uint64_t(Start >> 4 & Address) |
         uint64_t(LeadingBytes >> 4 & Address) << 16 |
         uint64_t(StrideBytes >> 4 & Stride) << 32 |
         uint64_t(BaseOffset & 7) << 49;
}

} // namespace detail

/// The descriptor of a matrix for wgmma. \p Start and both distances must be
/// multiples of 16 bytes.
template <typename T>
TILEFIT_DEVICE uint64_t wgmmaDescriptor(SharedPtr<T> Start,
                                        uint32_t LeadingBytes,
                                        uint32_t StrideBytes,
                                        WgmmaSwizzle Swizzle,
                                        uint32_t BaseOffset = 0) {
  return detail::describeMatrix<14>(Start.raw(), LeadingBytes, StrideBytes,
                                    BaseOffset) |
         uint64_t(Swizzle) << 62;
}

/// The same for tcgen05.mma and tcgen05.cp. It reaches past 256 KiB, as the
/// shared memory of sm_107 does.
template <typename T>
TILEFIT_DEVICE uint64_t tcgen05Descriptor(SharedPtr<T> Start,
                                          uint32_t LeadingBytes,
                                          uint32_t StrideBytes,
                                          Tcgen05Swizzle Swizzle,
                                          uint32_t BaseOffset = 0) {
  constexpr uint64_t Version = uint64_t(1) << 46;
  return detail::describeMatrix<15>(Start.raw(), LeadingBytes, StrideBytes,
                                    BaseOffset) |
         Version | uint64_t(Swizzle) << 61;
}

} // namespace tilefit

#endif // TILEFIT_DEVICE_SHAREDOPS_CUH
