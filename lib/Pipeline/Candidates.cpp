//===- Candidates.cpp - Verified builds for a clock to choose from --------===//

#include "Candidates.h"
#include "Evictor.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ThreadPool.h"

using namespace llvm;
using namespace tilefit;

// Each list has the recipes that won on some real kernel, the likeliest first.
static constexpr StringLiteral ForSpills[] = {
    "recompute=10/4",
    "recompute=60/6",
    "recompute=0/6",
    "recompute=30/6,park=15",
    "recompute=10/2,park=10",
    "recompute=10/16",
    "recompute=10/6,park=0",
    "recompute=30/16,park=20",
    "recompute=30/4,park=15,blocks=-1"};
static constexpr StringLiteral ForBlocks[] = {
    "recompute=10/2,park=10,blocks=+1",
    "blocks=+1",
    "recompute=10/6,blocks=+1",
    "recompute=0/1,park=0,blocks=+1",
    "recompute=30/4,park=15,blocks=+1",
    "recompute=10/2,park=10,blocks=+2",
    "blocks=+1,level=0"};
static constexpr StringLiteral ForAny[] = {"recompute=50/6", "default,level=0",
                                           "default,level=10", "blocks=-1"};

static std::vector<Recipe> listRecipes(const ptx::Module &M,
                                       const OptimizeOptions &Options,
                                       const Build &Stock) {
  // Below this, no count of registers limits the blocks.
  constexpr unsigned FewRegisters = 32;
  bool Spills = false, LacksBlocks = false, HasPressure = false;
  for (const ptx::Function &F : M.Functions) {
    const FunctionUsage &Usage = Stock.get(F.Name).Usage;
    Spills |= Usage.SpillStores != 0;
    HasPressure |= Usage.Registers > FewRegisters;
    LacksBlocks |=
        F.HasBody && !Usage.SpillStores &&
        Evictor(M, F, Options, Usage, Stock.getArchitecture()).findCap(1);
  }
  std::vector<Recipe> Recipes{{.IsStock = true}, {}};
  auto Add = [&](bool Applies, ArrayRef<StringLiteral> Names) {
    for (StringRef Name : Names.take_front(Applies ? Names.size() : 0))
      Recipes.push_back(cantFail(Recipe::parse(Name)));
  };
  Add(Spills, ForSpills);
  Add(LacksBlocks, ForBlocks);
  Add(HasPressure, ForAny);
  return Recipes;
}

/// Empty if the recipe does not apply.
static std::optional<Candidate> build(MemoryBufferRef Input, StringRef Target,
                                      OptimizeOptions Options,
                                      const Recipe &R) {
  Options.GetRecipes = [&](StringRef) { return RecipeMap{{"", R}}; };
  // A recipe that fails is dropped, so nothing need take its place.
  Options.Evict = !R.evicts();
  std::optional<OptimizeResult> Text =
      expectedToOptional(optimizePTX(Input, Options));
  if (!Text || (R.evicts() && !Text->NumRecipesFollowed) ||
      (R.UsageLevel && Text->PtxasFlags.empty()))
    return std::nullopt;
  std::optional<Assembly> Assembled =
      expectedToOptional(Options.Measure(Text->PTX, Target, Text->PtxasFlags));
  if (!Assembled || !Assembled->Accepted)
    return std::nullopt;
  return Candidate{R.str(), std::move(*Text), std::move(*Assembled)};
}

/// Equal for two candidates that would run alike.
static std::string getIdentity(const ptx::Module &M, const Candidate &C,
                               StringRef Target) {
  Build B(C.Text.PTX, C.Assembled, Target);
  std::string Identity;
  for (const ptx::Function &F : M.Functions) {
    const FunctionFigures &Figures = B.get(F.Name);
    Identity += (Figures.Code + Twine(Figures.Usage.Registers) + " " +
                 Twine(Figures.LaunchSize))
                    .str();
  }
  return Identity;
}

Expected<std::vector<Candidate>>
tilefit::makeCandidates(MemoryBufferRef Input, const OptimizeOptions &Options,
                        ArrayRef<Recipe> Asked) {
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX(Input).moveInto(M))
    return E;
  if (!Options.Measure)
    return createStringError("candidates need a ptxas, and must be measured");
  std::string Target = getAssemblyTarget(*M);
  Expected<Assembly> Assembled = Options.Measure(M->Text, Target, {});
  if (!Assembled)
    return Assembled.takeError();
  Build Stock(M->Text, std::move(*Assembled), Target);
  if (!Stock.isAccepted())
    return createStringError("ptxas rejects the input: " +
                             Stock.getComplaint());

  std::vector<Recipe> Recipes =
      Asked.empty() ? listRecipes(*M, Options, Stock) : Asked.vec();
  std::vector<std::optional<Candidate>> Built(Recipes.size());
  auto Make = [&](size_t I) {
    Built[I] = build(Input, Target, Options, Recipes[I]);
  };
  ThreadPoolStrategy Strategy = hardware_concurrency(Options.Jobs);
  Strategy.Limit = true;
  DefaultThreadPool Pool(Strategy);
  // The default build runs ptxas on the texts that all others begin with.
  for (size_t I = 0; I != Recipes.size(); ++I)
    if (Recipes[I].evicts() || Recipes[I].UsageLevel)
      Pool.async(Make, I);
    else
      Make(I);
  Pool.wait();

  std::vector<Candidate> Distinct;
  StringSet<> Seen;
  for (std::optional<Candidate> &C : Built)
    if (C &&
        (!Asked.empty() || Seen.insert(getIdentity(*M, *C, Target)).second))
      Distinct.push_back(std::move(*C));
  return Distinct;
}
