//===- drains.cu - 448-value drains from shared and global memory ---------===//
//
// Each of 128 threads takes 448 floats to bf16. Quads of floats and octets of
// results are interleaved by thread. TUNED selects the version that an author
// would arrive at: convert each chunk as it comes, and fence between windows.
//
//===----------------------------------------------------------------------===//

#include "tma_pipeline.cuh"
#include <cassert>

constexpr int Threads = 128, Quads = 448 / 4;

/// Whether the tuned version fences after \p Loaded quads. Its windows narrow
/// as the results pile up.
static constexpr __device__ bool endsWindow(int Loaded) {
  return Loaded == 32 || Loaded == 56 || Loaded == 72 || Loaded == 84 ||
         Loaded == 92 || Loaded >= 100;
}

static __device__ void scale(uint32_t &Pair, uint32_t Factors) {
  asm("mul.rn.bf16x2 %0, %0, %1;" : "+r"(Pair) : "r"(Factors));
}

/// \p Check runs before every fourth load. \p Release lets others overwrite the
/// tile, so every load precedes it. \p Finish works on each pair of results.
template <typename CheckT, typename ReleaseT, typename FinishT>
static __device__ __forceinline__ void drain(const float4 *Tile, uint4 *Out,
                                             CheckT Check, ReleaseT Release,
                                             FinishT Finish) {
  float4 Values[Quads];
  auto Pack = [&](int I) {
    const float4 &A = Values[2 * I], &B = Values[2 * I + 1];
    return uint4{packBF16(A.x, A.y), packBF16(A.z, A.w), packBF16(B.x, B.y),
                 packBF16(B.z, B.w)};
  };
  Out += size_t(blockIdx.x) * Threads * Quads / 2 + threadIdx.x;
  uint4 Results[Quads / 2];
#pragma unroll
  for (int I = 0; I < Quads; I += 4) {
    Check(I);
#pragma unroll
    for (int J = I; J < I + 4; ++J)
      Values[J] = Tile[J * Threads + threadIdx.x];
#ifdef TUNED
    Results[I / 2] = Pack(I / 2);
    Results[I / 2 + 1] = Pack(I / 2 + 1);
#pragma unroll
    for (int J = I / 2; J < I / 2 + 2; ++J)
      asm volatile(""
                   : "+r"(Results[J].x), "+r"(Results[J].y), "+r"(Results[J].z),
                     "+r"(Results[J].w));
    if (endsWindow(I + 4))
      asm volatile("pmevent.mask 0;" ::: "memory");
#endif
  }
  Release();
#pragma unroll
  for (int I = 0; I < Quads / 2; ++I) {
#ifndef TUNED
    Results[I] = Pack(I);
#endif
    Finish(Results[I].x), Finish(Results[I].y);
    Finish(Results[I].z), Finish(Results[I].w);
    Out[I * Threads] = Results[I];
  }
}

/// Drains one tile \p Rounds times. After each release, another warp overwrites
/// a thread's last quad with its first, which a late load would see.
template <typename CheckT, typename FinishT>
static __device__ __forceinline__ void drainShared(const float4 *In, uint4 *Out,
                                                   int Rounds, CheckT Check,
                                                   FinishT Finish) {
  extern __shared__ float4 Tile[];
  In += size_t(blockIdx.x) * Threads * Quads;
#pragma unroll 16
  for (int I = 0; I < Quads; ++I)
    Tile[I * Threads + threadIdx.x] = In[I * Threads + threadIdx.x];
#pragma unroll 1
  for (int Round = 0; Round < Rounds; ++Round) {
    __syncthreads();
    drain(
        Tile, Out, Check,
        [] {
          __syncthreads();
          Tile[(Quads - 1) * Threads + (threadIdx.x ^ 32)] =
              Tile[threadIdx.x ^ 32];
        },
        Finish);
  }
}

extern "C" __global__ void __launch_bounds__(Threads, 1)
    fromShared(const float4 *In, uint4 *Out, int Rounds, int Size,
               uint32_t Factors) {
  drainShared(In, Out, Rounds, [](int) {}, [](uint32_t) {});
}

/// Bounds checks, as a library makes them without NDEBUG, cut the drain into
/// blocks. ptxas then converts nothing early, and spills far more.
extern "C" __global__ void __launch_bounds__(Threads, 1)
    fromSharedChecked(const float4 *In, uint4 *Out, int Rounds, int Size,
                      uint32_t Factors) {
  drainShared(
      In, Out, Rounds, [=](int I) { assert(I < Size); }, [](uint32_t) {});
}

/// With arithmetic on the results as well, ptxas spills the whole tile.
extern "C" __global__ void __launch_bounds__(Threads, 1)
    fromSharedScaled(const float4 *In, uint4 *Out, int Rounds, int Size,
                     uint32_t Factors) {
  drainShared(
      In, Out, Rounds, [=](int I) { assert(I < Size); },
      [=](uint32_t &Pair) { scale(Pair, Factors); });
}

extern "C" __global__ void __launch_bounds__(Threads, 1)
    fromGlobalChecked(const float4 *In, uint4 *Out, int Rounds, int Size,
                      uint32_t Factors) {
  drain(
      In + size_t(blockIdx.x) * Threads * Quads, Out,
      [=](int I) { assert(I < Size); }, [] { __syncthreads(); },
      [](uint32_t) {});
}

/// This one spills little, so it gains only if many loads stay in flight.
extern "C" __global__ void __launch_bounds__(Threads, 1)
    fromGlobal(const float4 *In, uint4 *Out, int Rounds, int Size,
               uint32_t Factors) {
  drain(
      In + size_t(blockIdx.x) * Threads * Quads, Out, [](int) {},
      [] { __syncthreads(); }, [](uint32_t) {});
}
