//===- Optimize.h - PTX in, better PTX and findings out ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_OPTIMIZE_H
#define TILEFIT_LIB_PIPELINE_OPTIMIZE_H

#include "Core/Locality/Locality.h"
#include "Core/Schedule/DrainPlanner.h"
#include "Judge.h"
#include "Locator.h"
#include "Recipe.h"
#include <functional>

namespace tilefit {

/// Assembles a candidate text for the target that it names, with \p Flags
/// beside the user's own. Thread-safe.
using MeasureFn = std::function<llvm::Expected<Assembly>(
    llvm::StringRef PTX, llvm::StringRef Target,
    llvm::ArrayRef<std::string> Flags)>;

struct OptimizeOptions {
  bool Localize = true;
  bool Split = true;
  bool Drain = true;
  bool Recompute = true;
  bool Park = true;
  /// Whether the search may choose among those two for itself.
  bool Evict = true;
  /// No launch of a kernel of the module passes more dynamic shared memory, and
  /// the caller will pass what the result asks for. Only this allows parking,
  /// past ptx::getLaunchSize.
  std::optional<uint64_t> DynamicShared;
  /// ptxas's flags bound the registers, and a new directive would override
  /// them.
  bool FlagsStateBounds = false;
  /// Without Measure, recompute and park down to so many registers.
  unsigned RegisterLimit = 0;
  LocalizeOptions ForLocalize;
  DrainOptions ForDrains;
  /// With it, a rewrite is kept only if the judge accepts it. It is never
  /// called for a module with nothing to rewrite. Without it, the models
  /// decide.
  MeasureFn Measure;
  /// If set, gives the recipes to follow for an input. They need Measure.
  std::function<RecipeMap(llvm::StringRef PTX)> GetRecipes;
  /// The program that reads the cubins of Measure; empty if there is none.
  std::string Nvdisasm;
  /// For the transforms whose goal is a gain.
  std::function<decltype(makeDefaultJudge)> MakeJudge = makeDefaultJudge;
  /// Only tests of the transforms themselves go without the validator.
  bool Verify = true;
  /// How many candidates may be assembled at once, if there are as many cores.
  unsigned Jobs = 4;
  /// How many functions may be worked on at once. The result is the same for
  /// any number.
  unsigned Threads = 1;
  /// If set, gets the module's text after each pass that runs.
  std::function<void(llvm::StringRef Pass, llvm::StringRef PTX)> AfterPass;
};

/// The dynamic shared memory that launches of a kernel must pass.
struct LaunchSize {
  std::string Kernel;
  uint64_t DynamicShared = 0;
};

struct OptimizeResult {
  std::string PTX;
  std::vector<Diagnostic> Diagnostics;
  /// Of the kernels that ask for a size. The others keep their launch.
  std::vector<LaunchSize> LaunchSizes;
  /// The kernels that have been evicted by a given recipe.
  unsigned NumRecipesFollowed = 0;
  /// What a recipe adds to ptxas's flags. The text is right without them too.
  std::vector<std::string> PtxasFlags;
};

/// Fails, with a located message, only if \p Input is not PTX.
llvm::Expected<OptimizeResult> optimizePTX(llvm::MemoryBufferRef Input,
                                           const OptimizeOptions &Options);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_OPTIMIZE_H
