//===- PressurePrinter.cpp - List the pressure of a module ----------------===//

#include "PressurePrinter.h"
#include "FunctionAnalyses.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static void printFunction(const Function &F, raw_ostream &OS) {
  constexpr const char *Row = "{0,7} {1,7} {2,5} {3,6} {4,5}  {5}\n";
  FunctionAnalyses Analyses(F);
  RegisterBudgets Budgets =
      Analyses.findBudgets(getRegisterBudget(getLaunchBounds(F)));
  OS << "pressure of " << F.Name << ":\n"
     << formatv(Row, "general", "uniform", "pred", "budget", "depth",
                "instruction");
  RegisterPressure Peak;
  for (auto [Index, Block] : enumerate(Analyses.getControlFlow().Blocks))
    for (unsigned Op : seq(Block.Begin, Block.End)) {
      const Statement &S = F.Body[Op];
      if (!S.isInstruction() && S.What != Statement::Kind::Label)
        continue;
      SmallVector<StringRef> Words;
      SplitString(S.Text, Words);
      const RegisterPressure &Live = Analyses.getPressure()[Op];
      OS << formatv(Row, Live.General, Live.Uniform, Live.Predicates,
                    Budgets.get({unsigned(Index), Op + 1}),
                    Analyses.getLoops().getDepth(Index), join(Words, " "));
      Peak = {std::max(Peak.General, Live.General),
              std::max(Peak.Uniform, Live.Uniform),
              std::max(Peak.Predicates, Live.Predicates)};
    }
  OS << formatv(Row, Peak.General, Peak.Uniform, Peak.Predicates, "", "",
                "at most");
}

void ptx::printPressure(const Module &M, raw_ostream &OS) {
  for (const Function &F : M.Functions)
    if (F.HasBody)
      printFunction(F, OS);
}
