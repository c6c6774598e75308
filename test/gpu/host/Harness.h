//===- Harness.h - What every GPU test uses ---------------------*- C++ -*-===//
//
// Each test has a process to itself, so a failure simply exits.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_TEST_GPU_HARNESS_H
#define TILEFIT_TEST_GPU_HARNESS_H

#include <cstdint>
#include <cstring>
#include <cuda_runtime_api.h>
#include <functional>
#include <string>
#include <vector>

constexpr int SkippedStatus = 77;

struct Environment {
  std::string Bundle;
  /// The bundle's folder for this device, such as "sm_90a".
  std::string Arch;
  int NumSMs = 0;
  size_t OptInLimit = 0;
  /// Use sizes that fill the device, and time each comparison.
  bool Bench = false;
};
extern Environment Env;

[[noreturn]] void fail(const std::string &Why);
[[noreturn]] void skip(const std::string &Why);
void check(cudaError_t Error, const char *What);
#define CUDA(Call) check(Call, #Call)
#define EXPECT(Condition)                                                      \
  ((Condition) ? void()                                                        \
               : fail("line " + std::to_string(__LINE__) + ": " #Condition))

/// Seeded, so that a failure repeats.
uint32_t randomBits();
/// Uniform in [-Range, Range).
float randomFloat(float Range);
uint16_t toBF16(float Value);
float fromBF16(uint16_t Bits);

/// Device memory, followed by a guard that no kernel may write.
class Buffer {
public:
  explicit Buffer(size_t Bytes);
  template <typename T>
  explicit Buffer(const std::vector<T> &Host)
      : Buffer(Host.size() * sizeof(T)) {
    CUDA(cudaMemcpy(Data, Host.data(), Bytes, cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(Data); }

  template <typename T = char> T *get() const { return static_cast<T *>(Data); }
  template <typename T> std::vector<T> read() const {
    std::vector<T> Host(Bytes / sizeof(T));
    CUDA(cudaMemcpy(Host.data(), Data, Bytes, cudaMemcpyDeviceToHost));
    return Host;
  }
  void poison(int Byte) const;
  bool isGuardIntact(int Byte) const;

private:
  void *Data = nullptr;
  size_t Bytes;
};

struct Shape {
  dim3 Grid, Block;
  size_t DynamicSmem = 0;
  unsigned Cluster = 0;
};

/// A kernel of the bundle's file ARCH/MODULE.cubin.
class Kernel {
public:
  Kernel(const std::string &Module, const char *Name);
  template <typename... Types>
  void operator()(const Shape &S, Types... Arguments) const {
    void *Pointers[] = {&Arguments...};
    launch(S, Pointers);
  }
  size_t getLocalBytes() const;

private:
  void launch(const Shape &S, void **Arguments) const;
  cudaKernel_t Handle = nullptr;
};

/// Finds \p Name in the examples as \p Flavor built them.
void *findExample(const std::string &Flavor, const char *Name);

/// Finds a function of the driver, which the program does not link.
void *findDriverFunction(const char *Name);
#define DRIVER(Name)                                                           \
  reinterpret_cast<decltype(&Name)>(findDriverFunction(#Name))

/// One way to compute an output: "stock", "tilefit", "tuned" and so on.
struct Build {
  std::string Flavor;
  std::function<void()> Launch;
};

/// Runs \p Launch on the kernel \p Name of each MODULE.FLAVOR.cubin.
std::vector<Build> getBuilds(const std::string &Module, const char *Name,
                             const std::function<void(const Kernel &)> &Launch,
                             const std::vector<std::string> &Flavors = {
                                 "stock", "tilefit"});

/// Runs each build on an output with a poison of its own, and fails unless all
/// agree in every bit. The caller checks the result against its reference.
void compare(const std::string &Label, const std::vector<Build> &Builds,
             const Buffer &Output);

/// Prints the median and the quartiles of \p Samples as a benchmark row.
void printRow(const std::string &Label, const std::string &Flavor,
              std::vector<double> Samples, const char *Unit);

void testCopies();
void testClusters();
void testBlindRewrite();
void testSyscallMemory();
void testGemmExample();
void testWMMA();
void testTcgen05Gemm();
void testGatedActivations();
void testSharedDrains();
void testGlobalDrains();
void testTensorDrains();
void testSplits();
void testRecompute();
void testPark();
void testDispatch();

#endif // TILEFIT_TEST_GPU_HARNESS_H
