// The plugin flag alone localizes at every level, and remarks name source
// lines.
// REQUIRES: clang, ptxas, numpy
// DEFINE: %{level} =
// DEFINE: %{check} = %tilefit-clang %{device} --cuda-gpu-arch=sm_120a %{level} %s -o %t.ptx \
// DEFINE:   && FileCheck %s --implicit-check-not=shared::cluster.global --implicit-check-not=init.b64 < %t.ptx \
// DEFINE:   && ptxas -arch=sm_120a %t.ptx -o /dev/null && %emulate compare %t.stock.ptx %t.ptx --cluster 2 --threads 1
// RUN: clang %{device} --cuda-gpu-arch=sm_120a -O2 %s -o %t.stock.ptx
// REDEFINE: %{level} = -O0
// RUN: %{check}
// REDEFINE: %{level} = -O1
// RUN: %{check}
// REDEFINE: %{level} = -O2
// RUN: %{check}
// REDEFINE: %{level} = -O3
// RUN: %{check}
// CHECK-DAG: mbarrier.init.shared.b64
// CHECK-DAG: cp.async.bulk.shared::cta.global
// CHECK-DAG: mbarrier.try_wait.parity.shared.b64
// CHECK-DAG: mbarrier.arrive.release.cluster.b64

// RUN: %tilefit-clang %{device} --cuda-gpu-arch=sm_120a -O0 -Rpass=tilefit -Rpass-missed=tilefit \
// RUN:   %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %tilefit-clang %{device} --cuda-gpu-arch=sm_120a -O3 -Rpass=tilefit -Rpass-missed=tilefit \
// RUN:   %s -o /dev/null 2>&1 | FileCheck %s --check-prefixes=REMARK,INLINED

#define DEVICE __attribute__((device)) inline
using Barrier = unsigned long long;

DEVICE unsigned toShared(const void *Pointer) {
  unsigned Address;
  asm("{ .reg .u64 a; cvta.to.shared.u64 a, %1; cvt.u32.u64 %0, a; }"
      : "=r"(Address)
      : "l"(Pointer));
  return Address;
}

DEVICE void fetch(void *To, const void *From, Barrier *Full) {
  asm volatile("mbarrier.arrive.expect_tx.b64 _, [%0], 16;" ::"l"(Full)
               : "memory");
  // REMARK-DAG: levels.cu:[[@LINE+1]]:3: remark: bulk copy takes the CTA form
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::"
               "bytes [%0], [%1], 16, [%2];" ::"r"(toShared(To)),
               "l"(From), "r"(toShared(Full))
               : "memory");
}

DEVICE __attribute__((optnone, noinline)) void wait(Barrier *Full) {
  // REMARK-DAG: levels.cu:[[@LINE+1]]:3: remark: mbarrier operation takes the shared form{{.*}} [-Rpass=tilefit]
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.b64 p, [%0], "
               "0; @!p bra again; }" ::"l"(Full)
               : "memory");
}

DEVICE void syncCluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

extern "C" __attribute__((global)) void kernel(const void *From) {
  __attribute__((shared, aligned(16))) char Tile[16];
  __attribute__((shared)) Barrier Barriers[2];
  __nvvm_mbarrier_init((long *)&Barriers[0], 1);
  __nvvm_mbarrier_init((long *)&Barriers[1], 2);
  syncCluster();
  // INLINED-DAG: mbarrier are in this CTA (inlined at {{.*}}levels.cu:[[@LINE+1]]:3)
  fetch(Tile, From, Barriers);
  wait(Barriers);
  // REMARK-DAG: levels.cu:[[@LINE+1]]:3: remark: {{.*}} may come from mapa{{.*}} [-Rpass-missed=tilefit]
  asm volatile("mbarrier.arrive.release.cluster.b64 _, [%0];" ::"l"(
                   __nvvm_mapa(Barriers + 1, 0))
               : "memory");
  syncCluster();
}
