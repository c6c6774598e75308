// The ways in which pipelines count their stages, as real compilers leave them.
// Each kernel meets its cluster, so each offset needs a range.
// REQUIRES: nvcc, clang
// RUN: nvcc -arch=sm_120a -ptx %s -o %t.nvcc.ptx
// RUN: tilefit opt --no-drain --no-measure %t.nvcc.ptx -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=cluster.global

// DEFINE: %{flags} = -x cuda --cuda-device-only --cuda-gpu-arch=sm_120a \
// DEFINE:   --cuda-feature=+ptx88 -nocudainc -nocudalib -O3 -S %s
// RUN: clang %{flags} -o - | tilefit opt --no-drain --no-measure - -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=cluster.global
// RUN: %tilefit-clang %{flags} -o %t.ptx
// RUN: FileCheck %s --input-file=%t.ptx --implicit-check-not=cluster.global

#ifdef __NVCC__
#define KERNEL(Name) extern "C" __global__ void Name(const char *From, int N)
#else
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define KERNEL(Name)                                                           \
  extern "C" __attribute__((global)) void Name(const char *From, int N)
#endif

constexpr int Stages = 3, Bytes = 12288;
extern __shared__ char Tiles[];

static __device__ unsigned begin() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
  unsigned Base = reinterpret_cast<unsigned long>(Tiles);
  return (Base + 1023) & ~1023U;
}

static __device__ void fetch(unsigned To, const char *From) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], 16, [%0+16];" ::"r"(To),
               "l"(From));
}

// CHECK-LABEL: .entry compareAndReset(
// CHECK: shared::cta.global
KERNEL(compareAndReset) {
  unsigned Base = begin();
  int Stage = 0;
  for (int Tile = 0; Tile < N; ++Tile) {
    for (int K = 0; K < From[Tile]; ++K) {
      fetch(Base + Stage * Bytes, From + K);
      if (++Stage == Stages)
        Stage = 0;
    }
    Stage = (Stage + unsigned(N)) % Stages;
  }
}

// CHECK-LABEL: .entry subtract(
KERNEL(subtract) {
  unsigned Base = begin();
  for (int K = 0, Stage = 0; K < N; ++K) {
    fetch(Base + Stage * Bytes, From + K);
    Stage += 2;
    if (Stage >= 5)
      Stage -= 5;
  }
}

// CHECK-LABEL: .entry remainders(
KERNEL(remainders) {
  unsigned Base = begin();
  for (int K = 0; K < N; ++K)
    fetch(Base + K % Stages * Bytes, From + (K / Stages & 1));
  for (unsigned K = From[0]; K != N; ++K)
    fetch(Base + K % 7 * Bytes, From);
  for (int K = From[1]; K < N; ++K)
    fetch(Base + (K + 2) % 6 * Bytes, From);
}

// CHECK-LABEL: .entry ring(
KERNEL(ring) {
  unsigned Base = begin(), Tile = Base;
  for (int K = 0; K < N; ++K) {
    fetch(Tile, From + K);
    Tile += Bytes;
    if (Tile == Base + Stages * Bytes)
      Tile = Base;
  }
}

// CHECK-LABEL: .entry loopBounds(
KERNEL(loopBounds) {
  unsigned Base = begin();
#pragma unroll 1
  for (int Row = 0; Row < 100; ++Row)
    fetch(Base + Row * 512, From + Row);
#pragma unroll 1
  for (int Stage = 0; Stage < (N < Stages ? N : Stages); ++Stage)
    fetch(Base + Stage * Bytes, From + Stage);
  if (unsigned(N) < Stages)
    fetch(Base + N * Bytes, From);
}

// CHECK-LABEL: .entry unbounded(
// CHECK: shared::cluster.global
KERNEL(unbounded) {
  unsigned Base = begin();
#pragma unroll 1
  for (int Row = 0; Row < N; ++Row)
    fetch(Base + Row * 512, From + Row);
}
