//===- Budgets.cpp - Kernels that get another split -----------------------===//

#include "Harness.h"
#include <algorithm>

static constexpr unsigned Threads = 384, Rows = 256;

/// The first warpgroup reverses \p Few rows, and the others \p Many.
static void testSplit(const char *Name, unsigned Few, unsigned Many,
                      unsigned Launched) {
  unsigned Blocks = (Env.Bench ? 8 : 2) * Env.NumSMs;
  std::vector<uint32_t> Values(size_t(Blocks) * Rows * Threads);
  std::generate(Values.begin(), Values.end(), randomBits);
  Buffer In(Values), Out(Values.size() * 4);
  std::string Label = Name + (", " + std::to_string(Launched));
  compare(Label,
          getBuilds("budgets.nvcc", Name,
                    [&](const Kernel &K) {
                      CUDA(cudaMemsetAsync(Out.get(), 0, Values.size() * 4));
                      K({Blocks, Launched}, In.get(), Out.get());
                    }),
          Out);
  std::vector<uint32_t> Results = Out.read<uint32_t>();
  for (size_t I = 0; I < Results.size(); ++I) {
    size_t Thread = I % Threads, Row = I / Threads % Rows;
    size_t Width = Thread >= Launched ? 0 : Thread < 128 ? Few : Many;
    size_t From = I - Row * Threads + (Width - 1 - Row) * Threads;
    if (Results[I] != (Row < Width ? Values[From] : 0))
      fail(Label + ": result " + std::to_string(I) + " is wrong");
  }
  // A rewrite that did not happen would pass too.
  EXPECT(Kernel("budgets.nvcc.tilefit", Name).getLocalBytes() <
         Kernel("budgets.nvcc.stock", Name).getLocalBytes());
}

void testSplits() {
  for (unsigned Launched : {Threads, 256U}) {
    testSplit("shortConsumers", 8, 230, Launched);
    testSplit("shortProducer", 28, 216, Launched);
    testSplit("unbounded", 8, 200, Launched);
  }
}
