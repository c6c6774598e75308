//===- tensor_drains.cu - Drains from tensor memory -----------------------===//
//
// A block fills tensor memory from In[column][lane], and drains it to bf16.
// For Hopper, tensor_memory.py then backs tensor memory with global memory.
//
//===----------------------------------------------------------------------===//

#include "tensor_memory_gemm.cu"

static __device__ void storeColumn(uint32_t Address, float Value) {
  asm volatile(
      "tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(Address),
      "f"(Value)
      : "memory");
}

/// Fills tensor memory, and calls \p Drain with the address of the warp's
/// lanes.
template <typename DrainT>
static __device__ __forceinline__ void withTile(const float *In, DrainT Drain) {
  __shared__ uint32_t Allocation;
  if (threadIdx.x < 32)
    asm volatile(
        "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 512;\n"
        "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" ::"r"(
            sharedAddress(&Allocation))
        : "memory");
  syncTensorMemory();
  uint32_t Base = Allocation, Own = Base + (threadIdx.x / 32 * 32 << 16);
#pragma unroll 1
  for (int I = 0; I < Columns; ++I)
    storeColumn(Own + I, In[(blockIdx.x * Columns + I) * Lanes + threadIdx.x]);
  asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
  Drain(Own);
  syncTensorMemory();
  if (threadIdx.x < 32)
    asm volatile(
        "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 512;" ::"r"(Base)
        : "memory");
}

template <int N>
static __device__ __forceinline__ void loadAll(float (&Values)[N],
                                               uint32_t Address) {
#pragma unroll
  for (int I = 0; I < N; I += 32)
    loadColumns(&Values[I], Address + I);
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

static __device__ uint4 packEight(const float *V) {
  return {packBF16(V[0], V[1]), packBF16(V[2], V[3]), packBF16(V[4], V[5]),
          packBF16(V[6], V[7])};
}

/// Overwrites the last of 448 columns before it converts any, so the results
/// have to be held. Out is [lane][column].
extern "C" __global__ void __launch_bounds__(Lanes, 1)
    held(const float *In, uint4 *Out) {
  withTile(In, [&](uint32_t Address) {
    constexpr int Width = 448;
    float Values[Width];
    loadAll(Values, Address);
    storeColumn(Address + Width - 1, 0);
    asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
#pragma unroll
    for (int I = 0; I < Width / 8; ++I)
      Out[(blockIdx.x * Lanes + threadIdx.x) * (Width / 8) + I] =
          packEight(&Values[I * 8]);
  });
}

/// Streams all columns into shared memory, with TMA's 128-byte swizzle, and
/// then copies them out. Out is [lane][column].
extern "C" __global__ void __launch_bounds__(Lanes, 1)
    swizzled(const float *In, uint4 *Out) {
  extern __shared__ uint4 Staged[][Lanes][8];
  withTile(In, [&](uint32_t Address) {
    float Values[Columns];
    loadAll(Values, Address);
#pragma unroll
    for (int I = 0; I < Columns / 8; ++I)
      Staged[I / 8][threadIdx.x][I % 8 ^ threadIdx.x % 8] =
          packEight(&Values[I * 8]);
  });
#pragma unroll 1
  for (int At = threadIdx.x; At < Lanes * Columns / 8; At += Lanes) {
    int Lane = At / (Columns / 8), I = At % (Columns / 8);
    Out[blockIdx.x * Lanes * Columns / 8 + At] =
        Staged[I / 8][Lane][I % 8 ^ Lane % 8];
  }
}
