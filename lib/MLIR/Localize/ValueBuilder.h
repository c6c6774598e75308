//===- ValueBuilder.h - MLIR values as graph nodes --------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LOCALIZE_VALUEBUILDER_H
#define TILEFIT_LIB_MLIR_LOCALIZE_VALUEBUILDER_H

#include "LLVM/Common/InlineAsm.h"
#include "Layout.h"
#include "mlir/IR/SymbolTable.h"

namespace tilefit::dialects {

/// The op that an Origin names.
inline Operation *getOp(const void *Origin) {
  return static_cast<Operation *>(const_cast<void *>(Origin));
}

/// Adds nodes for a function's values to a graph, as they are asked for: one
/// for each scalar, or a single Opaque for a blob. The Origin of a node is an
/// Operation; that of a Symbol only tells it apart.
class ValueBuilder {
public:
  using Nodes = common::Nodes;

  ValueBuilder(Operation *Function, ValueGraph &Graph, Layout &Types,
               mlir::SymbolTableCollection &Symbols);

  Nodes getAll(Value V);
  /// The address that a pointer holds, or that of an element of a memref.
  ValueId getAddress(Value Base, mlir::ValueRange Indices = {});
  ValueId getAddress(Operation *Op, const Access &A);
  /// Adds what the inline asm \p Op does to the function that owns the graph.
  void describeAsm(Operation *Op, AddressFunction &Into);

  /// Whether the nodes of its results say all that \p Op does with its
  /// operands. Asks for those nodes.
  bool isModelled(Operation *Op);
  /// Whether \p Use hands its value to a block argument or a region's result.
  bool isForwarded(mlir::OpOperand &Use) const {
    return Forwarded.contains(&Use);
  }

  /// Whether \p Op calls something other than an intrinsic. A CallResult names
  /// such a call by its place among them.
  static bool isPlainCall(Operation *Op);
  /// Whether \p Op is of a dialect whose ops hide no address arithmetic.
  static bool isFamiliar(Operation *Op);

private:
  // ValueBuilder.cpp. These expect an op's operands to be lowered. Those that
  // take an op give the nodes of all its results, or none if they cannot.
  void findEdges(Operation *Op);
  void addEdge(mlir::OpOperand *From, Value To);
  bool isOutside(Value V) const;
  void lowerWithOperands(Value Root);
  void define(Value V, Nodes Parts);
  Nodes lookup(Value V);
  Nodes lookupOperands(Operation *Op);
  Nodes addForEachScalar(Type T, const ValueNode &Model);
  Nodes addOpaque(Operation *Op, OpaqueSource Source, ArrayRef<ValueId> Inputs);
  ValueId addVariable(Type Pointer, const void *Origin, MemorySpace Space,
                      uint64_t Align);
  ValueId addScaled(ValueId Address, ValueId Index, uint64_t Stride,
                    Operation *Op);
  Nodes lowerArgument(mlir::BlockArgument Arg);
  Nodes lowerOp(Operation *Op);
  SmallVector<common::Shape, 1> getResultShapes(Operation *Op);

  // CallLowering.cpp
  Nodes lowerCall(Operation *Op);
  Nodes lowerGPU(Operation *Op);
  Nodes lowerUnmodelled(Operation *Op);
  Nodes lowerAsm(Operation *Op, const InlineAsm &Text);
  ValueId findVariable(StringRef Name);

  // OpLowering.cpp
  bool hasBlob(Operation *Op);
  Nodes lowerExactly(Operation *Op);
  Nodes lowerConstant(Operation *Op);
  Nodes lowerVariable(Operation *Op);
  Nodes lowerAggregate(Operation *Op);
  ValueId lowerScalar(Operation *Op, unsigned Lane);
  ValueId lowerGEP(Operation *Op);
  ValueId lowerAffine(Operation *Op);
  ValueId castSpace(ValueId Address, Type From, Type To, Operation *Op);

  // MemRefLowering.cpp
  Nodes makeMemRef(Type T, ValueId Base, Operation *Op);
  void applyStaticShape(Type T, Nodes &Parts);
  Nodes lowerMemRef(Operation *Op);
  Nodes lowerStridedView(Operation *Op);
  ValueId computeAddress(Value Base, mlir::ValueRange Indices, Operation *Op);

  Operation *Function;
  ValueGraph &Graph;
  Layout &Types;
  mlir::SymbolTableCollection &Symbols;

  /// What may arrive at a block argument or a region's result. Null stands for
  /// a value that cannot be followed.
  DenseMap<Value, SmallVector<Value, 2>> Incoming;
  llvm::DenseSet<mlir::OpOperand *> Forwarded;
  llvm::DenseSet<Value> Overwritten;
  DenseMap<Operation *, unsigned> CallNumbers;
  unsigned NumParameters = 0;

  DenseMap<Value, Nodes> Lowered;
  llvm::DenseSet<Value> Entered;
  llvm::DenseSet<Operation *> Modelled;
  struct PendingPhi {
    Nodes Phis;
    Value From;
    /// For a loop's counter: From is its step.
    bool IsStep = false;
  };
  std::vector<PendingPhi> PendingPhis;
  common::AsmLowering Asm;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LOCALIZE_VALUEBUILDER_H
