//===- FunctionAnalyses.h - The analyses of one function --------*- C++ -*-===//
//
// Each analysis is computed when it is first asked for, and kept until the
// function changes. Ops are indices in Function::Body, variables are indices in
// Function::Registers, and blocks are those of ControlFlow.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_FUNCTIONANALYSES_H
#define TILEFIT_LIB_PTX_ANALYSIS_FUNCTIONANALYSES_H

#include "Core/Analysis/RegisterPressure.h"
#include "NameScopes.h"
#include "ReachingDefs.h"
#include "llvm/Support/Error.h"

namespace tilefit::ptx {

class Editor;

class FunctionAnalyses {
public:
  explicit FunctionAnalyses(const Function &F) : F(&F) {}
  // Analyses refer to one another.
  FunctionAnalyses(const FunctionAnalyses &) = delete;

  /// Commits the edits of \p E and turns to its view. If that is a new one,
  /// every result so far is dropped.
  llvm::Error update(Editor &E);

  const Function &getFunction() const { return *F; }
  unsigned getIndex(const Statement &S) const { return &S - F->Body.data(); }

  /// describe() of each statement.
  llvm::ArrayRef<InstructionInfo> getInfos();
  const InstructionInfo &getInfo(const Statement &S) {
    return getInfos()[getIndex(S)];
  }
  UsesAndDefs getUsesAndDefs(unsigned Index);
  const NameScopes &getNameScopes();

  const ControlFlow &getControlFlow();
  const DominatorTree &getDominators();
  const LoopNest &getLoops();
  ReachingDefs &getReachingDefs();
  Liveness &getLiveness();

  /// What each register takes while it is live; see RegisterWeights.h.
  llvm::ArrayRef<RegisterPressure> getWeights();
  /// What is live after each statement.
  llvm::ArrayRef<RegisterPressure> getPressure();
  /// The budgets that the function's setmaxnreg make of \p AtEntry.
  RegisterBudgets findBudgets(unsigned AtEntry);

private:
  struct Results {
    std::vector<InstructionInfo> Infos;
    /// The uses and then the defs of each statement, and where each list
    /// starts.
    std::vector<unsigned> Registers, Starts;
    std::optional<NameScopes> Names;
    std::optional<ControlFlow> Flow;
    std::optional<DominatorTree> Dominators;
    std::optional<LoopNest> Loops;
    std::optional<ReachingDefs> Defs;
    std::optional<Liveness> Live;
    std::vector<RegisterPressure> Weights, Pressure;
  };
  void listRegisters();

  const Function *F;
  unsigned Commits = 0;
  std::unique_ptr<Results> Cache = std::make_unique<Results>();
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_FUNCTIONANALYSES_H
