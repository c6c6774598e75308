//===- wmma_gemm.cu - A double-buffered WMMA GEMM for sm_80 and up --------===//
//
// C = A * transpose(B) in bf16, where A is M x K and B is N x K, row-major.
//
// cp.async fetches the next K-slice while the tensor cores multiply this one.
// clang gives the fragment loads generic addresses, which are slow. tilefit
// proves that they point to shared memory, and gives them the shared form.
//
// Launch blocks of 256 threads, one for each 128 x 128 tile of C, with x along
// N. Any positive sizes and any alignment will do.
//
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <cuda_bf16.h>
#include <mma.h>

namespace wmma_gemm {

constexpr int Tile = 128, TileK = 32, Threads = 256;

#if __CUDA_ARCH__ >= 800
using namespace nvcuda::wmma;

constexpr int WarpM = 64, WarpN = 32;
// The padding spreads the rows of a fragment over all banks.
constexpr int Stride = TileK + 8;
using Slice = uint16_t[Tile][Stride];
using Accumulator = fragment<accumulator, 16, 16, 16, float>;
using Accumulators = Accumulator[WarpM / 16][WarpN / 16];

/// Starts to copy the slice at column \p First of a matrix with \p Rows rows
/// left. What lies outside the matrix becomes zero.
__device__ inline void fetch(Slice &To, const uint16_t *From, int Rows, int K,
                             int First, bool Aligned) {
  constexpr int Chunks = TileK / 8;
#pragma unroll
  for (int Pass = 0; Pass < Tile * Chunks / Threads; ++Pass) {
    int Row = Pass * (Threads / Chunks) + threadIdx.x / Chunks;
    int Column = threadIdx.x % Chunks * 8;
    size_t Offset = size_t(Row) * K + First + Column;
    int Valid = Row < Rows ? K - First - Column : 0;
    if (Aligned) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                       uint32_t(__cvta_generic_to_shared(&To[Row][Column]))),
                   "l"(Valid > 0 ? From + Offset : From),
                   "r"(Valid > 0 ? 16 : 0)
                   : "memory");
    } else {
#pragma unroll 1
      for (int I = 0; I < 8; ++I)
        To[Row][Column + I] = I < Valid ? From[Offset + I] : 0;
    }
  }
}

__device__ inline void multiply(Accumulators &Sum, const uint16_t *A,
                                const uint16_t *B) {
  using BF16 = __nv_bfloat16;
#pragma unroll
  for (int K = 0; K < TileK; K += 16) {
    fragment<matrix_b, 16, 16, 16, BF16, col_major> Right[WarpN / 16];
#pragma unroll
    for (int J = 0; J < WarpN / 16; ++J)
      load_matrix_sync(Right[J],
                       reinterpret_cast<const BF16 *>(B + J * 16 * Stride + K),
                       Stride);
#pragma unroll
    for (int I = 0; I < WarpM / 16; ++I) {
      fragment<matrix_a, 16, 16, 16, BF16, row_major> Left;
      load_matrix_sync(Left,
                       reinterpret_cast<const BF16 *>(A + I * 16 * Stride + K),
                       Stride);
#pragma unroll
      for (int J = 0; J < WarpN / 16; ++J)
        mma_sync(Sum[I][J], Left, Right[J], Sum[I][J]);
    }
  }
}

/// Writes the part of a fragment that lies inside C. A fragment's layout is
/// opaque, so it passes through the warp's own \p Scratch.
__device__ inline void store(const Accumulator &Sum, float *Scratch,
                             uint16_t *C, int Row, int Column, int M, int N) {
  store_matrix_sync(Scratch, Sum, 16, mem_row_major);
  __syncwarp();
#pragma unroll
  for (int Pass = 0; Pass < 8; ++Pass) {
    int I = Pass * 2 + threadIdx.x % 32 / 16, J = threadIdx.x % 16;
    if (Row + I < M && Column + J < N)
      C[size_t(Row + I) * N + Column + J] =
          __bfloat16_as_ushort(__float2bfloat16(Scratch[I * 16 + J]));
  }
  __syncwarp();
}
#endif

extern "C" __global__ void __launch_bounds__(Threads, 2)
    wmmaGemm(const uint16_t *A, const uint16_t *B, uint16_t *C, int M, int N,
             int K) {
#if __CUDA_ARCH__ >= 800
  __shared__ __align__(128) Slice Left[2], Right[2];
  __shared__ __align__(128) float Scratch[Threads / 32][16 * 16];
  int Warp = threadIdx.x / 32;
  int Row = Warp / (Tile / WarpN) * WarpM;
  int Column = Warp % (Tile / WarpN) * WarpN;
  int FirstRow = blockIdx.y * Tile, FirstColumn = blockIdx.x * Tile;
  bool Aligned = K % 8 == 0 && (uintptr_t(A) | uintptr_t(B)) % 16 == 0;
  A += size_t(FirstRow) * K;
  B += size_t(FirstColumn) * K;

  Accumulators Sum;
#pragma unroll
  for (auto &Fragments : Sum)
#pragma unroll
    for (Accumulator &Fragment : Fragments)
      fill_fragment(Fragment, 0.0f);

  auto Fetch = [&](int Buffer, int First) {
    fetch(Left[Buffer], A, M - FirstRow, K, First, Aligned);
    fetch(Right[Buffer], B, N - FirstColumn, K, First, Aligned);
  };
  Fetch(0, 0);
#pragma unroll 1
  for (int First = 0, Buffer = 0; First < K; First += TileK, Buffer ^= 1) {
    // Past this barrier, one buffer is full and nobody reads the other.
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    if (First + TileK < K)
      Fetch(Buffer ^ 1, First + TileK);
    multiply(Sum, Left[Buffer][Row], Right[Buffer][Column]);
  }

#pragma unroll
  for (int I = 0; I < WarpM / 16; ++I)
#pragma unroll
    for (int J = 0; J < WarpN / 16; ++J)
      store(Sum[I][J], Scratch[Warp], C, FirstRow + Row + I * 16,
            FirstColumn + Column + J * 16, M, N);
#endif
}

} // namespace wmma_gemm
