// At -O0 an address passes through stack slots, `this`, returned structs and
// inline functions, which a peer's address passes through too.
// REQUIRES: clang
// RUN: clang -x cuda --cuda-device-only -nocudainc -nocudalib --cuda-gpu-arch=sm_120a \
// RUN:   --cuda-feature=+ptx88 -Wno-unknown-cuda-version -O0 -gline-tables-only -S -emit-llvm %s -o %t.ll
// RUN: %tilefit-opt -passes=tilefit-localize -pass-remarks=tilefit -pass-remarks-missed=tilefit \
// RUN:   -disable-output %t.ll 2>&1 | FileCheck %s --implicit-check-not=remark

#define DEVICE __attribute__((device)) inline

struct View {
  char *Base;
  int Stride;
  DEVICE View next() const { return {Base + Stride, Stride}; }
};

DEVICE unsigned toShared(const void *Pointer) {
  return (unsigned long)(const __attribute__((address_space(3))) void *)Pointer;
}

template <int Site> DEVICE void fetch(View To, const void *From) {
  unsigned Address = (toShared(To.Base) + 127) / 128 * 128;
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1], 16, [%0+%2];" ::"r"(Address),
      "l"(From), "n"(512));
}

__attribute__((global)) void kernel(const void *From, int Count) {
  __attribute__((shared)) char Tiles[8192];
  View Stages[2] = {{Tiles, 1024}, {Tiles + 4096, 1024}};
  // CHECK-DAG: remark: {{.*}}unoptimised.cu:{{.*}} takes the CTA form
  for (int I = 0; I < Count; ++I)
    fetch<0>(Stages[I & 1].next(), From);

  // CHECK-DAG: may come from mapa (at {{.*}}unoptimised.cu:[[@LINE+1]]:
  View Far = {(char *)__nvvm_mapa(Tiles, 1), 1024};
  fetch<1>(Far.next(), From);
}
