// In a kernel that cannot reach a peer, a library's copy gets the CTA form from
// the types alone. Where the callers are not known, it does not.
// REQUIRES: clang
// DEFINE: %{remarks} = %tilefit-opt -passes=tilefit-localize -pass-remarks=tilefit \
// DEFINE:   -pass-remarks-missed=tilefit -disable-output 2>&1
// RUN: %{clang} -O0 -fgpu-rdc -gline-tables-only -S -emit-llvm %s -o - | %{remarks} \
// RUN:   | FileCheck %s --implicit-check-not=remark:
// RUN: %{clang} -O3 -fgpu-rdc -gline-tables-only -S -emit-llvm %s -o - | %{remarks} \
// RUN:   | FileCheck %s --implicit-check-not=remark:

#include "Inputs/kernel.cuh"

#define COPY(To, Barrier)                                                      \
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"  \
               "bytes [%0], [%1], 16, [%2];" ::"r"(To),                        \
               "l"(From), "r"(Barrier))

struct Stage {
  SharedPtr<float> Tile;
  SharedPtr<uint64_t> Filled;
};

static __device__ __attribute__((noinline)) void helper(SharedPtr<float> To,
                                                        const void *From) {
  // CHECK-DAG: remark: {{.*}}proof.cu:[[@LINE+1]]:{{.*}} takes the CTA form
  COPY(To.raw(), To.addBytes(512).raw());
}

__global__ void fromMemory(int Index, const void *From) {
  const Stage &S = *fromDynamic<Stage>();
  SharedPtr<float> Tile = S.Tile;
  helper(Tile.alignUp<128>() + Index * 32, From);
}

__device__ void byReference(const Stage &S, const void *From) {
  SharedPtr<float> Tile = S.Tile;
  // CHECK-DAG: remark: {{.*}}proof.cu:[[@LINE+1]]:{{.*}} is typed as shared
  COPY(Tile.raw(), S.Filled.raw());
}

__device__ void far(ClusterSharedPtr<float> To, const void *From) {
  // CHECK-DAG: remark: {{.*}}proof.cu:[[@LINE+1]]:{{.*}} keeps
  COPY(To.raw(), To.addBytes(512).raw());
}

__device__ void untyped(uint32_t To, const void *From) {
  // CHECK-DAG: remark: {{.*}}proof.cu:[[@LINE+1]]:{{.*}} keeps
  COPY(To, To + 512);
}
