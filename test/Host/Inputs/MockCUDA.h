//===- MockCUDA.h - Devices that exist only in a test -----------*- C++ -*-===//
//
// Defines the CUDA calls that the dispatcher makes, against the toolkit's own
// declarations. A launch is refused as a driver refuses it. For one file only.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_TEST_HOST_MOCKCUDA_H
#define TILEFIT_TEST_HOST_MOCKCUDA_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace mock {

struct Device {
  int Arch, OptInLimit;
  /// 0 if the driver does not know the attribute.
  int OversizedLimit = 0;
};

struct Kernel {
  int StaticSmem = 0;
  /// Older devices have no code for it, and newer ones run this code.
  int CompiledFor = 75;
};

struct Launch {
  const void *Kernel;
  int Device;
  size_t DynamicSmem;
  unsigned GridY, BlockX;
  long Argument;
};

struct Machine {
  std::vector<Device> Devices;
  std::map<const void *, Kernel> Kernels;
  std::map<std::pair<int, const void *>, int> OptIns;
  std::set<std::pair<int, const void *>> Oversized;
  std::vector<Launch> Launches;
  int Queries = 0;
  /// Fails the next query of a kernel. The two APIs number errors alike.
  int NextError = 0;
};

#if CUDA_VERSION >= 13040
constexpr int OversizedLimit = cudaDevAttrOversizedSharedMemoryPerBlock,
              RuntimeMode = cudaFuncAttributeSharedMemoryMode,
              DriverMode = CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE,
              AllowOversized = cudaSharedMemoryModeAllowOversizedSharedMemory;
#else
constexpr int OversizedLimit = 150, RuntimeMode = 16, DriverMode = 17,
              AllowOversized = 3;
#endif

inline Machine State;
inline std::mutex Lock;
inline thread_local int Current = 0, LastError = 0;

inline int allowedDynamicSmem(const void *K) {
  auto It = State.OptIns.find({Current, K});
  return It != State.OptIns.end() ? It->second
                                  : 49152 - State.Kernels.at(K).StaticSmem;
}

inline int getDevice(int *Ordinal) {
  *Ordinal = Current;
  return State.Devices.empty() ? cudaErrorNoDevice : 0;
}

inline int getDeviceAttribute(int *Value, int Attribute, int Ordinal) {
  std::lock_guard Guard(Lock);
  ++State.Queries;
  const Device &D = State.Devices.at(Ordinal);
  if (Attribute == OversizedLimit) {
    *Value = D.OversizedLimit;
    return *Value ? cudaSuccess : cudaErrorInvalidValue;
  }
  *Value = std::map<int, int>{{cudaDevAttrComputeCapabilityMajor, D.Arch / 10},
                              {cudaDevAttrComputeCapabilityMinor, D.Arch % 10},
                              {cudaDevAttrMaxSharedMemoryPerBlockOptin,
                               D.OptInLimit}}
               .at(Attribute);
  return 0;
}

inline int getAttributes(cudaFuncAttributes *A, const void *K) {
  std::lock_guard Guard(Lock);
  ++State.Queries;
  if (State.NextError)
    return std::exchange(State.NextError, 0);
  const Kernel &Facts = State.Kernels.at(K);
  if (Facts.CompiledFor > State.Devices[Current].Arch)
    return cudaErrorNoKernelImageForDevice;
  A->ptxVersion = Facts.CompiledFor;
  A->sharedSizeBytes = Facts.StaticSmem;
  A->maxDynamicSharedSizeBytes = allowedDynamicSmem(K);
  return 0;
}

inline int setAttribute(const void *K, int Attribute, int Bytes) {
  std::lock_guard Guard(Lock);
  if (Attribute != cudaFuncAttributeMaxDynamicSharedMemorySize ||
      State.Kernels.at(K).StaticSmem + Bytes >
          State.Devices[Current].OptInLimit)
    return cudaErrorInvalidValue;
  State.OptIns[{Current, K}] = Bytes;
  return 0;
}

inline int setMode(const void *K, int Mode) {
  std::lock_guard Guard(Lock);
  if (Mode != AllowOversized || !State.Devices[Current].OversizedLimit)
    return cudaErrorInvalidValue;
  State.Oversized.insert({Current, K});
  return 0;
}

inline int launch(const void *K, unsigned GridY, unsigned BlockX, size_t Bytes,
                  void **Arguments) {
  std::lock_guard Guard(Lock);
  size_t Allowed = State.Oversized.count({Current, K})
                       ? State.Devices[Current].OversizedLimit -
                             State.Kernels.at(K).StaticSmem
                       : allowedDynamicSmem(K);
  if (BlockX > 1024 || Bytes > Allowed)
    return cudaErrorInvalidValue;
  State.Launches.push_back(
      {K, Current, Bytes, GridY, BlockX, *static_cast<long *>(Arguments[0])});
  return 0;
}

inline cudaError_t record(int Error) {
  if (Error)
    LastError = Error;
  return cudaError_t(Error);
}

inline const char *describe(int Error) {
  return Error == cudaErrorInvalidValue ? "invalid argument"
         : Error == cudaErrorNoDevice   ? "no device"
                                        : "out of memory";
}

} // namespace mock

cudaError_t cudaGetDevice(int *D) { return mock::record(mock::getDevice(D)); }
cudaError_t cudaDeviceGetAttribute(int *Value, cudaDeviceAttr A, int D) {
  return mock::record(mock::getDeviceAttribute(Value, A, D));
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *A, const void *K) {
  return mock::record(mock::getAttributes(A, K));
}
cudaError_t cudaFuncSetAttribute(const void *K, cudaFuncAttribute A, int V) {
  return mock::record(int(A) == mock::RuntimeMode
                          ? mock::setMode(K, V)
                          : mock::setAttribute(K, A, V));
}
cudaError_t cudaLaunchKernel(const void *K, dim3 Grid, dim3 Block, void **Args,
                             size_t Bytes, cudaStream_t) {
  return mock::record(mock::launch(K, Grid.y, Block.x, Bytes, Args));
}
cudaError_t cudaGetLastError() {
  return cudaError_t(std::exchange(mock::LastError, 0));
}
const char *cudaGetErrorString(cudaError_t E) { return mock::describe(E); }

CUresult cuCtxGetDevice(CUdevice *D) { return CUresult(mock::getDevice(D)); }
CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute A, CUdevice D) {
  return CUresult(mock::getDeviceAttribute(Value, A, D));
}
CUresult cuKernelGetFunction(CUfunction *F, CUkernel K) {
  cudaFuncAttributes A;
  *F = reinterpret_cast<CUfunction>(K);
  return CUresult(mock::getAttributes(&A, K));
}
CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Which,
                            CUfunction F) {
  cudaFuncAttributes A;
  if (int Error = mock::getAttributes(&A, F))
    return CUresult(Error);
  *Value = std::map<int, int>{{CU_FUNC_ATTRIBUTE_PTX_VERSION, A.ptxVersion},
                              {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                               int(A.sharedSizeBytes)},
                              {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               A.maxDynamicSharedSizeBytes}}
               .at(Which);
  return CUDA_SUCCESS;
}
CUresult cuFuncSetAttribute(CUfunction F, CUfunction_attribute A, int Value) {
  return CUresult(int(A) == mock::DriverMode ? mock::setMode(F, Value)
                                             : mock::setAttribute(F, A, Value));
}
CUresult cuLaunchKernel(CUfunction F, unsigned, unsigned GridY, unsigned,
                        unsigned BlockX, unsigned, unsigned, unsigned Bytes,
                        CUstream, void **Args, void **) {
  return CUresult(mock::launch(F, GridY, BlockX, Bytes, Args));
}
CUresult cuGetErrorString(CUresult E, const char **Text) {
  *Text = mock::describe(E);
  return CUDA_SUCCESS;
}

#endif // TILEFIT_TEST_HOST_MOCKCUDA_H
