//===- Optimize.cpp - PTX in, better PTX and findings out -----------------===//

#include "Optimize.h"
#include "PTX/IR/LaunchSize.h"
#include "RecipeChoices.h"
#include "Search.h"

using namespace llvm;
using namespace tilefit;

/// \p T without its choices for the kernels that \p IsSettled.
static Transform except(Transform T, std::function<bool(StringRef)> IsSettled) {
  T.Propose = [Propose = std::move(T.Propose),
               IsSettled = std::move(IsSettled)](
                  const ptx::Module &M, const OptimizeOptions &Options) {
    Proposal Offer = Propose(M, Options);
    erase_if(Offer.Choices, [&](const std::unique_ptr<Choice> &C) {
      return any_of(C->Functions, [&](const ptx::Function *F) {
        return F->IsKernel && IsSettled(F->Name);
      });
    });
    return Offer;
  };
  return T;
}

static SmallVector<Transform> listTransforms(const OptimizeOptions &Options,
                                             const RecipeMap &Recipes,
                                             StringSet<> &Followed) {
  SmallVector<Transform> Transforms;
  auto IsStock = [&](StringRef Kernel) {
    const Recipe *R = findRecipe(Recipes, Kernel);
    return R && R->IsStock;
  };
  auto Add = [&](Transform T) {
    Transforms.push_back(except(std::move(T), IsStock));
  };
  if (Options.Localize)
    Add({"Localize", proposeLocalize});
  if (Options.Split)
    Add({"Split", proposeSplits});
  // Drains go later, since a copy that loses setmaxnreg causes spills too.
  if (Options.Drain)
    Add({"Drain", proposeDrains});
  // A schedule costs no instructions, so evictions get what it leaves. The
  // model alone cannot tell whether they are needed.
  if ((!Options.Recompute && !Options.Park) ||
      (!Options.Measure && !Options.RegisterLimit))
    return Transforms;
  if (!Recipes.empty())
    Add({"Recipe", [&](const ptx::Module &M, const OptimizeOptions &Given) {
           return proposeRecipes(M, Given, Recipes, Followed);
         }});
  if (Options.Evict)
    Add(except({"Evict", proposeEvictions},
               [&](StringRef Kernel) { return Followed.contains(Kernel); }));
  return Transforms;
}

Expected<OptimizeResult> tilefit::optimizePTX(MemoryBufferRef Input,
                                              const OptimizeOptions &Options) {
  RecipeMap Recipes;
  if (Options.GetRecipes && Options.Measure)
    Recipes = Options.GetRecipes(Input.getBuffer());
  StringSet<> Followed;
  Expected<OptimizeResult> Result =
      runSearch(Input, listTransforms(Options, Recipes, Followed), Options);
  if (!Result || (Recipes.empty() && !ptx::mentionsLaunchSize(Result->PTX)))
    return Result;

  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX({Result->PTX, Input.getBufferIdentifier()}).moveInto(M))
    return E;
  for (const ptx::Function &F : M->Functions)
    if (F.IsKernel && F.HasBody && ptx::readLaunchSize(*M, F))
      Result->LaunchSizes.push_back(
          {F.Name.str(),
           ptx::getLaunchSize(*M, F, Options.DynamicShared.value_or(0))});
  Result->NumRecipesFollowed = Followed.size();
  addRecipeFlags(*M, Options, Recipes, Input.getBufferIdentifier(), *Result);
  return Result;
}
