//===- Optimize.h - PTX in, better PTX and findings out ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_OPTIMIZE_H
#define TILEFIT_LIB_PIPELINE_OPTIMIZE_H

#include "Core/Locality/Locality.h"
#include "Core/Schedule/DrainPlanner.h"
#include "Locator.h"
#include "tilefit/Driver/Assembler.h"
#include <functional>

namespace tilefit {

/// Assembles a candidate text for the target that it names.
using MeasureFn = std::function<llvm::Expected<Assembly>(
    llvm::StringRef PTX, llvm::StringRef Target)>;

struct OptimizeOptions {
  bool Localize = true;
  bool Drain = true;
  LocalizeOptions ForLocalize;
  DrainOptions ForDrains;
  /// With it, only a function that spills is rescheduled, and only if it then
  /// spills less. It is never called for a module without drains. Without it,
  /// the pressure model decides.
  MeasureFn Measure;
  /// How many functions may be worked on at once. The result is the same for
  /// any number.
  unsigned Threads = 1;
  /// If set, gets the module's text after each pass that runs.
  std::function<void(llvm::StringRef Pass, llvm::StringRef PTX)> AfterPass;
};

struct OptimizeResult {
  std::string PTX;
  std::vector<Diagnostic> Diagnostics;
};

/// Fails, with a located message, only if \p Input is not PTX.
llvm::Expected<OptimizeResult> optimizePTX(llvm::MemoryBufferRef Input,
                                           const OptimizeOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_OPTIMIZE_H
