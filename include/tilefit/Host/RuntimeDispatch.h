//===- RuntimeDispatch.h - Dispatch on the runtime API ----------*- C++ -*-===//
//
// RuntimeDispatcher<Problem>, whose variants name `__global__` functions.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_HOST_RUNTIMEDISPATCH_H
#define TILEFIT_HOST_RUNTIMEDISPATCH_H

#include "tilefit/Host/Dispatch.h"
#include <cuda_runtime_api.h>

namespace tilefit {

template <typename... Parameters> struct RuntimeLauncher;

namespace detail {

struct RuntimeAPI {
  using Code = cudaError_t;
  using Handle = const void *;
  static constexpr Code NothingFits = cudaErrorLaunchOutOfResources;

  template <typename... Parameters>
  static Handle getHandle(void (*Kernel)(Parameters...)) {
    return reinterpret_cast<Handle>(Kernel);
  }

  template <typename... Parameters>
  static RuntimeLauncher<Parameters...>
  getLauncher(void (*Kernel)(Parameters...), size_t DynamicSmem) {
    return {Kernel, DynamicSmem};
  }

  static std::string describe(Code E) { return cudaGetErrorString(E); }

  static Code getCurrentDevice(int &Ordinal) { return cudaGetDevice(&Ordinal); }

  static Code query(int Ordinal, DeviceFacts &Facts) {
    int Major = 0, Minor = 0, Limit = 0;
    for (auto [Value, Attribute] :
         {std::pair(&Major, cudaDevAttrComputeCapabilityMajor),
          std::pair(&Minor, cudaDevAttrComputeCapabilityMinor),
          std::pair(&Limit, cudaDevAttrMaxSharedMemoryPerBlockOptin)})
      if (Code E = cudaDeviceGetAttribute(Value, Attribute, Ordinal))
        return E;
    Facts = {Major * 10 + Minor, static_cast<size_t>(Limit)};
    if (Facts.ComputeCapability != OversizedCapability)
      return cudaSuccess;
    // An older runtime or driver refuses the question, and has no such mode.
    if (cudaDeviceGetAttribute(&Limit, cudaDeviceAttr(OversizedLimitAttribute),
                               Ordinal))
      (void)cudaGetLastError();
    else
      Facts.OversizedLimit = Limit;
    return cudaSuccess;
  }

  static Code query(Handle Kernel, KernelFacts &Facts) {
    if (!Kernel)
      return cudaSuccess;
    cudaFuncAttributes A{};
    Code E = cudaFuncGetAttributes(&A, Kernel);
    if (E == cudaErrorNoKernelImageForDevice ||
        E == cudaErrorInvalidDeviceFunction ||
        E == cudaErrorUnsupportedPtxVersion) {
      // An answer, not an error: keep it from the caller's next check.
      (void)cudaGetLastError();
      return cudaSuccess;
    }
    if (E == cudaSuccess)
      Facts = {true, A.ptxVersion, A.sharedSizeBytes,
               static_cast<size_t>(std::max(A.maxDynamicSharedSizeBytes, 0))};
    return E;
  }

  static Code optIn(Handle Kernel, size_t Bytes) {
    return cudaFuncSetAttribute(Kernel,
                                cudaFuncAttributeMaxDynamicSharedMemorySize,
                                static_cast<int>(Bytes));
  }

  static Code allowOversized(Handle Kernel) {
    constexpr int SharedMemoryMode = 16;
    return cudaFuncSetAttribute(Kernel, cudaFuncAttribute(SharedMemoryMode),
                                AllowOversizedMode);
  }
};

} // namespace detail

/// What a variant's start function receives.
template <typename... Parameters> struct RuntimeLauncher {
  void (*Kernel)(Parameters...);
  size_t DynamicSmem;

  /// Like `Kernel<<<Grid, Block, DynamicSmem, Stream>>>(Arguments...)`.
  cudaError_t operator()(dim3 Grid, dim3 Block, cudaStream_t Stream,
                         const Parameters &...Arguments) const {
    using API = detail::RuntimeAPI;
    void *Pointers[] = {const_cast<Parameters *>(std::addressof(Arguments))...,
                        nullptr};
    auto Launch = [&] {
      return cudaLaunchKernel(API::getHandle(Kernel), Grid, Block, Pointers,
                              DynamicSmem, Stream);
    };
    cudaError_t E = Launch();
    if (E != cudaErrorInvalidValue ||
        !detail::restoreOptIn<API>(API::getHandle(Kernel), DynamicSmem))
      return E;
    (void)cudaGetLastError();
    return Launch();
  }
};

template <typename Problem>
using RuntimeDispatcher = Dispatcher<detail::RuntimeAPI, Problem>;

} // namespace tilefit

#endif // TILEFIT_HOST_RUNTIMEDISPATCH_H
