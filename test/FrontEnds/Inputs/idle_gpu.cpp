// An H100 that runs nothing, for LD_PRELOAD: as much of CUDA's runtime and
// driver as PyTorch needs to make a tensor, and DeepGEMM to compile a kernel
// for it.

#include <cstdlib>
#include <cuda_runtime_api.h>

#define SUCCEEDS(Name)                                                         \
  int stub_##Name() asm(#Name);                                                \
  int stub_##Name() { return 0; }
#define GIVES(Name, Value)                                                     \
  int stub_##Name(decltype(Value) *Result) asm(#Name);                         \
  int stub_##Name(decltype(Value) *Result) { return *Result = Value, 0; }

extern "C" {
SUCCEEDS(cublasLtCreate)
SUCCEEDS(cublasLtDestroy)
SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaFree)
SUCCEEDS(cudaGetLastError)
SUCCEEDS(cudaSetDevice)
SUCCEEDS(cudaStreamIsCapturing)
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
SUCCEEDS(cuDevicePrimaryCtxGetState)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuLaunchKernelEx)
SUCCEEDS(cuLibraryEnumerateKernels)
SUCCEEDS(cuLibraryLoadFromFile)
SUCCEEDS(cuLibraryUnload)
SUCCEEDS(cuModuleLoad)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuTensorMapEncodeTiled)
GIVES(cudaGetDevice, 0)
GIVES(cudaGetDeviceCount, 1)
GIVES(cuKernelGetFunction, 1L)
GIVES(cuLibraryGetKernelCount, 1)
GIVES(cuModuleGetFunction, 1L)

cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  *Least = 0;
  *Greatest = -1;
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Result,
                                     const void *) {
  *Result = {.type = cudaMemoryTypeDevice};
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **Result, size_t Size) {
  *Result = aligned_alloc(512, Size);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Device, int) {
  *Device = {};
  Device->major = 9;
  Device->multiProcessorCount = 132;
  Device->sharedMemPerBlockOptin = 232448;
  Device->totalGlobalMem = 1L << 34;
  return cudaSuccess;
}
}
