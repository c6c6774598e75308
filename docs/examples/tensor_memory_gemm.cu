//===- tensor_memory_gemm.cu - A tcgen05 GEMM for sm_100a -----------------===//
//
// C = A * transpose(B) in bf16, where A is M x K and B is N x K, row-major.
//
// A 256 x 256 tile fills tensor memory, so each of the 128 threads drains 512
// floats. The epilogue is written the plain way: load them all, then convert
// and store them. That cannot fit 255 registers, and spills. tilefit moves each
// load next to its conversions and stores.
//
// Launch (N / 256, M / 256) blocks of 128 threads, with sizeof(Storage) bytes
// of dynamic shared memory. K is a positive multiple of 64. Both tensor maps
// have a box of 64 x 256 and the 128-byte swizzle.
//
//===----------------------------------------------------------------------===//

#include "tma_pipeline.cuh"

constexpr int TileM = 256, TileN = 256, TileK = 64;
// Tensor memory has 128 lanes, so the tile's two halves lie side by side.
constexpr int Lanes = 128, Halves = TileM / Lanes, Columns = Halves * TileN;
using Ring = Pipeline<TileM, TileN, TileK, /*NumStages=*/3>;

struct Storage {
  Ring Slices;
  Barrier Multiplied;
  uint32_t Accumulator; ///< An address in tensor memory.
};

/// The descriptor of a K-major operand with the 128-byte swizzle.
__device__ inline uint64_t describe(const uint16_t *Operand) {
  constexpr uint64_t EightRows = 8 * TileK * sizeof(uint16_t);
  constexpr uint64_t Version = 1, Swizzle128 = 2;
  return (sharedAddress(Operand) & 0x7FFFF) >> 4 | EightRows >> 4 << 32 |
         Version << 46 | Swizzle128 << 61;
}

/// Starts one Lanes x TileN x 16 product, which adds to \p Sum or replaces it.
__device__ inline void multiply(uint32_t Sum, const uint16_t *A,
                                const uint16_t *B, bool Add) {
  constexpr uint32_t F32Sum = 1 << 4, BF16Operands = 1 << 7 | 1 << 10;
  constexpr uint32_t Shape = TileN / 8 << 17 | Lanes / 16 << 24;
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %4, 0;\n"
      "tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, p; }" ::"r"(Sum),
      "l"(describe(A)), "l"(describe(B)), "r"(F32Sum | BF16Operands | Shape),
      "r"(uint32_t(Add))
      : "memory");
}

/// Arrives at \p Done when the products started so far are complete.
__device__ inline void commit(Barrier &Done) {
  asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one"
               ".shared::cluster.b64 [%0];" ::"r"(sharedAddress(&Done))
               : "memory");
}

/// Starts all of the tile's products. Called by one thread.
__device__ inline void multiplyTile(Storage &S, uint32_t Sum, int NumSteps) {
#pragma unroll 1
  for (int Step = 0; Step < NumSteps; ++Step) {
    Ring::Stage &Slice = S.Slices.acquire(Step);
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
    for (int K = 0; K < TileK; K += 16)
      for (int Half = 0; Half < Halves; ++Half)
        multiply(Sum + Half * TileN, &Slice.A[Half * Lanes][K], &Slice.B[0][K],
                 Step > 0 || K > 0);
    commit(S.Slices.emptied(Step));
  }
  commit(S.Multiplied);
}

/// Starts to load 32 columns of this thread's lane.
__device__ inline void loadColumns(float *To, uint32_t Address) {
  asm volatile("tcgen05.ld.sync.aligned.32x32b.x32.b32 "
               "{%0, %1, %2, %3, %4, %5, %6, %7, "
               "%8, %9, %10, %11, %12, %13, %14, %15, "
               "%16, %17, %18, %19, %20, %21, %22, %23, "
               "%24, %25, %26, %27, %28, %29, %30, %31}, [%32];"
               : "=f"(To[0]), "=f"(To[1]), "=f"(To[2]), "=f"(To[3]),
                 "=f"(To[4]), "=f"(To[5]), "=f"(To[6]), "=f"(To[7]),
                 "=f"(To[8]), "=f"(To[9]), "=f"(To[10]), "=f"(To[11]),
                 "=f"(To[12]), "=f"(To[13]), "=f"(To[14]), "=f"(To[15]),
                 "=f"(To[16]), "=f"(To[17]), "=f"(To[18]), "=f"(To[19]),
                 "=f"(To[20]), "=f"(To[21]), "=f"(To[22]), "=f"(To[23]),
                 "=f"(To[24]), "=f"(To[25]), "=f"(To[26]), "=f"(To[27]),
                 "=f"(To[28]), "=f"(To[29]), "=f"(To[30]), "=f"(To[31])
               : "r"(Address));
}

/// Writes the accumulator to \p Tile as bf16, a row of each half per thread.
__device__ inline void drain(uint32_t Sum, uint16_t *Tile, int N) {
  uint32_t FirstLane = threadIdx.x / 32 * 32;
  float Values[Columns];
#pragma unroll
  for (int I = 0; I < Columns; I += 32)
    loadColumns(&Values[I], Sum + (FirstLane << 16) + I);
  asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");

#pragma unroll
  for (int I = 0; I < Columns; I += 8) {
    const float *V = &Values[I];
    size_t Row = I / TileN * Lanes + threadIdx.x;
    *reinterpret_cast<uint4 *>(&Tile[Row * N + I % TileN]) = {
        packBF16(V[0], V[1]), packBF16(V[2], V[3]), packBF16(V[4], V[5]),
        packBF16(V[6], V[7])};
  }
}

/// A block-wide barrier that also orders tensor-memory operations.
__device__ inline void syncTensorMemory() {
  asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
  __syncthreads();
  asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(Lanes, 1)
    tensorMemoryGemm(const __grid_constant__ CUtensorMap A,
                     const __grid_constant__ CUtensorMap B, uint16_t *C, int N,
                     int K) {
  extern __shared__ __align__(1024) char Shared[];
  Storage &S = *reinterpret_cast<Storage *>(Shared);
  bool OwnsTensorMemory = threadIdx.x < 32;

  if (OwnsTensorMemory)
    asm volatile(
        "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;\n"
        "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" ::"r"(
            sharedAddress(&S.Accumulator)),
        "n"(Columns)
        : "memory");
  if (threadIdx.x == 32) {
    S.Multiplied.init(1);
    S.Slices.init(/*NumConsumers=*/1);
  }
  syncTensorMemory();
  uint32_t Sum = S.Accumulator;

  if (threadIdx.x == 0)
    S.Slices.produce(A, B, K / TileK);
  else if (threadIdx.x == 32)
    multiplyTile(S, Sum, K / TileK);
  S.Multiplied.wait(0);
  syncTensorMemory();

  drain(Sum, C + size_t(blockIdx.y) * TileM * N + blockIdx.x * TileN, N);

  syncTensorMemory();
  if (OwnsTensorMemory)
    asm volatile(
        "tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(Sum),
        "n"(Columns)
        : "memory");
}
