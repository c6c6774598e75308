//===- RecipeChoices.h - Follow the recipes that a clock chose --*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_RECIPECHOICES_H
#define TILEFIT_LIB_PIPELINE_RECIPECHOICES_H

#include "Choice.h"
#include "llvm/ADT/StringSet.h"

namespace tilefit {

/// One candidate for each kernel whose recipe evicts. It wins unless it is
/// unsafe, and its kernel is then added to \p Followed.
Proposal proposeRecipes(const ptx::Module &M, const OptimizeOptions &Options,
                        const RecipeMap &Recipes, llvm::StringSet<> &Followed);

/// Adds to \p Result, which \p M is read from, the flags that its recipe has.
void addRecipeFlags(const ptx::Module &M, const OptimizeOptions &Options,
                    const RecipeMap &Recipes, llvm::StringRef FileName,
                    OptimizeResult &Result);

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_RECIPECHOICES_H
