//===- Evictions.cpp - Kernels whose values are recomputed or parked ------===//

#include "Harness.h"
#include <algorithm>
#include <fstream>
#include <sstream>

// As in evictions.cu, evictions.mlir and bundle.py.
static constexpr unsigned Rows = 24, Held = 40, Busy = 16, Width = 1024;
static constexpr unsigned Columns = 48;
static constexpr size_t LaunchSize = 1024;

static std::string readResult(const std::string &Module) {
  std::ostringstream Text;
  Text << std::ifstream(Env.Bundle + "/" + Env.Arch + "/" + Module +
                        ".tilefit.ptx")
              .rdbuf();
  return Text.str();
}

static std::vector<uint32_t> drawRows(size_t Count) {
  std::vector<uint32_t> Values(Count * Width);
  std::generate(Values.begin(), Values.end(), randomBits);
  return Values;
}

/// A rewrite that did not happen would give the same bits too.
static void expectFewerSpills(const std::string &Module, const char *Name) {
  EXPECT(Kernel(Module + ".tilefit", Name).getLocalBytes() <
         Kernel(Module + ".stock", Name).getLocalBytes());
}

/// Each thread of the kernel \p Name sums \p Count columns of each row.
static void checkColumns(const std::string &Entry, const char *Name,
                         unsigned Count,
                         uint32_t (*GetColumn)(uint32_t Thread, unsigned I)) {
  const std::string Module = "evictions." + Entry;
  unsigned Blocks = (Env.Bench ? 12 : 2) * Env.NumSMs, Threads = 128;
  int Trips = Env.Bench ? 64 : 5;
  std::vector<uint32_t> Values = drawRows(Trips);
  Buffer In(Values), Out(size_t(Blocks) * Threads * 4);
  compare(Name + (", " + Entry),
          getBuilds(Module, Name,
                    [&](const Kernel &K) {
                      K({Blocks, Threads}, In.get(), Out.get(), Trips,
                        size_t(4 * Width));
                    }),
          Out);
  std::vector<uint32_t> Results = Out.read<uint32_t>();
  for (uint32_t Thread = 0; Thread < Results.size(); ++Thread) {
    uint32_t Sum = Thread;
    for (unsigned I = 0; I < Trips * Count; ++I)
      Sum = Sum * 33 +
            Values[I / Count * Width + GetColumn(Thread, I % Count) % Width];
    EXPECT(Results[Thread] == Sum);
  }
  expectFewerSpills(Module, Name);
}

void testRecompute() {
  for (const char *Entry : {"nvcc", "driver", "irc"})
    checkColumns(Entry, "pointers", Rows,
                 [](uint32_t Thread, unsigned I) { return Thread ^ 37 * I; });
  EXPECT(readResult("evictions.nvcc").find("%step") != std::string::npos);
  checkColumns("mlir", "offsets", Columns, [](uint32_t Thread, unsigned I) {
    uint32_t Mixed = Thread + 37 * I;
    return Mixed ^ Mixed >> 5;
  });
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

static void checkIdle(const std::string &Entry) {
  const std::string Module = "evictions." + Entry;
  const std::string Text = readResult(Module),
                    Marker = "// tilefit: dynamic-smem=";
  size_t At = Text.find(Marker);
  EXPECT(At != std::string::npos);
  size_t Raised = std::stoul(Text.substr(At + Marker.size(), 16));
  EXPECT(Raised > LaunchSize);
  expectFewerSpills(Module, "idle");

  unsigned Blocks = (Env.Bench ? 10 : 6) * Env.NumSMs;
  int Trips = Env.Bench ? 64 : 3;
  std::vector<uint32_t> Values = drawRows(Held + Busy);
  Buffer In(Values);
  Kernel Stock(Module + ".stock", "idle"), Parked(Module + ".tilefit", "idle");
  for (dim3 Block : {dim3(256), dim3(8, 8, 4), dim3(5, 7, 3)}) {
    unsigned Size = Block.x * Block.y * Block.z;
    Buffer Out(size_t(Blocks) * Size * 4);
    auto Launch = [&](const Kernel &K, size_t Bytes) {
      K({Blocks, Block, Bytes}, In.get(), Out.get(), Trips);
    };
    compare("idle, " + Entry + ", " + std::to_string(Block.x) + " wide",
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

void testPark() {
  checkIdle("nvcc");
  checkIdle("irc");
}
