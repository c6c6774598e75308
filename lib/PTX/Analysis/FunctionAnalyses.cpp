//===- FunctionAnalyses.cpp - The analyses of one function ----------------===//

#include "FunctionAnalyses.h"
#include "PTX/IR/Editor.h"
#include "RegisterWeights.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

Error FunctionAnalyses::update(Editor &E) {
  if (Error Err = E.commit())
    return Err;
  // A view that has been freed may have left its address to a later one.
  if (F != &E.getFunction() || Commits != E.getNumCommits())
    Cache = std::make_unique<Results>();
  F = &E.getFunction();
  Commits = E.getNumCommits();
  return Error::success();
}

ArrayRef<InstructionInfo> FunctionAnalyses::getInfos() {
  if (Cache->Infos.empty()) {
    Cache->Infos.reserve(F->Body.size());
    for (const Statement &S : F->Body)
      Cache->Infos.push_back(describe(S));
  }
  return Cache->Infos;
}

void FunctionAnalyses::listRegisters() {
  std::vector<unsigned> &Registers = Cache->Registers, &Starts = Cache->Starts;
  Starts.reserve(2 * F->Body.size() + 1);
  for (auto [S, Info] : zip(F->Body, getInfos())) {
    Starts.push_back(Registers.size());
    forEachUse(S, Info,
               [&](const Symbol &Reg) { Registers.push_back(Reg.Index); });
    SmallVector<unsigned> Defs;
    forEachDef(S, Info, [&](const Symbol &Reg, bool Whole) {
      Defs.push_back(Reg.Index);
      if (!Whole)
        Registers.push_back(Reg.Index);
    });
    Starts.push_back(Registers.size());
    append_range(Registers, Defs);
  }
  Starts.push_back(Registers.size());
}

UsesAndDefs FunctionAnalyses::getUsesAndDefs(unsigned Index) {
  if (Cache->Starts.empty())
    listRegisters();
  const unsigned *Base = Cache->Registers.data(),
                 *Start = &Cache->Starts[2 * size_t(Index)];
  return {{Base + Start[0], Base + Start[1]},
          {Base + Start[1], Base + Start[2]}};
}

const NameScopes &FunctionAnalyses::getNameScopes() {
  return Cache->Names ? *Cache->Names : Cache->Names.emplace(*F);
}

const ControlFlow &FunctionAnalyses::getControlFlow() {
  return Cache->Flow ? *Cache->Flow : Cache->Flow.emplace(*F);
}

const DominatorTree &FunctionAnalyses::getDominators() {
  if (!Cache->Dominators)
    Cache->Dominators.emplace(getControlFlow().Blocks);
  return *Cache->Dominators;
}

const LoopNest &FunctionAnalyses::getLoops() {
  if (!Cache->Loops)
    Cache->Loops.emplace(getControlFlow().Blocks, getDominators());
  return *Cache->Loops;
}

ReachingDefs &FunctionAnalyses::getReachingDefs() {
  if (!Cache->Defs)
    Cache->Defs.emplace(*F, getInfos(), getControlFlow(), getDominators());
  return *Cache->Defs;
}

Liveness &FunctionAnalyses::getLiveness() {
  if (!Cache->Live)
    Cache->Live.emplace(getControlFlow().Blocks, F->Registers.size(),
                        [this](unsigned Op) { return getUsesAndDefs(Op); });
  return *Cache->Live;
}

ArrayRef<RegisterPressure> FunctionAnalyses::getWeights() {
  if (Cache->Weights.empty()) {
    Cache->Weights = weighRegisters(*this);
    separateUniformRegisters(*this, Cache->Weights);
  }
  return Cache->Weights;
}

ArrayRef<RegisterPressure> FunctionAnalyses::getPressure() {
  if (Cache->Pressure.empty())
    Cache->Pressure = trackPressure(getLiveness(), getWeights());
  return Cache->Pressure;
}

RegisterBudgets FunctionAnalyses::findBudgets(unsigned AtEntry) {
  std::vector<RegisterBudgets::Change> Changes;
  for (const Statement &S : F->Body)
    if (S.is("setmaxnreg") && !S.Operands.empty())
      if (unsigned Count = S.Operands[0].Value)
        Changes.push_back({getIndex(S), Count});
  return {getControlFlow().Blocks, AtEntry, std::move(Changes)};
}
