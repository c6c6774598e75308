//===- Examples.cpp - The GEMMs and the gated activations -----------------===//

#include "Harness.h"
#include "gated_activations.h"
#include "gemm.h"
#include "tensor_map.cuh"
#include <cmath>

using Result = tilefit::DispatchResult<cudaError_t>;
static constexpr size_t NoLimit = SIZE_MAX, SmallLimit = 101376;

/// Calls the examples' \p Function, and demands that it choose \p Variant.
template <typename... Types>
static std::vector<Build> getExampleBuilds(const char *Function, size_t Limit,
                                           const std::string &Variant,
                                           Types... Arguments) {
  std::vector<Build> Builds;
  for (const char *Flavor : {"stock", "tilefit"}) {
    auto *Launch =
        reinterpret_cast<void (*)(const Types &..., size_t, Result &)>(
            findExample(Flavor, Function));
    Builds.push_back({Flavor, [=] {
                        Result R;
                        Launch(Arguments..., Limit, R);
                        if (!R)
                          fail(R.Message);
                        if (R.Name != Variant)
                          fail("expected " + Variant + ", not " + R.Name);
                      }});
  }
  return Builds;
}

namespace {

struct Size {
  int M, N, K;
  /// Elements to skip at the start of A.
  int Misalignment = 0;
};

class Gemm {
public:
  explicit Gemm(Size S)
      : S(S), HostA(randomMatrix(S.M * S.K + S.Misalignment)),
        HostB(randomMatrix(S.N * S.K)), A(HostA), B(HostB), C(S.M * S.N * 2) {}

  GemmProblem getProblem() const {
    return {A.get<uint16_t>() + S.Misalignment,
            B.get<uint16_t>(),
            C.get<uint16_t>(),
            S.M,
            S.N,
            S.K};
  }

  void run(const std::string &Work, const std::vector<Build> &Builds) const {
    std::string Label = Work + ", " + std::to_string(S.M) + "x" +
                        std::to_string(S.N) + "x" + std::to_string(S.K);
    compare(Label, Builds, C);
    std::vector<uint16_t> Results = C.read<uint16_t>();
    for (size_t I = 0; I < Results.size(); I += Env.Bench ? 4099 : 1) {
      double Sum = 0, Magnitude = 0;
      for (int K = 0; K < S.K; ++K) {
        double Product =
            double(fromBF16(HostA[S.Misalignment + I / S.N * S.K + K])) *
            fromBF16(HostB[I % S.N * S.K + K]);
        Sum += Product;
        Magnitude += std::abs(Product);
      }
      // One rounding to bf16, on top of a sum in fp32.
      double Tolerance = std::abs(Sum) * 0x1p-8 + Magnitude * 0x1p-20;
      if (!(std::abs(fromBF16(Results[I]) - Sum) <= Tolerance))
        fail(Label + ": result " + std::to_string(I) + " is wrong");
    }
  }

private:
  static std::vector<uint16_t> randomMatrix(size_t Count) {
    std::vector<uint16_t> Values(Count);
    for (uint16_t &Value : Values)
      Value = toBF16(randomFloat(1));
    return Values;
  }

  Size S;
  std::vector<uint16_t> HostA, HostB;
  Buffer A, B, C;
};

} // namespace

static std::vector<Size> getSizes(std::vector<Size> ForTests) {
  return Env.Bench ? std::vector<Size>{{4096, 4096, 4096}} : ForTests;
}

void testGemmExample() {
  auto Run = [](Size S, size_t Limit, const std::string &Variant) {
    Gemm G(S);
    G.run("GEMM example, " + Variant,
          getExampleBuilds("launchGemm", Limit, Variant, G.getProblem()));
  };
  for (Size S : getSizes({{256, 384, 128}, {300, 202, 200}, {1, 2, 8}})) {
    Run(S, SmallLimit, "tma");
    Run(S, 65536, "wmma");
  }
  if (!Env.Bench)
    for (Size S :
         {Size{130, 131, 72}, {70, 40, 77}, {70, 40, 64, 1}, {1, 1, 1}})
      Run(S, NoLimit, "wmma");
}

void testWMMA() {
  for (Size S : getSizes({{256, 128, 96}, {129, 250, 40}, {33, 17, 45}})) {
    Gemm G(S);
    auto Launch = [P = G.getProblem()](const Kernel &K) {
      K({dim3(countTiles(P.N, 128), countTiles(P.M, 128)), 256}, P.A, P.B, P.C,
        P.M, P.N, P.K);
    };
    std::vector<Build> Builds = getBuilds("wmma.clang", "wmmaGemm", Launch,
                                          {"stock", "tilefit", "tuned"});
    Builds.push_back(
        {"nvcc",
         getBuilds("wmma.nvcc", "wmmaGemm", Launch, {"stock"})[0].Launch});
    G.run("WMMA GEMM, clang", Builds);
  }
}

void testTcgen05Gemm() {
  if (Env.Arch != "sm_100a")
    skip("needs sm_100");
  // Three stages of two 256 x 64 tiles, and the barriers.
  constexpr size_t Bytes = 3 * 2 * 256 * 64 * 2 + 64;
  for (Size S : getSizes({{256, 256, 64}, {512, 256, 320}})) {
    Gemm G(S);
    GemmProblem P = G.getProblem();
    CUtensorMap A, B;
    CUDA(describeMatrix(A, P.A, P.M, P.K, P.K, 256, 64,
                        CU_TENSOR_MAP_SWIZZLE_128B));
    CUDA(describeMatrix(B, P.B, P.N, P.K, P.K, 256, 64,
                        CU_TENSOR_MAP_SWIZZLE_128B));
    for (std::string Entry : {"nvcc", "clang"})
      G.run("tcgen05 GEMM, " + Entry,
            getBuilds("tensor_drains." + Entry, "tensorMemoryGemm",
                      [&](const Kernel &K) {
                        K({dim3(P.N / 256, P.M / 256), 128, Bytes}, A, B, P.C,
                          P.N, P.K);
                      }));
  }
}

static double activate(Activation Function, double X) {
  switch (Function) {
  case Activation::SwiGLU:
    return X / (1 + std::exp(-X));
  case Activation::GeGLU:
    return X * std::erfc(-X / std::sqrt(2.0)) / 2;
  case Activation::ReGLU:
    return X > 0 ? X : 0;
  case Activation::QGeGLU:
    return X / (1 + std::exp(-1.702 * X));
  case Activation::SReGLU:
    return X > 0 ? X * X : 0;
  }
  fail("unknown activation");
}

/// By differences, so as to share no formula with the kernels.
static double differentiate(Activation Function, double X) {
  constexpr double Step = 1e-7;
  return (activate(Function, X) - activate(Function, X - Step)) / Step;
}

static double decode(ElementType Type, const std::vector<uint16_t> &Bits,
                     size_t I) {
  if (Type == ElementType::BF16)
    return fromBF16(Bits[I]);
  if (Type == ElementType::F32) {
    float Value;
    memcpy(&Value, &Bits[2 * I], 4);
    return Value;
  }
  int Exponent = Bits[I] >> 10 & 31, Fraction = Bits[I] & 1023;
  double Value = Exponent == 31 ? NAN
                 : Exponent     ? std::ldexp(Fraction + 1024, Exponent - 25)
                                : std::ldexp(Fraction, -24);
  return Bits[I] >> 15 ? -Value : Value;
}

/// Values of either sign, below 8 in size.
static std::vector<uint16_t> randomElements(ElementType Type, size_t Count) {
  std::vector<uint16_t> Bits(Type == ElementType::F32 ? 2 * Count : Count);
  for (size_t I = 0; I < Count; ++I) {
    float Value = randomFloat(6);
    if (Type == ElementType::F32)
      memcpy(&Bits[2 * I], &Value, 4);
    else if (Type == ElementType::BF16)
      Bits[I] = toBF16(Value);
    else
      Bits[I] = (randomBits() & 0x83FF) | (10 + randomBits() % 8) << 10;
  }
  return Bits;
}

static void testGated(ElementType Type, Direction Pass, int Rows, int Columns) {
  bool IsWide = Type == ElementType::F32,
       Backward = Pass == Direction::Backward;
  size_t Count = size_t(Rows) * Columns, Bytes = Count * (IsWide ? 4 : 2);
  const char *TypeName = IsWide                      ? "fp32"
                         : Type == ElementType::BF16 ? "bf16"
                                                     : "fp16";
  double Rounding = IsWide                      ? 0x1p-18
                    : Type == ElementType::BF16 ? 0x1p-8
                                                : 0x1p-11;
  std::vector<uint16_t> Inputs = randomElements(Type, 3 * Count);
  Buffer In(Inputs), Out(Backward ? 2 * Bytes : Bytes);

  const char *Names[] = {"SwiGLU", "GeGLU", "ReGLU", "QGeGLU", "SReGLU"};
  for (int Index = 0; Index < (Env.Bench ? 1 : 5); ++Index) {
    GatedProblem P{Activation(Index),
                   Rows,
                   Columns,
                   {In.get(), In.get() + Bytes, In.get() + 2 * Bytes},
                   {Out.get(), Out.get() + Bytes}};
    for (size_t Limit : {NoLimit, SmallLimit}) {
      bool Fits = !IsWide || std::min(Limit, Env.OptInLimit) > SmallLimit;
      std::string Variant = Fits && Columns % 8 == 0 ? "tma" : "plain";
      if (Env.Bench && Limit == SmallLimit && Fits)
        continue;
      std::string Label = std::string(Names[Index]) +
                          (Backward ? " backward, " : " forward, ") + TypeName +
                          ", " + Variant;
      compare(Label,
              getExampleBuilds("launchGated", Limit, Variant, Type, Pass, P),
              Out);

      std::vector<uint16_t> Results = Out.read<uint16_t>();
      for (size_t I = 0; I < Count; I += Env.Bench ? 257 : 1) {
        double Gate = decode(Type, Inputs, I),
               Up = decode(Type, Inputs, Count + I),
               Gradient = decode(Type, Inputs, 2 * Count + I);
        auto Expect = [&](size_t At, double Factor, double Value) {
          double Exact = Factor * Value;
          if (!(std::abs(decode(Type, Results, At) - Exact) <=
                std::abs(Exact) * Rounding + std::abs(Factor) * 4e-6 + 0x1p-24))
            fail(Label + ": result " + std::to_string(At) + " is wrong");
        };
        if (Backward) {
          Expect(I, Gradient * Up, differentiate(P.Function, Gate));
          Expect(Count + I, Gradient, activate(P.Function, Gate));
        } else {
          Expect(I, Up, activate(P.Function, Gate));
        }
      }
    }
  }
}

void testGatedActivations() {
  for (ElementType Type :
       {ElementType::F32, ElementType::BF16, ElementType::F16}) {
    for (Direction Pass : {Direction::Forward, Direction::Backward}) {
      if (Env.Bench) {
        testGated(Type, Pass, 8192, 4096);
      } else {
        // Each ring wraps, and the last tile overhangs in both directions.
        testGated(Type, Pass, 300, 136);
        testGated(Type, Pass, 7, 33);
      }
    }
  }
}
