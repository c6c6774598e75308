//===- FunctionModel.h - An LLVM function for the planner -------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_DRAIN_FUNCTIONMODEL_H
#define TILEFIT_LIB_LLVM_DRAIN_FUNCTIONMODEL_H

#include "Core/Schedule/DrainPlanner.h"
#include "Core/Schedule/Footprint.h"
#include "Drain/InstructionEffects.h"
#include "Drain/Slicing.h"

namespace tilefit {

LaunchBounds getLaunchBounds(const llvm::Function &F);

/// The description of a function's reachable code, and the way back from it to
/// the IR.
class FunctionModel {
public:
  /// What an op stands for. The slices of an instruction are adjacent ops.
  struct Origin {
    llvm::Instruction *Inst = nullptr;
    Slicing::Kind How = Slicing::Kind::Whole;
    unsigned Slice = 0;
  };

  FunctionModel(llvm::Function &F, EffectReader &Effects);

  /// The ops of \p Step, less those in the blocks between its branch and its
  /// join.
  llvm::SmallVector<unsigned> getOuterOps(const DrainStep &Step) const;

  DrainFunction Drain;
  ThreadShape Threads;
  /// Parallel to Drain.Ops and to Drain.Blocks.
  std::vector<Origin> Origins;
  std::vector<llvm::BasicBlock *> Blocks;
  Slicing Slices;
  /// Whether any inline asm reads tensor memory.
  bool LoadsThroughAsm = false;

private:
  void addInstruction(llvm::Instruction &I, EffectReader &Effects);
  llvm::iota_range<unsigned> addVariables(llvm::Instruction &I,
                                          unsigned LanesEach);
  void addControlFlow(llvm::BasicBlock &BB, DrainBlock &Block);
  void addUses(unsigned Op);
  void addUse(DrainOp &Op, Lane Used) const;
  void addUse(DrainOp &Op, llvm::Value *V, LaneRange Range) const;

  slices::VariableMap<llvm::Value *> Variables;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_DRAIN_FUNCTIONMODEL_H
