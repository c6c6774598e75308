//===- specialized_gemm.cu - A warp-specialized TMA GEMM ------------------===//
//
// C = A * transpose(B) in bf16, where A is M x K and B is N x K, row-major.
//
// One warpgroup feeds TMA and gives its registers to two that multiply. On
// sm_120a, ptxas turns the cluster-form copy in loadTile into a call and then
// ignores setmaxnreg, so the 192 accumulators no longer fit and spill. tilefit
// proves that the copy stays in the block, and rewrites it to the CTA form.
//
// gemm.cu launches it. At the edges, TMA fills in zeros and the stores are
// masked. N is even.
//
//===----------------------------------------------------------------------===//

#include "tma_pipeline.cuh"

constexpr int TileM = 256, TileN = 192, TileK = 32;
constexpr int WarpM = 64, WarpN = 96;
constexpr int ProducerWarps = 4, ConsumerWarps = 8;
using Ring = Pipeline<TileM, TileN, TileK, /*NumStages=*/3>;

// Only targets such as sm_90a and sm_120f have setmaxnreg. clang says which
// with the last three macros.
#if defined(__CUDA_ARCH_FAMILY_SPECIFIC__) ||                                  \
    defined(__CUDA_ARCH_FEAT_SM90_ALL) ||                                      \
    defined(__CUDA_ARCH_FEAT_SM100_ALL) || defined(__CUDA_ARCH_FEAT_SM120_ALL)
#define SET_REGISTERS(Direction, Count)                                        \
  asm volatile("setmaxnreg." Direction ".sync.aligned.u32 " #Count ";")
#else
#define SET_REGISTERS(Direction, Count)
#endif

/// Loads four 8 x 8 matrices. Each lane names one row of eight elements: the
/// \p Chunk-th of \p Row, before the swizzle.
__device__ inline void loadMatrices(uint32_t (&To)[4],
                                    const uint16_t (*Tile)[TileK], int Row,
                                    int Chunk) {
  int Swizzled = Chunk ^ (Row >> 1 & 3);
  asm volatile(
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(To[0]), "=r"(To[1]), "=r"(To[2]), "=r"(To[3])
      : "r"(sharedAddress(&Tile[Row][Swizzled * 8]))
      : "memory");
}

__device__ inline void multiplyAdd(float (&C)[4], const uint32_t (&A)[4],
                                   uint32_t B0, uint32_t B1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(C[0]), "+f"(C[1]), "+f"(C[2]), "+f"(C[3])
      : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B0), "r"(B1));
}

/// Computes and stores one warp's WarpM x WarpN part of the tile.
__device__ inline void consume(Ring &Slices, uint16_t *C, int M, int N,
                               int NumSteps) {
  int Warp = threadIdx.x / 32 - ProducerWarps, Lane = threadIdx.x % 32;
  int Row = Warp / 2 * WarpM, Column = Warp % 2 * WarpN;
  float Sum[WarpM / 16][WarpN / 8][4] = {};

#pragma unroll 1
  for (int Step = 0; Step < NumSteps; ++Step) {
    Ring::Stage &Slice = Slices.acquire(Step);
#pragma unroll 1
    for (int Chunk = 0; Chunk < TileK / 8; Chunk += 2) {
      uint32_t A[WarpM / 16][4];
#pragma unroll
      for (int I = 0; I < WarpM / 16; ++I)
        loadMatrices(A[I], Slice.A, Row + I * 16 + Lane % 16,
                     Chunk + Lane / 16);
#pragma unroll
      for (int J = 0; J < WarpN / 8; J += 2) {
        uint32_t B[4];
        loadMatrices(B, Slice.B, Column + (J + Lane / 16) * 8 + Lane % 8,
                     Chunk + Lane / 8 % 2);
#pragma unroll
        for (int I = 0; I < WarpM / 16; ++I) {
          multiplyAdd(Sum[I][J], A[I], B[0], B[1]);
          multiplyAdd(Sum[I][J + 1], A[I], B[2], B[3]);
        }
      }
    }
    __syncwarp();
    if (Lane == 0)
      Slices.emptied(Step).arrive();
  }

  // A lane holds two adjacent columns of every eighth row.
  Row += blockIdx.y * TileM + Lane / 4;
  Column += blockIdx.x * TileN + Lane % 4 * 2;
#pragma unroll
  for (int I = 0; I < WarpM / 8; ++I) {
    auto *Pairs =
        reinterpret_cast<uint32_t *>(C + size_t(Row + I * 8) * N + Column);
#pragma unroll
    for (int J = 0; J < WarpN / 8; ++J) {
      const float *Pair = &Sum[I / 2][J][I % 2 * 2];
      if (Row + I * 8 < M && Column + J * 8 < N)
        Pairs[J * 4] = packBF16(Pair[0], Pair[1]);
    }
  }
}

extern "C" __global__ void
__launch_bounds__((ProducerWarps + ConsumerWarps) * 32, 1)
    specializedGemm(const __grid_constant__ CUtensorMap A,
                    const __grid_constant__ CUtensorMap B, uint16_t *C, int M,
                    int N, int K) {
#if __CUDA_ARCH__ >= 900
  int NumSteps = (K + TileK - 1) / TileK;
  extern __shared__ __align__(1024) char Shared[];
  Ring &Slices = *reinterpret_cast<Ring *>(Shared);
  if (threadIdx.x == 0)
    Slices.init(ConsumerWarps);
  __syncthreads();

  // Each thread starts with 168 registers: 24 + 2 * 240 is the same total.
  if (threadIdx.x < ProducerWarps * 32) {
    SET_REGISTERS("dec", 24);
    if (threadIdx.x == 0)
      Slices.produce(A, B, NumSteps);
  } else {
    SET_REGISTERS("inc", 240);
    consume(Slices, C, M, N, NumSteps);
  }
#endif
}
