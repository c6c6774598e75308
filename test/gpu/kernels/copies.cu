//===- copies.cu - Every kind of TMA load, through calls ------------------===//

#include "copies.h"
#include "tilefit/Device/SharedOps.cuh"
#include "tma_pipeline.cuh"

using tilefit::SharedPtr;

#define COPY(Shape, Mode, Source, Offsets)                                     \
  asm volatile("cp.async.bulk" Shape ".shared::cluster.global" Mode            \
               ".mbarrier::complete_tx::bytes [%0], " Source ", [%1]" Offsets  \
               ";" ::"r"(To),                                                  \
               "r"(Filled), "l"(From), "r"(R.At[0]), "r"(R.At[1]),             \
               "r"(R.At[2]), "r"(R.At[3]), "r"(R.At[4]),                       \
               "h"(uint16_t(R.At[3]))                                          \
               : "memory")

static __device__ __forceinline__ void copyUntiled(uint32_t To, uint32_t Filled,
                                                   const void *From,
                                                   const uint32_t *Source,
                                                   const Request &R, int Mode) {
  static_assert(BoxWords * 4 == 1024);
  if (Mode == Im2colMode) {
    COPY(".tensor.3d", ".im2col", "[%2, {%3, %4, %5}]", ", {%8}");
  } else {
    From = Source + R.At[0];
    COPY("", "", "[%2], 1024", "");
  }
}

/// Only its callers show that these generic pointers are local.
static __device__ __noinline__ void
copyThroughHelper(uint32_t *Box, Barrier *Bar, const void *From,
                  const uint32_t *Source, const Request &R, int Mode) {
  uint32_t To = sharedAddress(Box), Filled = sharedAddress(Bar);
  if (Mode == 1)
    COPY(".tensor.1d", ".tile", "[%2, {%3}]", "");
  else if (Mode == 2)
    COPY(".tensor.2d", ".tile", "[%2, {%3, %4}]", "");
  else if (Mode == 3)
    COPY(".tensor.3d", ".tile", "[%2, {%3, %4, %5}]", "");
  else if (Mode == 4)
    COPY(".tensor.4d", ".tile", "[%2, {%3, %4, %5, %6}]", "");
  else if (Mode == 5)
    COPY(".tensor.5d", ".tile", "[%2, {%3, %4, %5, %6, %7}]", "");
  else
    copyUntiled(To, Filled, From, Source, R, Mode);
}

static __device__ __noinline__ void
copyTyped(SharedPtr<uint32_t> Box, SharedPtr<uint64_t> Bar, const void *Map,
          const uint32_t *Source, const Request &R, int Mode) {
  const int *C = R.At;
  if (Mode == 1)
    tmaLoad(Box, Map, Bar, C[0]);
  else if (Mode == 2)
    tmaLoad(Box, Map, Bar, C[0], C[1]);
  else if (Mode == 3)
    tmaLoad(Box, Map, Bar, C[0], C[1], C[2]);
  else if (Mode == 4)
    tmaLoad(Box, Map, Bar, C[0], C[1], C[2], C[3]);
  else if (Mode == 5)
    tmaLoad(Box, Map, Bar, C[0], C[1], C[2], C[3], C[4]);
  else
    copyUntiled(Box.raw(), Bar.raw(), Map, Source, R, Mode);
}

template <bool Typed>
static __device__ void copyBox(const void *Map, const uint32_t *Source,
                               const Request *Requests, uint32_t *Out,
                               int Mode) {
  __shared__ __align__(128) uint32_t Box[BoxWords];
  __shared__ Barrier Filled;
  if (threadIdx.x == 0) {
    Filled.init(1);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    Filled.arriveExpecting(sizeof(Box));
    if (Typed)
      copyTyped(tilefit::fromStatic(Box), tilefit::fromStatic(Filled.State),
                Map, Source, Requests[blockIdx.x], Mode);
    else
      copyThroughHelper(Box, &Filled, Map, Source, Requests[blockIdx.x], Mode);
  }
  Filled.wait(0);
  Out[blockIdx.x * BoxWords + threadIdx.x] = Box[threadIdx.x];
}

extern "C" __global__ void helpers(const void *Map, const uint32_t *Source,
                                   const Request *Requests, uint32_t *Out,
                                   int Mode) {
  copyBox<false>(Map, Source, Requests, Out, Mode);
}

extern "C" __global__ void typed(const void *Map, const uint32_t *Source,
                                 const Request *Requests, uint32_t *Out,
                                 int Mode) {
  copyBox<true>(Map, Source, Requests, Out, Mode);
}
