// Two idioms that make a load's results depend on its wait: one asm for both,
// and a wait that names the registers. Each drain here is inside a loop.
// REQUIRES: clang, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %tilefit-opt -passes='tilefit-drain<budget=40;chunk=8>' %t.ll \
// RUN:   | %{llc} -o %t.new.ptx
// RUN: FileCheck %s < %t.new.ptx
// RUN: %emulate compare %t.ptx %t.new.ptx --kernel joined --arg 1=0
// RUN: %emulate compare %t.ptx %t.new.ptx --kernel tied --arg 1=0

// The first wait of a run may also be for a load from before it. One chunk then
// holds several slices of the load that brings that wait.
// RUN: %tilefit-opt -passes='tilefit-drain<budget=40;chunk=16>' %t.ll \
// RUN:   | %{llc} -o %t.wide.ptx
// RUN: FileCheck %s --check-prefix=WIDE < %t.wide.ptx
// RUN: %emulate compare %t.ptx %t.wide.ptx --kernel inherits --arg 1=0

#include "Inputs/drain.cuh"

#define EIGHT(HOW, V)                                                          \
  HOW((V)[0]), HOW((V)[1]), HOW((V)[2]), HOW((V)[3]), HOW((V)[4]),             \
      HOW((V)[5]), HOW((V)[6]), HOW((V)[7])

template <typename Load> DEVICE void drain(Words *out, int tiles, Load load) {
#pragma unroll 1
  for (int n = 0; n < tiles; ++n) {
    float tile[48];
    load(tile, n * 48);
#pragma unroll
    for (int i = 0; i < 48; i += 8)
      out[(n * 128 + threadId()) * 6 + i / 8] = narrow8(tile + i);
  }
}

DEVICE void loadAndWait(float *tile, unsigned base) {
#pragma unroll
  for (int i = 0; i < 48; i += 16)
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x16.b32 {%0, %1, %2, %3, %4, "
                 "%5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16]; "
                 "tcgen05.wait::ld.sync.aligned;"
                 : EIGHT("=f", tile + i), EIGHT("=f", tile + i + 8)
                 : "r"(warpBase(base) + i));
}

// CHECK-LABEL: .entry joined(
// CHECK: tcgen05.ld.sync.aligned.32x32b.x8.b32
// CHECK-NOT: cvt
// CHECK: tcgen05.wait::ld
// CHECK: cvt.rn.bf16x2.f32
// CHECK: pmevent.mask
KERNEL(128) joined(Words *out, unsigned base, int tiles) {
  drain(out, tiles, [&](float *tile, int n) { loadAndWait(tile, base + n); });
}

// WIDE-LABEL: .entry inherits(
// WIDE: tcgen05.ld
// WIDE: tcgen05.ld.sync.aligned.32x32b.x16.b32
// WIDE-NOT: cvt
// WIDE: tcgen05.wait::ld
// WIDE: pmevent.mask
KERNEL(128) inherits(Words *out, unsigned base, int tiles) {
  float early[16];
  load16(early, warpBase(base));
  drain(out, tiles, [&](float *tile, int n) { loadAndWait(tile, base + n); });
}

// CHECK-LABEL: .entry tied(
// CHECK: tcgen05.ld.sync.aligned.32x32b.x8.b32
// CHECK-NOT: cvt
// CHECK: tcgen05.wait::ld
// CHECK: cvt.rn.bf16x2.f32
// CHECK: pmevent.mask
KERNEL(128) tied(Words *out, unsigned base, int tiles) {
  drain(out, tiles, [&](float *tile, int column) {
#pragma unroll
    for (int i = 0; i < 48; i += 16)
      load16(tile + i, warpBase(base) + column + i);
#pragma unroll
    for (int i = 0; i < 48; i += 8)
      asm volatile("tcgen05.wait::ld.sync.aligned;" : EIGHT("+f", tile + i));
  });
}
