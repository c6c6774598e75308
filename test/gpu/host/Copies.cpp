//===- Copies.cpp - TMA copies, alone and in clusters ---------------------===//

#include "../kernels/copies.h"
#include "Harness.h"
#include <cstdio>
#include <cuda.h>

using Words = std::vector<uint32_t>;

static Words randomWords(size_t Count) {
  Words Result(Count);
  for (uint32_t &Word : Result)
    Word = randomBits();
  return Result;
}

namespace {

/// A view of the source. Dimensions are listed innermost first.
struct Tensor {
  const char *Name;
  int Rank;
  cuuint64_t Size[5];
  cuuint32_t Box[5];
};

constexpr int SourceWords = 1 << 16, Channels = 16, Padding = 1;
constexpr Tensor Tensors[NumModes] = {
    {"bulk", 1, {SourceWords}, {BoxWords}},
    {"1d", 1, {4000}, {BoxWords}},
    {"2d", 2, {100, 70}, {16, 16}},
    {"3d", 3, {52, 13, 11}, {16, 4, 4}},
    {"4d", 4, {52, 7, 5, 11}, {16, 2, 2, 4}},
    {"5d", 5, {52, 7, 5, 6, 5}, {16, 2, 2, 2, 2}},
    {"im2col", 3, {2 * Channels, 11, 40}, {Channels, 1, 1}},
};

} // namespace

static CUtensorMap encode(int Mode, void *Data) {
  const Tensor &T = Tensors[Mode];
  cuuint64_t Strides[5], Stride = 4;
  for (int D = 0; D < T.Rank; ++D)
    Strides[D] = Stride *= T.Size[D];
  cuuint32_t Steps[] = {1, 1, 1, 1, 1};
  CUtensorMap Map;
  // A filter that is three pixels wide, over a padded row.
  int Corner = -Padding;
  CUresult Result =
      Mode == Im2colMode
          ? DRIVER(cuTensorMapEncodeIm2col)(
                &Map, CU_TENSOR_MAP_DATA_TYPE_UINT32, T.Rank, Data, T.Size,
                Strides, &Corner, &Corner, Channels, BoxWords / Channels, Steps,
                {}, {}, {}, {})
          : DRIVER(cuTensorMapEncodeTiled)(&Map, CU_TENSOR_MAP_DATA_TYPE_UINT32,
                                           T.Rank, Data, T.Size, Strides, T.Box,
                                           Steps, {}, {}, {}, {});
  EXPECT(Result == CUDA_SUCCESS);
  return Map;
}

/// Many boxes overhang the tensor. Each starts on 16 bytes.
static Request randomRequest(int Mode) {
  const Tensor &T = Tensors[Mode];
  Request R{};
  for (int D = 0; D < T.Rank; ++D)
    R.At[D] = int(randomBits() % T.Size[D]) - 1;
  R.At[0] &= ~3;
  if (Mode == BulkMode)
    R.At[0] = randomBits() % (SourceWords - BoxWords) & ~3;
  if (Mode == Im2colMode) {
    R.At[0] = randomBits() % 2 * Channels;
    ++R.At[2];
    R.At[3] = randomBits() % 3;
  }
  return R;
}

static uint32_t expectedWord(int Mode, const Words &Source, Request R,
                             int Index) {
  const Tensor &T = Tensors[Mode];
  if (Mode == Im2colMode) {
    // The filter's positions run on from one image into the next.
    int Position = R.At[1] + Padding + Index / Channels;
    R.At[0] += Index % Channels;
    R.At[1] = Position % int(T.Size[1]) - Padding + R.At[3];
    R.At[2] += Position / int(T.Size[1]);
  } else {
    for (int D = 0; D < T.Rank; Index /= T.Box[D++])
      R.At[D] += Index % T.Box[D];
  }
  size_t Offset = 0;
  for (int D = T.Rank; D--;) {
    if (R.At[D] < 0 || R.At[D] >= int(T.Size[D]))
      return 0;
    Offset = Offset * T.Size[D] + R.At[D];
  }
  return Source[Offset];
}

void testCopies() {
  unsigned Blocks = Env.Bench ? 32768 : 48;
  Words Source = randomWords(SourceWords);
  Buffer In(Source), Out(Blocks * BoxWords * 4);
  for (int Mode = 0; Mode < NumModes; ++Mode) {
    std::vector<Request> Requests(Blocks);
    Words Expected;
    for (Request &R : Requests) {
      R = randomRequest(Mode);
      for (int I = 0; I < BoxWords; ++I)
        Expected.push_back(expectedWord(Mode, Source, R, I));
    }
    Buffer Wanted(Requests), Map(std::vector{encode(Mode, In.get())});

    for (std::string Entry : {"nvcc", "clang", "mlir"}) {
      for (std::string Name : {"helpers", "typed"}) {
        // nvgpu has tiled copies only.
        if (Entry == "mlir" && Name == "typed" &&
            (Mode == BulkMode || Mode == Im2colMode))
          continue;
        std::string Label = std::string("copy ") + Tensors[Mode].Name + ", " +
                            Name + ", " + Entry;
        compare(Label,
                getBuilds("copies." + Entry, Name.c_str(),
                          [&](const Kernel &K) {
                            K({Blocks, BoxWords}, Map.get(), In.get(),
                              Wanted.get(), Out.get(), Mode);
                          }),
                Out);
        if (Out.read<uint32_t>() != Expected)
          fail(Label + ": differs from the reference");
      }
    }
  }
}

/// Whether the \p Flavors of clusters.cu deliver each row to the right block.
static bool exchanges(const std::string &Entry, unsigned Size,
                      const std::vector<std::string> &Flavors) {
  constexpr unsigned Row = 128;
  unsigned Blocks = Env.Bench ? 32768 : 24;
  Words Source = randomWords(Blocks * 3 * Row), Expected;
  for (unsigned Block = 0; Block < Blocks; ++Block) {
    unsigned First = Block - Block % Size;
    unsigned Senders[] = {Block, First + (Block + Size - 1) % Size, First};
    for (unsigned I = 0; I < 3 * Row; ++I)
      Expected.push_back(Source[Senders[I / Row] * 3 * Row + I]);
  }
  Buffer In(Source), Out(Source.size() * 4);
  compare("cluster of " + std::to_string(Size) + ", " + Entry,
          getBuilds(
              "clusters." + Entry, "exchange",
              [&](const Kernel &K) {
                K({Blocks, Row, 0, Size}, In.get(), Out.get());
              },
              Flavors),
          Out);
  return Out.read<uint32_t>() == Expected;
}

void testClusters() {
  for (const char *Entry : {"nvcc", "clang"})
    for (unsigned Size : {1, 2, 4})
      if (!exchanges(Entry, Size, {"stock", "tilefit"}))
        fail(std::string(Entry) + ": wrong data in a cluster of " +
             std::to_string(Size));
}

/// The cluster test notices a peer copy that was taken for a local one.
void testBlindRewrite() {
  EXPECT(exchanges("nvcc", 1, {"blind"}));
  EXPECT(!exchanges("nvcc", 2, {"blind"}));
  EXPECT(!exchanges("nvcc", 4, {"blind"}));
}

/// A kernel with a syscall makes the driver reserve memory for its stacks.
void testSyscallMemory() {
  if (Env.Arch != "sm_120a")
    skip("needs sm_120, where a cluster-form copy is a syscall");
  Buffer In(randomWords(BoxWords)), Wanted(std::vector<Request>(1)),
      Out(BoxWords * 4);
  auto Reserved = [&](const std::string &Flavor) {
    size_t Before, After, Total;
    CUDA(cudaMemGetInfo(&Before, &Total));
    Kernel("copies.nvcc." + Flavor, "helpers")(
        {1, BoxWords}, nullptr, In.get(), Wanted.get(), Out.get(), BulkMode);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemGetInfo(&After, &Total));
    long MiB = (long(Before) - long(After)) >> 20;
    printf("  %s reserves %ld MiB\n", Flavor.c_str(), MiB);
    return MiB;
  };
  // A reservation stays, so the build that should make none goes first.
  long Fitted = Reserved("tilefit"), Stock = Reserved("stock");
  EXPECT(Fitted < 16 && Stock > Fitted);
}
