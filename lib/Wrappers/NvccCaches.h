//===- NvccCaches.h - tilefit nvcc and compiler caches ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_WRAPPERS_NVCCCACHES_H
#define TILEFIT_LIB_WRAPPERS_NVCCCACHES_H

#include "NvccPlan.h"
#include "Pipeline/Settings.h"
#include "Support/Process.h"

namespace tilefit {

/// Only there to be hashed: it stands for the programs that the cache does not
/// see.
constexpr llvm::StringLiteral CacheKeyFlag = "--tilefit-key=";
/// For a cicc step: one argument of the ptxas call that takes its output.
constexpr llvm::StringLiteral PtxasArgumentFlag = "--tilefit-Xptxas=";
/// For a cicc step: a warning to print.
constexpr llvm::StringLiteral WarningFlag = "--tilefit-warn=";

/// Moves each use of \p Flag out of \p Args, and returns the values.
Words takeValues(Words &Args, llvm::StringRef Flag);

/// The path of ccache or sccache, if \p Name leads to one, or else "".
std::string findCompilerCache(llvm::StringRef Name);

/// Runs \p Nvcc, which has --dryrun, and prints steps that go through tilefit.
/// With \p Warn, they also say what tilefit cannot help.
llvm::Expected<int> printDryRun(Invocation Nvcc, const Settings &Options,
                                bool Warn);

/// Becomes \p Cache, with tilefit in front of \p Nvcc as its compiler. Returns
/// only on failure.
llvm::Error execThroughCache(llvm::StringRef Cache, const Invocation &Nvcc,
                             const Settings &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_NVCCCACHES_H
