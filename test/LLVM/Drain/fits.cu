// A tile that ptxas can hold as it stands is left exactly as it was.
// REQUIRES: clang, ptxas

// RUN: %{cuda-to-ir} %s -o %t.ll
// RUN: %{llc} %t.ll -o %t.ptx
// RUN: %{ptxas} %t.ptx 2>&1 | FileCheck %s
// RUN: %tilefit-opt -passes=tilefit-drain < %t.ll -S -o %t.new.ll
// RUN: opt < %t.ll -S | diff - %t.new.ll

// CHECK: {{ }}0 bytes spill stores

#include "Inputs/drain.cuh"

KERNEL(128) roomy(Words *out, unsigned base) {
  float tile[96];
#pragma unroll
  for (int i = 0; i < 96; i += 16)
    load16(tile + i, warpBase(base) + i);
  waitForLoads();
#pragma unroll
  for (int i = 0; i < 96; i += 8)
    out[threadId() * 12 + i / 8] = narrow8(tile + i);
}
