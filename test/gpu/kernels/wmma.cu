//===- wmma.cu - The WMMA example, optionally tuned in the source ---------===//
//
// TUNED writes the shared form of each fragment load as inline asm.
//
//===----------------------------------------------------------------------===//

#ifdef TUNED
#include <cstdint>
#include <cuda_bf16.h>
#include <mma.h>

#define LOAD(Operand, Layout)                                                  \
  asm volatile("wmma.load." Operand ".sync.aligned." Layout                    \
               ".m16n16k16.shared.bf16 {%0, %1, %2, %3}, [%4], %5;"            \
               : "=r"(R[0]), "=r"(R[1]), "=r"(R[2]), "=r"(R[3])                \
               : "r"(uint32_t(__cvta_generic_to_shared(From))), "r"(Stride)    \
               : "memory")

template <typename Use, typename Layout>
__device__ void
loadShared(nvcuda::wmma::fragment<Use, 16, 16, 16, __nv_bfloat16, Layout> &To,
           const void *From, int Stride) {
  auto *R = reinterpret_cast<uint32_t *>(&To);
  if constexpr (__is_same(Use, nvcuda::wmma::matrix_a))
    LOAD("a", "row");
  else
    LOAD("b", "col");
}
#define load_matrix_sync loadShared
#endif

#include "wmma_gemm.cu"
