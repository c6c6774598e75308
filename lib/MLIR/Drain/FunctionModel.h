//===- FunctionModel.h - An MLIR function for the planner -------*- C++ -*-===//
//
// An op with structured control flow is expanded into blocks: it ends one, its
// regions follow, and its results begin the next. The planner sees that as one
// step, which moves by moving the op. A `cf` branch is such a step too, along
// with the blocks up to its join.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_MLIR_DRAIN_FUNCTIONMODEL_H
#define TILEFIT_LIB_MLIR_DRAIN_FUNCTIONMODEL_H

#include "Core/Schedule/DrainPlanner.h"
#include "Drain/Slicing.h"
#include "Layout.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::dialects {

/// The description of a function, and the way back from it to the IR.
class FunctionModel {
public:
  /// What an op stands for. The slices of an operation are adjacent ops. An op
  /// that only defines a block's arguments or a region's results has no Op.
  struct Origin {
    Operation *Op = nullptr;
    Slicing::Kind How = Slicing::Kind::Whole;
    unsigned Slice = 0;
  };

  /// Whether \p Function has a tensor-memory load, and can be described.
  static bool isCandidate(Operation *Function);

  FunctionModel(Operation *Function, Layout &Types);

  /// Visits the operands of \p Op and, if its regions are not described, those
  /// of the ops within them.
  static void forEachOperand(Operation *Op,
                             llvm::function_ref<void(mlir::OpOperand &)> Visit);

  /// The op that ends the block \p Number of Drain, and the block that has it.
  Operation *getExit(unsigned Number) const {
    return Origins[Drain.Blocks[Number].End - 1].Op;
  }
  mlir::Block *getBlock(unsigned Number) const { return Blocks[Number]; }

  DrainFunction Drain;
  /// Parallel to Drain.Ops.
  std::vector<Origin> Origins;
  Slicing Slices;
  /// By variable: whether a branch can give a value of its type for the way on
  /// which it is not computed.
  llvm::BitVector HasPlaceholder;

private:
  void addBlock(const void *Key, mlir::ValueRange Defined);
  void addOp(DrainOp Op, Origin From);
  void addBodyOp(Operation *Op);
  void addExit(Operation *Op);
  void addThreadIds(mlir::ValueRange Ids);
  void addPhiInputs(Value Phi, Value Input);
  void addControlFlow(Operation *Op, DrainBlock &Block);
  void addVariables(Value V, unsigned LanesEach, DrainOp &Into);
  void addUses(DrainOp &Op, ArrayRef<Lane> Lanes) const;
  MemorySpace findSpace(Value Pointer) const;

  Operation *Function;
  Layout &Types;
  slices::VariableMap<Value> Variables;
  std::vector<mlir::Block *> Blocks;
  /// A block's key is its Block, or the Operation after which it begins.
  DenseMap<const void *, unsigned> BlockNumbers;
  SmallVector<std::pair<unsigned, const void *>> Edges;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_DRAIN_FUNCTIONMODEL_H
