// ptxas converts ordinary loads early by itself. Where the new order would
// spill too, the model cannot say which is better, and leaves it to a judge.
// REQUIRES: clang

// RUN: %{cuda-to-ir} %s -o %t.ll
// DEFINE: %{opt} = %tilefit-opt -pass-remarks=tilefit -pass-remarks-missed=tilefit -disable-output %t.ll
// RUN: %{opt} -passes=tilefit-drain 2>&1 | FileCheck %s --implicit-check-not='is now'
// RUN: %{opt} '-passes=tilefit-drain<budget=64>' 2>&1 | FileCheck %s --check-prefix=STATED
// CHECK: drain of 160 registers cannot fit
// STATED: drain of 160 registers is now converted and held {{.*}} still cannot fit

#include "Inputs/drain.cuh"

using Floats = float __attribute__((ext_vector_type(8)));
using Halves = __bf16 __attribute__((ext_vector_type(8)));

KERNEL(64) held(Halves *out, const Floats *in) {
  Floats tile[20];
#pragma unroll
  for (int i = 0; i < 20; ++i)
    tile[i] = in[i * 128 + threadId()];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 20; ++i)
    out[i * 128 + threadId()] = __builtin_convertvector(tile[i], Halves);
}
