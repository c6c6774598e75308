//===- DriverDispatch.h - Dispatch on the driver API ------------*- C++ -*-===//
//
// DriverDispatcher<Problem>, whose variants name a CUkernel or a CUfunction.
//
// A CUkernel serves every context. A CUfunction belongs to one, and so does a
// dispatcher that holds it. A null handle counts as having no code, so a module
// that did not load needs no special case.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_HOST_DRIVERDISPATCH_H
#define TILEFIT_HOST_DRIVERDISPATCH_H

#include "tilefit/Host/Dispatch.h"
#include <cuda.h>

namespace tilefit {

/// The size of a grid or a block.
struct Extent {
  Extent(unsigned X = 1, unsigned Y = 1, unsigned Z = 1) : X(X), Y(Y), Z(Z) {}
  unsigned X, Y, Z;
};

/// A CUkernel or a CUfunction.
class DriverKernel {
public:
  DriverKernel(CUkernel Kernel) : Kernel(Kernel) {}
  DriverKernel(CUfunction Function) : Function(Function) {}

  explicit operator bool() const { return Kernel || Function; }

  /// Finds the function in the current context.
  CUresult getFunction(CUfunction &Result) const {
    Result = Function;
    return Kernel ? cuKernelGetFunction(&Result, Kernel) : CUDA_SUCCESS;
  }

private:
  CUkernel Kernel = nullptr;
  CUfunction Function = nullptr;
};

/// What a variant's start function receives.
struct DriverLauncher {
  DriverKernel Kernel;
  size_t DynamicSmem;

  /// The driver knows no types: each argument must have its parameter's.
  template <typename... Types>
  CUresult operator()(Extent Grid, Extent Block, CUstream Stream,
                      const Types &...Arguments) const;
};

namespace detail {

struct DriverAPI {
  using Code = CUresult;
  using Handle = DriverKernel;
  static constexpr Code NothingFits = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;

  static Handle getHandle(Handle Kernel) { return Kernel; }

  static DriverLauncher getLauncher(Handle Kernel, size_t DynamicSmem) {
    return {Kernel, DynamicSmem};
  }

  static std::string describe(Code E) {
    const char *Text = nullptr;
    return cuGetErrorString(E, &Text) == CUDA_SUCCESS
               ? Text
               : "error " + std::to_string(E);
  }

  static Code getCurrentDevice(int &Ordinal) {
    return cuCtxGetDevice(&Ordinal);
  }

  static Code query(int Ordinal, DeviceFacts &Facts) {
    int Major = 0, Minor = 0, Limit = 0;
    for (auto [Value, Attribute] :
         {std::pair(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          std::pair(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          std::pair(&Limit,
                    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)})
      if (Code E = cuDeviceGetAttribute(Value, Attribute, Ordinal))
        return E;
    Facts = {Major * 10 + Minor, static_cast<size_t>(Limit)};
    // An older driver refuses the question, and has no such mode.
    if (Facts.ComputeCapability == OversizedCapability &&
        !cuDeviceGetAttribute(
            &Limit, CUdevice_attribute(OversizedLimitAttribute), Ordinal))
      Facts.OversizedLimit = Limit;
    return CUDA_SUCCESS;
  }

  static Code query(Handle Kernel, KernelFacts &Facts) {
    if (!Kernel)
      return CUDA_SUCCESS;
    CUfunction Function = nullptr;
    if (Code E = Kernel.getFunction(Function))
      return E == CUDA_ERROR_NO_BINARY_FOR_GPU || E == CUDA_ERROR_NOT_FOUND ||
                     E == CUDA_ERROR_UNSUPPORTED_PTX_VERSION
                 ? CUDA_SUCCESS
                 : E;
    int Version = 0, Static = 0, Allowed = 0;
    for (auto [Value, Attribute] :
         {std::pair(&Version, CU_FUNC_ATTRIBUTE_PTX_VERSION),
          std::pair(&Static, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          std::pair(&Allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)})
      if (Code E = cuFuncGetAttribute(Value, Attribute, Function))
        return E;
    Facts = {true, Version, static_cast<size_t>(Static),
             static_cast<size_t>(std::max(Allowed, 0))};
    return CUDA_SUCCESS;
  }

  static Code set(Handle Kernel, CUfunction_attribute Attribute, int Value) {
    CUfunction Function = nullptr;
    if (Code E = Kernel.getFunction(Function))
      return E;
    return cuFuncSetAttribute(Function, Attribute, Value);
  }

  static Code optIn(Handle Kernel, size_t Bytes) {
    return set(Kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
               static_cast<int>(Bytes));
  }

  static Code allowOversized(Handle Kernel) {
    constexpr int SharedMemoryMode = 17;
    return set(Kernel, CUfunction_attribute(SharedMemoryMode),
               AllowOversizedMode);
  }
};

} // namespace detail

template <typename... Types>
CUresult DriverLauncher::operator()(Extent Grid, Extent Block, CUstream Stream,
                                    const Types &...Arguments) const {
  CUfunction Function = nullptr;
  if (CUresult E = Kernel.getFunction(Function))
    return E;
  void *Pointers[] = {const_cast<Types *>(std::addressof(Arguments))...,
                      nullptr};
  auto Launch = [&] {
    return cuLaunchKernel(Function, Grid.X, Grid.Y, Grid.Z, Block.X, Block.Y,
                          Block.Z, static_cast<unsigned>(DynamicSmem), Stream,
                          Pointers, nullptr);
  };
  CUresult E = Launch();
  if (E == CUDA_ERROR_INVALID_VALUE &&
      detail::restoreOptIn<detail::DriverAPI>(Kernel, DynamicSmem))
    return Launch();
  return E;
}

template <typename Problem>
using DriverDispatcher = Dispatcher<detail::DriverAPI, Problem>;

} // namespace tilefit

#endif // TILEFIT_HOST_DRIVERDISPATCH_H
