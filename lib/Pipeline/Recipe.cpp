//===- Recipe.cpp - A name for one way to build a kernel ------------------===//

#include "Recipe.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;

static bool readNumber(StringRef Text, unsigned Least, unsigned Most,
                       unsigned &Number) {
  return to_integer(Text, Number, 10) && Least <= Number && Number <= Most;
}

static bool readWord(StringRef Word, Recipe &R) {
  constexpr unsigned MaxMargin = 90, MaxPrice = 64, MaxLevel = 10;
  auto [Key, Value] = Word.split('=');
  if (Key == "recompute") {
    auto [Margin, Price] = Value.split('/');
    return readNumber(Margin, 0, MaxMargin, R.RecomputeMargin) &&
           readNumber(Price, 1, MaxPrice, R.MaxPrice);
  }
  if (Key == "park")
    return readNumber(Value, 0, MaxMargin, R.ParkMargin.emplace());
  if (Key == "level")
    return readNumber(Value, 0, MaxLevel, R.UsageLevel.emplace());
  if (Key == "blocks") {
    bool IsFewer = Value.consume_front("-");
    unsigned Steps = 0;
    if ((!IsFewer && !Value.consume_front("+")) ||
        !readNumber(Value, 1, Recipe::MaxSteps, Steps))
      return false;
    R.BlockSteps = IsFewer ? -int(Steps) : int(Steps);
    return true;
  }
  R.IsStock |= Word == "stock";
  // The preference for L1 is for whoever loads the kernel.
  return is_contained({"stock", "default", "l1"}, Word);
}

Expected<Recipe> Recipe::parse(StringRef Name) {
  Recipe R;
  SmallVector<StringRef> Words;
  Name.split(Words, ',');
  for (StringRef Word : Words)
    if (!readWord(Word, R) || (R.IsStock && R.evicts()))
      return createStringError("'" + Name + "' is no recipe, because of '" +
                               Word + "'");
  return R;
}

std::string Recipe::str() const {
  SmallVector<std::string> Words;
  if (!evicts())
    Words.emplace_back(IsStock ? "stock" : "default");
  if (MaxPrice)
    Words.push_back("recompute=" + utostr(RecomputeMargin) + "/" +
                    utostr(MaxPrice));
  if (ParkMargin)
    Words.push_back("park=" + utostr(*ParkMargin));
  if (BlockSteps)
    Words.push_back((BlockSteps > 0 ? "blocks=+" : "blocks=") +
                    itostr(BlockSteps));
  if (UsageLevel)
    Words.push_back("level=" + utostr(*UsageLevel));
  return join(Words, ",");
}

const Recipe *tilefit::findRecipe(const RecipeMap &Recipes, StringRef Kernel) {
  for (StringRef Name : {Kernel, StringRef()})
    if (auto It = Recipes.find(Name); It != Recipes.end())
      return &It->second;
  return nullptr;
}
