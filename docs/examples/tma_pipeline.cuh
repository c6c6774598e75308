//===- tma_pipeline.cuh - A ring of TMA-filled stages -----------*- C++ -*-===//
//
// The mbarrier and TMA wrappers that the two example GEMMs share.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_EXAMPLES_TMA_PIPELINE_CUH
#define TILEFIT_EXAMPLES_TMA_PIPELINE_CUH

#include <cstdint>
#include <cuda.h>

__device__ inline uint32_t sharedAddress(const void *Pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(Pointer));
}

struct Barrier {
  uint64_t State;

  __device__ void init(uint32_t Arrivals) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(sharedAddress(this)),
        "r"(Arrivals)
        : "memory");
  }

  __device__ void arrive() {
    asm volatile(
        "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(sharedAddress(this))
        : "memory");
  }

  __device__ void arriveExpecting(uint32_t Bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(
                     sharedAddress(this)),
                 "r"(Bytes)
                 : "memory");
  }

  /// Waits until the barrier has completed its phase number \p Phase.
  __device__ void wait(uint32_t Phase) {
    uint32_t Done;
    do {
      asm volatile("{ .reg .pred p;\n"
                   "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\n"
                   "selp.u32 %0, 1, 0, p; }"
                   : "=r"(Done)
                   : "r"(sharedAddress(this)), "r"(Phase % 2)
                   : "memory");
    } while (!Done);
  }
};

/// Copies the box of \p Map at (\p Column, \p Row) into this block's memory.
///
/// `.shared::cluster` was the only destination form before PTX 8.6, so this is
/// how most libraries write the copy, even for a block that has no peers.
__device__ inline void loadTile(void *Tile, const CUtensorMap &Map, int Column,
                                int Row, Barrier &Filled) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.tile"
      ".mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
          sharedAddress(Tile)),
      "l"(&Map), "r"(Column), "r"(Row), "r"(sharedAddress(&Filled))
      : "memory");
}

/// Stages that each hold a K-slice of the 16-bit matrices A and B.
template <int TileM, int TileN, int TileK, int NumStages> struct Pipeline {
  struct Stage {
    uint16_t A[TileM][TileK];
    uint16_t B[TileN][TileK];
  };

  Stage Stages[NumStages];
  Barrier Filled[NumStages];
  Barrier Emptied[NumStages];

  /// Called by one thread, before a block-wide barrier.
  __device__ void init(uint32_t NumConsumers) {
    for (int I = 0; I < NumStages; ++I) {
      Filled[I].init(1);
      Emptied[I].init(NumConsumers);
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  /// Loads every K-slice of this block's tile. Called by one thread.
  __device__ void produce(const CUtensorMap &A, const CUtensorMap &B,
                          int NumSteps) {
#pragma unroll 1
    for (int Step = 0; Step < NumSteps; ++Step) {
      int I = Step % NumStages;
      if (Step >= NumStages)
        Emptied[I].wait(Step / NumStages - 1);
      Filled[I].arriveExpecting(sizeof(Stage));
      loadTile(Stages[I].A, A, Step * TileK, blockIdx.y * TileM, Filled[I]);
      loadTile(Stages[I].B, B, Step * TileK, blockIdx.x * TileN, Filled[I]);
    }
  }

  /// Waits for the slice \p Step.
  __device__ Stage &acquire(int Step) {
    Filled[Step % NumStages].wait(Step / NumStages);
    return Stages[Step % NumStages];
  }

  /// Where each consumer arrives once it has read the slice \p Step.
  __device__ Barrier &emptied(int Step) { return Emptied[Step % NumStages]; }
};

/// Rounds two floats to bf16, with \p Low in the lower half.
__device__ inline uint32_t packBF16(float Low, float High) {
  uint32_t Pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(Pair) : "f"(High), "f"(Low));
  return Pair;
}

#endif // TILEFIT_EXAMPLES_TMA_PIPELINE_CUH
