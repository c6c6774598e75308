// Stores in another order than the tile's. A wide chunk can only be streamed
// if they may change places, which needs a proof about their swizzle.
// REQUIRES: clang, numpy

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %tilefit-opt -passes='tilefit-drain<budget=40;chunk=16>' %t.ll -S -o %t.new.ll
// RUN: FileCheck %s < %t.new.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{llc} %t.new.ll -o %t.new.ptx
// RUN: %emulate compare %t.ptx %t.new.ptx --kernel apart --arg 0=0
// RUN: %emulate compare %t.ptx %t.new.ptx --kernel overlapping --arg 0=0

#include "Inputs/drain.cuh"

__attribute__((shared)) Words staging[128 * 8];

// Stores the first half of every chunk, and then the second.
template <int Stride> DEVICE void stage(unsigned base) {
  float tile[64];
#pragma unroll
  for (int i = 0; i < 64; i += 16)
    load16(tile + i, warpBase(base) + i);
  waitForLoads();
#pragma unroll
  for (int i : (int[]){0, 2, 4, 6, 1, 3, 5, 7})
    staging[threadId() * Stride + (i ^ threadId() % 8)] = narrow8(tile + i * 8);
}

// CHECK-LABEL: @apart(
// CHECK: tcgen05.ld
// CHECK-NOT: tcgen05.ld
// CHECK: store
// CHECK-NOT: tcgen05.ld
// CHECK: store
// CHECK: tcgen05.ld
KERNEL(128) apart(unsigned base) { stage<8>(base); }

// Neighbouring threads write the same rows, so the order stands.
// CHECK-LABEL: @overlapping(
// CHECK: store
// CHECK-NOT: store
// CHECK: tcgen05.ld
// CHECK: store
// CHECK-NOT: store
// CHECK: tcgen05.ld
KERNEL(128) overlapping(unsigned base) { stage<4>(base); }
