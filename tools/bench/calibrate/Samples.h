//===- Samples.h - Builds that were timed on a GPU --------------*- C++ -*-===//

#ifndef TILEFIT_TOOLS_BENCH_CALIBRATE_SAMPLES_H
#define TILEFIT_TOOLS_BENCH_CALIBRATE_SAMPLES_H

#include "Pipeline/Build.h"
#include "Pipeline/CostModel.h"
#include "Toolchain/Disassembler.h"
#include <deque>

namespace tilefit::bench {

struct Sample {
  std::string Name;
  /// Over the stock build, as measured.
  double Speedup = 1;
  std::unique_ptr<Build> Built;
  const sass::Function *Code = nullptr;
  Residents SM;
};

struct Kernel {
  std::string Workload, Name, Text;
  /// These are of the stock build, which is the first sample.
  std::unique_ptr<ptx::Module> M;
  const ptx::Function *Entry = nullptr;
  uint64_t DynamicShared = 0;
  double Microseconds = 0;
  std::vector<Sample> Samples;

  const FunctionFigures &get(const Sample &S) const {
    return S.Built->get(Entry->Name);
  }
  bool spills() const { return get(Samples.front()).Usage.SpillStores; }
};

/// docs/judge.md says what \p Folder holds. The samples point into \p Reader.
llvm::Expected<std::deque<Kernel>> readKernels(llvm::StringRef Folder,
                                               Disassembler &Reader);

} // namespace tilefit::bench

#endif // TILEFIT_TOOLS_BENCH_CALIBRATE_SAMPLES_H
