// What the tests need of CUDA's headers, which clang is run without.
#include "tilefit/Device/SharedOps.cuh"

#ifndef __NVCC__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#endif
#define KERNEL extern "C" __global__ void

using namespace tilefit;

TILEFIT_DEVICE uint32_t thread() {
  uint32_t Index;
  asm("mov.u32 %0, %%tid.x;" : "=r"(Index));
  return Index;
}

TILEFIT_DEVICE void sync() { asm volatile("bar.sync 0;" ::: "memory"); }
