//===- IRValueBuilder.h - LLVM values as graph nodes ------------*- C++ -*-===//

#ifndef TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H
#define TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H

#include "tilefit/PTX/ValueBuilder.h"
#include "llvm/ADT/DenseSet.h"

namespace llvm {
class CallBase;
class Constant;
class DataLayout;
class Function;
class GEPOperator;
class InlineAsm;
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
///
/// A struct, array or vector has a node for each scalar in it. One that is too
/// large for that, or has a scalar of over 64 bits, is a single Opaque "blob".
class IRValueBuilder {
public:
  using Nodes = llvm::SmallVector<ValueId, 1>;

  struct Scalar {
    llvm::Type *Ty;
    uint32_t Offset;
  };

  /// A call of inline asm that could be read.
  struct AsmCall {
    const ptx::Function *Body = nullptr;
    ptx::AsmContext Context;
    std::unique_ptr<ptx::ValueBuilder> Builder;
  };

  IRValueBuilder(const llvm::Function &F, ValueGraph &Graph);

  /// The node for \p V, an integer or a pointer.
  ValueId get(const llvm::Value *V) { return getAll(V).front(); }
  /// The nodes for the scalars in \p V; for a blob or for void, just one.
  Nodes getAll(const llvm::Value *V);
  /// The scalars in \p Ty, in memory order. Empty for a blob.
  llvm::ArrayRef<Scalar> getScalars(llvm::Type *Ty);
  /// Null unless \p Call is inline asm that could be read.
  const AsmCall *getAsm(const llvm::CallBase &Call);

  ValueId addOffset(ValueId Address, uint64_t Offset,
                    const void *Origin = nullptr);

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
  Nodes lowerAggregate(const llvm::Operator &Op);
  ValueId lowerScalar(const llvm::Operator &Op, unsigned Lane);
  ValueId lowerGEP(const llvm::GEPOperator &GEP);
  /// A node for each scalar of \p V's type, made from \p Model and its offset.
  Nodes addForEachScalar(const llvm::Value *V, const ValueNode &Model);
  Nodes addOpaque(const llvm::Value *V, OpaqueSource Source,
                  llvm::ArrayRef<ValueId> Inputs);
  ValueId addVariable(const llvm::Value *V, MemorySpace Space, uint64_t Align);
  Nodes lookupOperands(const llvm::User &U);
  unsigned getBits(llvm::Type *Ty) const;

  // CallLowering.cpp
  Nodes lowerCall(const llvm::CallBase &Call);
  Nodes lowerIntrinsic(const llvm::IntrinsicInst &Call);
  Nodes lowerAsm(const llvm::CallBase &Call);

  const llvm::Function &F;
  const llvm::DataLayout &DL;
  ValueGraph &Graph;
  llvm::DenseMap<const llvm::Value *, Nodes> Lowered;
  llvm::DenseSet<const llvm::Value *> Entered;
  std::vector<const llvm::PHINode *> PendingPhis;
  llvm::DenseMap<llvm::Type *, std::vector<Scalar>> Scalars;
  llvm::DenseMap<const llvm::CallBase *, unsigned> CallNumbers;
  llvm::DenseMap<const llvm::InlineAsm *, std::unique_ptr<ptx::Module>>
      AsmTexts;
  llvm::DenseMap<const llvm::CallBase *, std::unique_ptr<AsmCall>> AsmCalls;
};

} // namespace tilefit

#endif // TILEFIT_LIB_LLVM_LOCALIZE_IRVALUEBUILDER_H
