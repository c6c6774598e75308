//===- Drains.cpp - Drains from shared, global and tensor memory ----------===//

#include "Harness.h"
#include <cstdio>

static constexpr unsigned Threads = 128, Width = 448;

/// Any bits at all: NaNs and denormals come by chance, infinities by design.
static std::vector<float> randomTile(size_t Count) {
  std::vector<float> Values(Count);
  for (float &Value : Values) {
    uint32_t Bits = randomBits();
    if (Bits % 251 == 0)
      Bits = (Bits & 0x80000000) | 0x7F800000;
    memcpy(&Value, &Bits, 4);
  }
  return Values;
}

/// Checks that each result is the rounded input that \p SourceOf names.
template <typename SourceT>
static void verify(const std::string &Label, const std::vector<float> &In,
                   const Buffer &Out, SourceT SourceOf, float Factor = 1) {
  std::vector<uint16_t> Results = Out.read<uint16_t>();
  for (size_t I = 0; I < Results.size(); ++I)
    if (Results[I] != toBF16(fromBF16(toBF16(In[SourceOf(I)])) * Factor))
      fail(Label + ": result " + std::to_string(I) + " is wrong");
}

static void testDrain(const char *Work, const char *Name, unsigned Blocks,
                      size_t DynamicSmem, int Rounds, float Factor = 1) {
  std::vector<float> Values = randomTile(size_t(Blocks) * Threads * Width);
  Buffer In(Values), Out(Values.size() * 2);
  for (std::string Entry : {"nvcc", "clang"}) {
    std::string Label = Work + (", " + Entry);
    compare(Label,
            getBuilds("drains." + Entry, Name,
                      [&](const Kernel &K) {
                        K({Blocks, Threads, DynamicSmem}, In.get(), Out.get(),
                          Rounds, Width / 4, toBF16(Factor) * 0x10001u);
                      },
                      {"stock", "tilefit", "tuned"}),
            Out);
    verify(
        Label, Values, Out,
        [&](size_t I) {
          size_t Thread = I / 8 % Threads,
                 Quad = I / 8 / Threads * 2 + I / 4 % 2;
          // From the second round on, the last quad is a copy of the first.
          if (Rounds > 1 && (Quad + 1) % (Width / 4) == 0)
            Quad -= Width / 4 - 1;
          return (Quad * Threads + Thread) * 4 + I % 4;
        },
        Factor);
    // A rewrite that did not happen would pass too.
    EXPECT(Kernel("drains." + Entry + ".tilefit", Name).getLocalBytes() <
           Kernel("drains." + Entry + ".stock", Name).getLocalBytes());
  }
}

void testSharedDrains() {
  constexpr size_t Bytes = Threads * Width * sizeof(float);
  if (Env.OptInLimit < Bytes)
    skip("needs 224 KiB of shared memory");
  unsigned Blocks = Env.Bench ? Env.NumSMs : 2;
  for (int Rounds : Env.Bench ? std::vector{200} : std::vector{1, 2}) {
    testDrain("shared drain", "fromShared", Blocks, Bytes, Rounds);
    testDrain("shared drain with asserts", "fromSharedChecked", Blocks, Bytes,
              Rounds);
    testDrain("shared drain with asserts and a scale", "fromSharedScaled",
              Blocks, Bytes, Rounds, 0.75f);
  }
}

void testGlobalDrains() {
  unsigned Blocks = Env.Bench ? 8 * Env.NumSMs : 3;
  testDrain("global drain", "fromGlobal", Blocks, 0, 1);
  testDrain("global drain with asserts", "fromGlobalChecked", Blocks, 0, 1);
}

void testTensorDrains() {
  constexpr unsigned Blocks = 4, Columns = 512;
  if (Env.Arch == "sm_120a")
    skip("needs 128 KiB of shared memory");
  if (Env.Arch != "sm_100a")
    puts("  tensor memory is emulated");
  std::vector<float> Values = randomTile(Blocks * Columns * Threads);
  Buffer In(Values);
  for (std::string Entry : {"nvcc", "clang"}) {
    for (unsigned Drained : {Width, Columns}) {
      const char *Name = Drained == Width ? "held" : "swizzled";
      std::string Label = Name + (", " + Entry);
      Buffer Out(Blocks * Threads * Drained * 2);
      compare(Label,
              getBuilds("tensor_drains." + Entry, Name,
                        [&](const Kernel &K) {
                          K({Blocks, Threads, Threads * Columns * 2}, In.get(),
                            Out.get());
                        }),
              Out);
      verify(Label, Values, Out, [&](size_t I) {
        size_t Lane = I / Drained % Threads, Block = I / Drained / Threads;
        return (Block * Columns + I % Drained) * Threads + Lane;
      });
    }
  }
}
