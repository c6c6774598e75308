// A stack frame that is no spill is traced to its array or parameter.

// REQUIRES: nvcc, ptxas
// RUN: nvcc -ptx -lineinfo -arch=sm_90a %s -o %t.ptx
// RUN: tilefit report %t.ptx --kernel histogram --kernel copied --kernel escapes \
// RUN:   > %t.txt
// RUN: FileCheck %s --check-prefix=ARRAY < %t.txt
// RUN: FileCheck %s --check-prefix=COPY < %t.txt
// RUN: FileCheck %s --check-prefix=CALL < %t.txt
// RUN: tilefit report %t.ptx --kernel in_place --kernel prints --json \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not=stack-
// NONE: "name": "prints"

#include <cstdio>

extern "C" __global__ void histogram(int *Out, const int *In, int N) {
  int Bins[40] = {};
#pragma unroll 1
  for (int I = 0; I < N; ++I)
    // ARRAY: stack.cu:[[@LINE+1]]:{{.*}} 160 of the 160 bytes{{.*}}indexed at run time, in a loop{{.*}}[stack-array]
    ++Bins[In[I]];
  Out[threadIdx.x] = Bins[3] + Bins[39];
}

struct Weights {
  int Of[100];
};
__device__ __noinline__ int lookUp(const Weights &W, int I) { return W.Of[I]; }

extern "C" __global__ void copied(int *Out, Weights W) {
  // COPY: stack.cu:[[@LINE+1]]:{{.*}} 400 of the{{.*}}copies parameter 2{{.*}}passed to lookUp{{.*}}__grid_constant__{{.*}}[stack-parameter]
  Out[0] = lookUp(W, Out[1]);
}

extern "C" __global__ void in_place(int *Out,
                                    const __grid_constant__ Weights W) {
  Out[0] = lookUp(W, Out[1]);
}

__device__ __noinline__ void fill(Weights &W, int I) { W.Of[I] = I; }

extern "C" __global__ void escapes(int *Out) {
  Weights W = {};
  // CALL: stack.cu:[[@LINE+1]]:{{.*}}a variable lives in local memory, because its address is passed to fill{{.*}}[stack-array]
  fill(W, Out[1]);
  Out[0] = W.Of[7];
}

extern "C" __global__ void prints(int N) { printf("%d\n", N); }
