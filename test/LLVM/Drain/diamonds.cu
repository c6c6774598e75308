// An activation with a branch for each element, as erf has. Products and sums
// lie on both sides of those branches, and must be fused exactly as before.
// REQUIRES: clang, ptxas, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %tilefit-opt -passes=tilefit-drain %t.ll -S -o %t.new.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{llc} %t.new.ll -o %t.new.ptx
// RUN: %{ptxas} %t.ptx 2>&1 | FileCheck %s --check-prefix=SPILLS
// RUN: %{ptxas} %t.new.ptx 2>&1 | FileCheck %s --check-prefix=FITS
// RUN: %emulate compare %t.ptx %t.new.ptx --arg 1=0
// RUN: grep -c fma.rn %t.ptx > %t.fused
// RUN: grep -c fma.rn %t.new.ptx | diff - %t.fused

// SPILLS: {{[1-9][0-9]*}} bytes spill stores
// FITS: {{ }}0 bytes spill stores

#include "Inputs/drain.cuh"

DEVICE float activate(float x) {
  if (__builtin_fabsf(x) < 1)
    return x * (1.1f + x * x * (-0.3f + x * x * 0.1f));
  return __builtin_copysignf(1 - __nvvm_ex2_approx_f(-x * x) / (x * x + 2), x);
}

KERNEL(64) branching(Words *out, unsigned base, float scale, float bias) {
  float tile[80], scaled[80];
#pragma unroll
  for (int i = 0; i < 80; i += 16)
    load16(tile + i, warpBase(base) + i);
  waitForLoads();
#pragma unroll
  for (int i = 0; i < 80; ++i)
    scaled[i] = tile[i] * scale + bias;
#pragma unroll
  for (int i = 0; i < 80; ++i)
    tile[i] = activate(scaled[i]);
#pragma unroll
  for (int i = 0; i < 80; i += 8)
    out[threadId() * 10 + i / 8] = narrow8(tile + i);
}
