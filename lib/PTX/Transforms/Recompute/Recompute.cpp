//===- Recompute.cpp - Compute cheap values where they are used -----------===//
//
// The function is cut into short windows. Each in turn, the hottest first, has
// its peak brought down to the limit, as far as that is worth its price.
//
//===----------------------------------------------------------------------===//

#include "Recompute.h"
#include "Emit.h"
#include "Inductions.h"
#include "PTX/IR/Editor.h"
#include "Peak.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;
using namespace tilefit::ptx::recompute;

/// Each peak takes time in proportion to the function, so their number is
/// bounded.
static constexpr unsigned MaxPeaks = 192, MaxWindows = 128, LeastWindow = 32;
/// The clones for one peak may raise another that has had its turn.
static constexpr unsigned MaxVisits = 2;

/// By header: whether pressure is over the limit anywhere in the loop.
static BitVector findTightLoops(FunctionAnalyses &Analyses,
                                const PressureLimit &Limit) {
  const LoopNest &Loops = Analyses.getLoops();
  ArrayRef<CFGBlock> Blocks = Analyses.getControlFlow().Blocks;
  RegisterBudgets Budgets = Analyses.findBudgets(Limit.Budget);
  std::vector<unsigned> Pressure = estimatePressure(Analyses).Pressure;
  BitVector Tight(Blocks.size());
  for (unsigned Block : seq<unsigned>(Blocks.size()))
    if (any_of(seq(Blocks[Block].Begin, Blocks[Block].End), [&](unsigned I) {
          return Limit.getExcess(Pressure[I], Budgets.get({Block, I})) > 0;
        }))
      for (unsigned Loop = Loops.getLoop(Block); Loop != LoopNest::None;
           Loop = Loops.getParent(Loop))
        Tight.set(Loop);
  return Tight;
}

std::optional<SiteFinding>
ptx::recomputeValues(Editor &E, FunctionAnalyses &Analyses,
                     const RecomputeOptions &Options) {
  if (!hasPlainControlFlow(Analyses))
    return std::nullopt;
  BitVector Tight = findTightLoops(Analyses, Options.Limit);
  rebaseInductions(E, Analyses, [&](unsigned Loop) { return Tight[Loop]; });
  if (errorToBool(Analyses.update(E)))
    return std::nullopt;
  const Function &F = Analyses.getFunction();
  const LoopNest &Loops = Analyses.getLoops();
  RegisterBudgets Budgets = Analyses.findBudgets(Options.Limit.Budget);
  const unsigned Width =
      std::max<unsigned>(LeastWindow, F.Body.size() / MaxWindows);
  struct Window {
    unsigned Visits = 0;
    /// What was left over the limit when nothing more could be done.
    int Accepted = 0;
  };
  // By stretch of text, and by depth of loop.
  constexpr unsigned Depths = 4;
  std::vector<Window> Windows((F.Body.size() / Width + 1) * Depths);

  Program P(Analyses);
  std::optional<Snapshot> Now;
  const Statement *Worst = nullptr;
  for (unsigned Round = 0; Round != MaxPeaks; ++Round) {
    if (!Now)
      Now.emplace(P);
    // The depth of its loop, the excess, and the place.
    std::tuple<unsigned, int, unsigned> Best;
    Window *Chosen = nullptr;
    for (auto [Place, Id, Live] : enumerate(Now->Order, Now->Pressure)) {
      const Op &O = P.Ops[Id];
      int Excess =
          Options.Limit.getExcess(Live.General, Budgets.get({O.Block, O.At}));
      unsigned Depth = Loops.getDepth(O.Block);
      Window &W = Windows[O.At / Width * Depths + Depth % Depths];
      std::tuple Rank(Depth, Excess, unsigned(Place));
      if (Excess > W.Accepted && W.Visits < MaxVisits && Rank > Best) {
        Best = Rank;
        Chosen = &W;
      }
    }
    if (!Chosen)
      break;
    auto [Depth, Excess, Place] = Best;
    ++Chosen->Visits;
    unsigned Source = P.Ops[Now->Order[Place]].Source;
    if (!relievePeak(P, *Now, Place, Excess, Options.MaxPrice)) {
      Chosen->Accepted = Excess + int(FullWeight);
      continue;
    }
    Now.reset();
    Worst = Worst ? Worst : &F.Body[Source];
  }
  unsigned Clones = Worst ? emitProgram(P, E) : 0;
  if (!Clones)
    return std::nullopt;
  return SiteFinding{
      {Finding::Kind::Rewritten, "values-recomputed",
       formatv("{0} cheap instructions now run where their results are used",
               Clones)},
      nullptr,
      E.getSource(*Worst)};
}
