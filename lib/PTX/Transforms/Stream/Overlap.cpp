//===- Overlap.cpp - Whether two PTX accesses are disjoint ----------------===//

#include "Overlap.h"
#include "Drain.h"
#include "PTX/Analysis/FunctionAnalyses.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static ThreadShape getThreadShape(const Function &F) {
  const Attribute *Required = F.getAttribute("reqntid");
  unsigned Threads = getLaunchBounds(F).MaxThreads;
  return {Threads, Required && Threads && Required->Values[0] == Threads};
}

OverlapAnalysis::OverlapAnalysis(const Module &M, FunctionAnalyses &Analyses)
    : Values(M, Analyses, Graph),
      Prints(Graph, getThreadShape(Analyses.getFunction())) {}

MemoryRange OverlapAnalysis::getRange(const Statement &S) {
  auto [It, IsNew] = Ranges.try_emplace(&S);
  if (!IsNew)
    return It->second;
  const InstructionInfo &Info = Values.getInfo(S);
  if (Info.Address)
    It->second = {Values.getOperand(S, *Info.Address), 0, Info.Bytes,
                  Info.Space};
  return It->second;
}

bool OverlapAnalysis::areDisjoint(const Statement &A, const Statement &B) {
  return Prints.areDisjoint(getRange(A), getRange(B));
}
