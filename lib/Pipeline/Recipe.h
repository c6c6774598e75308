//===- Recipe.h - A name for one way to build a kernel ----------*- C++ -*-===//
//
// A profile holds recipes, never code. docs/tuning.md has their spelling, such
// as "recompute=30/6,park=15,blocks=+1".
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PIPELINE_RECIPE_H
#define TILEFIT_LIB_PIPELINE_RECIPE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <optional>

namespace tilefit {

/// With nothing set, it is what the search makes by default.
struct Recipe {
  /// More than lie between the least cap and the greatest.
  static constexpr int MaxSteps = 32;

  /// Margins are in percent of the budget. With a price of 0, nothing is
  /// recomputed.
  unsigned RecomputeMargin = 0, MaxPrice = 0;
  std::optional<unsigned> ParkMargin;
  /// Moves the cap by so many steps of occupancy; up is more blocks.
  int BlockSteps = 0;
  /// ptxas's --register-usage-level.
  std::optional<unsigned> UsageLevel;
  /// No transform runs.
  bool IsStock = false;

  /// Whether it takes the place of the search for evictions.
  bool evicts() const { return MaxPrice || ParkMargin || BlockSteps; }

  static llvm::Expected<Recipe> parse(llvm::StringRef Name);
  std::string str() const;
};

/// By kernel. The empty name stands for all.
using RecipeMap = llvm::StringMap<Recipe>;

/// Null if \p Kernel has none.
const Recipe *findRecipe(const RecipeMap &Recipes, llvm::StringRef Kernel);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_RECIPE_H
