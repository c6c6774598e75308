//===- Harness.cpp - Loading, comparing and timing kernels ----------------===//

#include "Harness.h"
#include <algorithm>
#include <cstdio>
#include <dlfcn.h>

Environment Env;

void fail(const std::string &Why) {
  printf("  %s\n", Why.c_str());
  exit(1);
}

void skip(const std::string &Why) {
  printf("  %s\n", Why.c_str());
  exit(SkippedStatus);
}

void check(cudaError_t Error, const char *What) {
  if (Error)
    fail(std::string(What) + ": " + cudaGetErrorString(Error));
}

uint32_t randomBits() {
  static uint64_t State = 1;
  State = State * 6364136223846793005 + 1442695040888963407;
  return State >> 32;
}

float randomFloat(float Range) {
  return int32_t(randomBits()) * Range / 0x1p31f;
}

uint16_t toBF16(float Value) {
  uint32_t Bits;
  memcpy(&Bits, &Value, 4);
  return Value != Value ? 0x7FFF : (Bits + 0x7FFF + (Bits >> 16 & 1)) >> 16;
}

float fromBF16(uint16_t Bits) {
  uint32_t Wide = uint32_t(Bits) << 16;
  float Value;
  memcpy(&Value, &Wide, 4);
  return Value;
}

static constexpr size_t GuardBytes = 4096;

Buffer::Buffer(size_t Bytes) : Bytes(Bytes) {
  CUDA(cudaMalloc(&Data, Bytes + GuardBytes));
}

void Buffer::poison(int Byte) const {
  CUDA(cudaMemset(Data, Byte, Bytes + GuardBytes));
}

bool Buffer::isGuardIntact(int Byte) const {
  std::vector<uint8_t> Guard(GuardBytes);
  CUDA(cudaMemcpy(Guard.data(), get() + Bytes, GuardBytes,
                  cudaMemcpyDeviceToHost));
  return Guard == std::vector<uint8_t>(GuardBytes, Byte);
}

Kernel::Kernel(const std::string &Module, const char *Name) {
  std::string Path = Env.Bundle + "/" + Env.Arch + "/" + Module + ".cubin";
  cudaLibrary_t Library;
  check(cudaLibraryLoadFromFile(&Library, Path.c_str(), nullptr, nullptr, 0,
                                nullptr, nullptr, 0),
        Path.c_str());
  check(cudaLibraryGetKernel(&Handle, Library, Name), Path.c_str());
  cudaFuncAttributes A;
  CUDA(cudaFuncGetAttributes(&A, Handle));
  CUDA(cudaFuncSetAttribute(Handle, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            Env.OptInLimit - A.sharedSizeBytes));
}

size_t Kernel::getLocalBytes() const {
  cudaFuncAttributes A;
  CUDA(cudaFuncGetAttributes(&A, Handle));
  return A.localSizeBytes;
}

void Kernel::launch(const Shape &S, void **Arguments) const {
  cudaLaunchAttribute Cluster{};
  Cluster.id = cudaLaunchAttributeClusterDimension;
  Cluster.val.clusterDim = {S.Cluster, 1, 1};
  cudaLaunchConfig_t Config{S.Grid,  S.Block,  S.DynamicSmem,
                            nullptr, &Cluster, S.Cluster != 0};
  CUDA(cudaLaunchKernelExC(&Config, Handle, Arguments));
}

void *findExample(const std::string &Flavor, const char *Name) {
  std::string Path =
      Env.Bundle + "/" + Env.Arch + "/examples." + Flavor + ".so";
  void *Library = dlopen(Path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *Function = Library ? dlsym(Library, Name) : nullptr;
  if (!Function)
    fail(dlerror());
  return Function;
}

void *findDriverFunction(const char *Name) {
  void *Function = nullptr;
  CUDA(cudaGetDriverEntryPointByVersion(Name, &Function, 12000,
                                        cudaEnableDefault));
  if (!Function)
    fail(std::string("the driver lacks ") + Name);
  return Function;
}

std::vector<Build> getBuilds(const std::string &Module, const char *Name,
                             const std::function<void(const Kernel &)> &Launch,
                             const std::vector<std::string> &Flavors) {
  std::vector<Build> Builds;
  for (const std::string &Flavor : Flavors)
    Builds.push_back({Flavor, [Launch, K = Kernel(Module + "." + Flavor,
                                                  Name)] { Launch(K); }});
  return Builds;
}

void printRow(const std::string &Label, const std::string &Flavor,
              std::vector<double> Samples, const char *Unit) {
  std::sort(Samples.begin(), Samples.end());
  size_t N = Samples.size();
  printf("| %s | %s | %.2f | %.2f | %.2f | %s |\n", Label.c_str(),
         Flavor.c_str(), Samples[N / 2], Samples[N / 4], Samples[N * 3 / 4],
         Unit);
}

/// Microseconds per launch. An untimed one goes first, so that the device is
/// busy while the host queues the others.
static double timeLaunches(const Build &B, int Count) {
  cudaEvent_t Start, Stop;
  CUDA(cudaEventCreate(&Start));
  CUDA(cudaEventCreate(&Stop));
  B.Launch();
  CUDA(cudaEventRecord(Start));
  for (int I = 0; I < Count; ++I)
    B.Launch();
  CUDA(cudaEventRecord(Stop));
  CUDA(cudaEventSynchronize(Stop));
  float Milliseconds;
  CUDA(cudaEventElapsedTime(&Milliseconds, Start, Stop));
  CUDA(cudaEventDestroy(Start));
  CUDA(cudaEventDestroy(Stop));
  return Milliseconds * 1e3 / Count;
}

/// The builds take turns, so that a drifting clock treats them alike.
static void bench(const std::string &Label, const std::vector<Build> &Builds) {
  constexpr int WarmUps = 3, Rounds = 31, SampleMicroseconds = 1500;
  int Count = 1 + SampleMicroseconds / timeLaunches(Builds[0], 1);
  std::vector<std::vector<double>> Samples(Builds.size());
  for (int Round = 0; Round < WarmUps + Rounds; ++Round) {
    for (size_t Turn = 0; Turn < Builds.size(); ++Turn) {
      size_t I = (Turn + Round) % Builds.size();
      double Time = timeLaunches(Builds[I], Count);
      if (Round >= WarmUps)
        Samples[I].push_back(Time);
    }
  }
  for (size_t I = 0; I < Builds.size(); ++I)
    printRow(Label, Builds[I].Flavor, Samples[I], "us");
}

void compare(const std::string &Label, const std::vector<Build> &Builds,
             const Buffer &Output) {
  std::vector<char> First;
  int Poison = 0xFF;
  for (const Build &B : Builds) {
    std::string Name = Label + ", " + B.Flavor;
    Output.poison(Poison);
    B.Launch();
    check(cudaDeviceSynchronize(), Name.c_str());
    if (!Output.isGuardIntact(Poison--))
      fail(Name + ": wrote past the end of its output");
    if (First.empty())
      First = Output.read<char>();
    else if (First != Output.read<char>())
      fail(Name + ": differs from " + Builds[0].Flavor);
  }
  if (Env.Bench)
    bench(Label, Builds);
}
