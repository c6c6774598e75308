//===- IRValueBuilder.h - LLVM values as graph nodes ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H
#define TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H

#include "Common/InlineAsm.h"
#include "llvm/ADT/DenseSet.h"

namespace llvm {
class CallBase;
class Constant;
class DataLayout;
class Function;
class GEPOperator;
class IntrinsicInst;
class LoadInst;
class Operator;
class PHINode;
class Type;
class User;
class Value;
} // namespace llvm

namespace tilefit {

/// Adds nodes for a function's values to a graph, as they are asked for. The
/// Origin of a node is its llvm::Value; that of a Symbol only tells it apart.
class IRValueBuilder {
public:
  using Nodes = common::Nodes;

  IRValueBuilder(const llvm::Function &F, ValueGraph &Graph);

  /// The node for \p V, an integer or a pointer.
  ValueId get(const llvm::Value *V) { return getAll(V).front(); }
  /// The nodes for the scalars in \p V; for a blob, just one.
  Nodes getAll(const llvm::Value *V);
  common::Shape getScalars(llvm::Type *Ty);
  /// Adds what the inline asm \p Call does to the function that owns the graph.
  void describeAsm(const llvm::CallBase &Call, AddressFunction &Into);

  /// Whether \p Call is neither an intrinsic nor inline asm. A CallResult names
  /// such a call by its place among them.
  static bool isPlainCall(const llvm::CallBase &Call);

private:
  // IRValueBuilder.cpp
  void lowerWithOperands(const llvm::Value *V);
  Nodes lookup(const llvm::Value *V);
  Nodes lower(const llvm::Value *V);
  Nodes lowerLoad(const llvm::LoadInst &Load);
  Nodes lowerConstant(const llvm::Constant &C);
  /// A node for each scalar of \p V's type, made from \p Model and its offset.
  Nodes addForEachScalar(const llvm::Value *V, ValueNode Model);
  Nodes addOpaque(const llvm::Value *V, OpaqueSource Source,
                  llvm::ArrayRef<ValueId> Inputs);
  ValueId addVariable(const llvm::Value *V, MemorySpace Space, uint64_t Align);
  Nodes lookupOperands(const llvm::User &U);
  bool hasBlobOperand(const llvm::User &U);
  unsigned getBits(llvm::Type *Ty) const;
  static MemorySpace getSpace(llvm::Type *Pointer);

  // OperatorLowering.cpp
  Nodes lowerOperator(const llvm::Operator &Op);
  Nodes lowerAggregate(const llvm::Operator &Op);
  ValueId lowerScalar(const llvm::Operator &Op, unsigned Lane);
  ValueId lowerGEP(const llvm::GEPOperator &GEP);

  // CallLowering.cpp
  Nodes lowerCall(const llvm::CallBase &Call);
  Nodes lowerIntrinsic(const llvm::IntrinsicInst &Call);
  Nodes lowerAsm(const llvm::CallBase &Call);
  ValueId findVariable(llvm::StringRef Name);

  const llvm::Function &F;
  const llvm::DataLayout &DL;
  ValueGraph &Graph;
  llvm::DenseMap<const llvm::Value *, Nodes> Lowered;
  llvm::DenseSet<const llvm::Value *> Entered;
  std::vector<const llvm::PHINode *> PendingPhis;
  llvm::DenseMap<llvm::Type *, std::vector<common::Scalar>> Scalars;
  llvm::DenseMap<const llvm::CallBase *, unsigned> CallNumbers;
  common::AsmLowering Asm;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H
