//===- Evictions.cpp - Kernels whose values are recomputed or parked ------===//

#include "Harness.h"
#include <algorithm>
#include <fstream>
#include <sstream>

// As in evictions.cu and bundle.py.
static constexpr unsigned Rows = 24, Held = 40, Busy = 16, Width = 1024;
static constexpr size_t LaunchSize = 1024;

static std::string readResult() {
  std::ostringstream Text;
  Text << std::ifstream(Env.Bundle + "/" + Env.Arch +
                        "/evictions.nvcc.tilefit.ptx")
              .rdbuf();
  return Text.str();
}

static std::vector<uint32_t> drawRows(size_t Count) {
  std::vector<uint32_t> Values(Count * Width);
  std::generate(Values.begin(), Values.end(), randomBits);
  return Values;
}

/// A rewrite that did not happen would give the same bits too.
static void expectFewerSpills(const char *Name) {
  EXPECT(Kernel("evictions.nvcc.tilefit", Name).getLocalBytes() <
         Kernel("evictions.nvcc.stock", Name).getLocalBytes());
}

void testRecompute() {
  unsigned Blocks = (Env.Bench ? 12 : 2) * Env.NumSMs, Threads = 128;
  int Trips = Env.Bench ? 64 : 5;
  std::vector<uint32_t> Values = drawRows(Trips);
  Buffer In(Values), Out(size_t(Blocks) * Threads * 4);
  compare("pointers",
          getBuilds("evictions.nvcc", "pointers",
                    [&](const Kernel &K) {
                      K({Blocks, Threads}, In.get(), Out.get(), Trips,
                        size_t(4 * Width));
                    }),
          Out);
  std::vector<uint32_t> Results = Out.read<uint32_t>();
  for (uint32_t Thread = 0; Thread < Results.size(); ++Thread) {
    uint32_t Sum = Thread;
    for (unsigned I = 0; I < Trips * Rows; ++I)
      Sum = Sum * 33 +
            Values[I / Rows * Width + (Thread ^ 37 * (I % Rows)) % Width];
    EXPECT(Results[Thread] == Sum);
  }
  expectFewerSpills("pointers");
  EXPECT(readResult().find("%step") != std::string::npos);
}

/// \p Peer is the thread whose shared memory \p Thread reads.
static uint32_t runIdle(const std::vector<uint32_t> &Values, uint32_t Thread,
                        uint32_t Peer, int Trips) {
  auto Row = [&](unsigned I) { return Values[I * Width + Thread % Width]; };
  uint32_t Work[Busy];
  for (unsigned I = 0; I < Busy; ++I)
    Work[I] = Row(Held + I);
  for (int Trip = 0; Trip < Trips; ++Trip) {
    for (unsigned I = 0; I < 4 * Busy; ++I)
      Work[I % Busy] = Work[I % Busy] * (Work[(I + 1) % Busy] | 1) + Trip;
    for (unsigned I = 0; I < Held; ++I)
      Work[I % Busy] ^= Row(I);
  }
  uint32_t Sum = Peer * 3 + ~Peer;
  for (unsigned I = 0; I < Held; ++I)
    Sum = Sum * 33 + Row(I) + Work[I % Busy];
  return Sum;
}

void testPark() {
  const std::string Text = readResult(), Marker = "// tilefit: dynamic-smem=";
  size_t At = Text.find(Marker);
  EXPECT(At != std::string::npos);
  size_t Raised = std::stoul(Text.substr(At + Marker.size(), 16));
  EXPECT(Raised > LaunchSize);
  expectFewerSpills("idle");

  unsigned Blocks = (Env.Bench ? 10 : 6) * Env.NumSMs;
  int Trips = Env.Bench ? 64 : 3;
  std::vector<uint32_t> Values = drawRows(Held + Busy);
  Buffer In(Values);
  Kernel Stock("evictions.nvcc.stock", "idle"),
      Parked("evictions.nvcc.tilefit", "idle");
  for (dim3 Block : {dim3(256), dim3(8, 8, 4), dim3(5, 7, 3)}) {
    unsigned Size = Block.x * Block.y * Block.z;
    Buffer Out(size_t(Blocks) * Size * 4);
    auto Launch = [&](const Kernel &K, size_t Bytes) {
      K({Blocks, Block, Bytes}, In.get(), Out.get(), Trips);
    };
    compare("idle, " + std::to_string(Block.x) + " wide",
            {{"stock", [&] { Launch(Stock, LaunchSize); }},
             {"tilefit", [&] { Launch(Parked, Raised); }}},
            Out);
    std::vector<uint32_t> Results = Out.read<uint32_t>();
    for (uint32_t Thread = 0; Thread < Results.size(); ++Thread) {
      uint32_t Peer = Thread / Size * Size + Size - 1 - Thread % Size;
      EXPECT(Results[Thread] == runIdle(Values, Thread, Peer, Trips));
    }
  }
}
