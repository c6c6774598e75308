// The tile is released before it is stored, so its chunks are converted and
// held. The backend must not sink those conversions past the guards.
// REQUIRES: clang, ptxas, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %tilefit-opt -passes=tilefit-drain %t.ll -S -o %t.new.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{llc} %t.new.ll -o %t.new.ptx
// RUN: FileCheck %s < %t.new.ptx
// RUN: %{ptxas} %t.ptx 2>&1 | FileCheck %s --check-prefix=SPILLS
// RUN: %{ptxas} %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS
// RUN: %emulate compare %t.ptx %t.new.ptx --arg 1=0 --arg 2=512

// CHECK: tcgen05.ld
// CHECK: cvt.rn.bf16x2.f32
// CHECK: tcgen05.ld
// CHECK: mbarrier.arrive
// CHECK-NOT: tcgen05.ld

// SPILLS: {{[1-9][0-9]*}} bytes spill stores
// FITS: {{ }}0 bytes spill stores

#include "Inputs/drain.cuh"

using Floats = float __attribute__((ext_vector_type(8)));
using Halves = __bf16 __attribute__((ext_vector_type(8)));

KERNEL(128) held(Halves *out, unsigned base, unsigned columns) {
  __attribute__((shared)) unsigned long long released;
  float tile[160];
#pragma unroll
  for (int i = 0; i < 160; i += 16) {
    if (i + 16 > columns)
      __builtin_trap();
    load16(tile + i, warpBase(base) + i);
  }
  waitForLoads();
  asm volatile("mbarrier.arrive.b64 _, [%0];" ::"l"(&released) : "memory");
#pragma unroll
  for (int i = 0; i < 160; i += 8) {
    Floats part;
    __builtin_memcpy(&part, tile + i, sizeof part);
    out[threadId() * 20 + i / 8] = __builtin_convertvector(part, Halves);
  }
}
