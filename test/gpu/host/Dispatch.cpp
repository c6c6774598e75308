//===- Dispatch.cpp - The dispatcher against a real driver ----------------===//

#include "Harness.h"
#include "tilefit/Host/DriverDispatch.h"
#include "tilefit/Host/RuntimeDispatch.h"
#include <chrono>

// The host stubs of kernels/dispatch.cu.
extern "C" void portable(int *, int);
extern "C" void foreign(int *, int);
static constexpr size_t StaticBytes = 32768;

// The program must start where no driver is installed, so it cannot link one.
#define FORWARD(Name, Parameters, Arguments)                                   \
  CUresult Name Parameters {                                                   \
    static auto *const Real = DRIVER(Name);                                    \
    return Real Arguments;                                                     \
  }
FORWARD(cuCtxGetDevice, (CUdevice * D), (D))
FORWARD(cuGetErrorString, (CUresult E, const char **Text), (E, Text))
FORWARD(cuDeviceGetAttribute, (int *V, CUdevice_attribute A, CUdevice D),
        (V, A, D))
FORWARD(cuKernelGetFunction, (CUfunction * F, CUkernel K), (F, K))
FORWARD(cuFuncGetAttribute, (int *V, CUfunction_attribute A, CUfunction F),
        (V, A, F))
FORWARD(cuFuncSetAttribute, (CUfunction F, CUfunction_attribute A, int V),
        (F, A, V))
FORWARD(cuLaunchKernel,
        (CUfunction F, unsigned GX, unsigned GY, unsigned GZ, unsigned BX,
         unsigned BY, unsigned BZ, unsigned Bytes, CUstream S, void **Args,
         void **Extra),
        (F, GX, GY, GZ, BX, BY, BZ, Bytes, S, Args, Extra))

template <typename Dispatcher>
static void benchSelection(const char *API, const Dispatcher &D, int *Out) {
  constexpr int Calls = 100000;
  std::vector<double> Samples(31);
  for (double &Sample : Samples) {
    auto Start = std::chrono::steady_clock::now();
    for (int I = 0; I < Calls; ++I)
      EXPECT(D.select(Out).Index == 2);
    std::chrono::duration<double, std::nano> Time =
        std::chrono::steady_clock::now() - Start;
    Sample = Time.count() / Calls;
  }
  printRow("warm selection", API, Samples, "ns");
}

template <typename Dispatcher, typename Handle>
static void testAPI(const char *API, Handle Portable, Handle Foreign,
                    bool SurvivesReset) {
  auto Variant = [](Handle K, size_t Bytes) -> typename Dispatcher::Variant {
    return {"variant", K, Bytes,
            [](auto Launch, int *Out) {
              return Launch(1, 1, nullptr, Out, int(Launch.DynamicSmem));
            },
            [](tilefit::KernelTarget Target, int *Out) {
              return Target.CompiledFor == 75 && tilefit::isAligned(Out, 16);
            }};
  };
  auto Launches = [&](const Dispatcher &D, int Index) {
    Buffer Out(sizeof(int));
    Out.poison(0xFF);
    auto R = D.launch(Out.get<int>());
    if (!R)
      fail(API + (": " + R.Message));
    CUDA(cudaGetLastError());
    return R.Index == Index && Out.read<int>()[0] == 3;
  };

  // Neither size crosses 48 KiB alone.
  EXPECT(Launches({Variant(Portable, 49152 - StaticBytes)}, 0));
  EXPECT(Launches({Variant(Portable, 49152 - StaticBytes + 1)}, 0));
  size_t Room = Env.OptInLimit - StaticBytes;
  Dispatcher D{Variant(Foreign, 16), Variant(Portable, Room + 1),
               Variant(Portable, Room)};
  EXPECT(Launches(D, 2));
  if (Env.Bench)
    benchSelection(API, D, nullptr);
  CUDA(cudaDeviceReset());
  if (SurvivesReset)
    EXPECT(Launches(D, 2));
  CUDA(cudaDeviceReset());
}

static CUkernel loadKernel(const char *Name) {
  std::string Path = Env.Bundle + "/" + Name + ".fatbin";
  cudaLibrary_t Library;
  cudaKernel_t Found = nullptr;
  CUDA(cudaLibraryLoadFromFile(&Library, Path.c_str(), nullptr, nullptr, 0,
                               nullptr, nullptr, 0));
  // The driver may notice now, or only later, that there is no code.
  if (cudaLibraryGetKernel(&Found, Library, Name))
    cudaGetLastError();
  return Found;
}

void testDispatch() {
  using Driver = tilefit::DriverDispatcher<int *>;
  testAPI<tilefit::RuntimeDispatcher<int *>>("runtime API", portable, foreign,
                                             true);
  CUkernel Portable = loadKernel("portable");
  testAPI<Driver>("driver API, CUkernel", Portable, loadKernel("foreign"),
                  true);
  CUfunction Function;
  CUDA(cudaSetDevice(0));
  EXPECT(cuKernelGetFunction(&Function, Portable) == CUDA_SUCCESS);
  testAPI<Driver>("driver API, CUfunction", Function, CUfunction(), false);
}
