//===- clusters.cu - Local, peer and multicast copies in one kernel -------===//
//
// Block B copies Source[B][0] to itself and Source[B][1] to the next block of
// its cluster. The first block also sends Source[B][2] to all. Out[B] is what
// block B received. Only the first copy may take the CTA form.
//
//===----------------------------------------------------------------------===//

#include "tma_pipeline.cuh"

constexpr int Words = 128;
using Rows = uint32_t[3][Words];

static __device__ __forceinline__ void copy(uint32_t To, const void *From,
                                            uint32_t Filled) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], %2, [%3];" ::"r"(To),
               "l"(From), "n"(Words * 4), "r"(Filled)
               : "memory");
}

static __device__ uint32_t inBlock(const void *Pointer, uint32_t Rank) {
  uint32_t Address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(Address)
      : "r"(sharedAddress(Pointer)), "r"(Rank));
  return Address;
}

static __device__ void syncCluster() {
  asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(Words)
    exchange(const Rows *Source, Rows *Out) {
  __shared__ __align__(128) Rows Received;
  __shared__ Barrier Filled;
  uint32_t Rank, Size;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(Rank));
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(Size));
  if (threadIdx.x == 0) {
    Filled.init(1);
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  syncCluster();

  if (threadIdx.x == 0) {
    Filled.arriveExpecting(sizeof(Rows));
    const Rows &Own = Source[blockIdx.x];
    uint32_t Next = Rank + 1 == Size ? 0 : Rank + 1;
    copy(sharedAddress(Received[0]), Own[0], sharedAddress(&Filled));
    copy(inBlock(Received[1], Next), Own[1], inBlock(&Filled, Next));
    if (Rank == 0)
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx:"
                   ":bytes.multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(
                       sharedAddress(Received[2])),
                   "l"(Own[2]), "n"(Words * 4), "r"(sharedAddress(&Filled)),
                   "h"(uint16_t((1 << Size) - 1))
                   : "memory");
  }
  Filled.wait(0);
  for (int I = 0; I < 3; ++I)
    Out[blockIdx.x][I][threadIdx.x] = Received[I][threadIdx.x];
  syncCluster();
}
