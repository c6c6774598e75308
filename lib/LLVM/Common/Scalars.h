//===- Scalars.h - A node for each scalar in a value ------------*- C++ -*-===//
//
// A struct, array or vector has a node for each scalar in it. One that is too
// large for that, or has a scalar of over 64 bits, is a "blob" with one node.
//
// The adapters for LLVM IR and for MLIR share what is in this folder.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_LLVM_COMMON_SCALARS_H
#define TILEFIT_LIB_LLVM_COMMON_SCALARS_H

#include "Core/Locality/AddressProgram.h"

namespace llvm {
class DataLayout;
class Type;
} // namespace llvm

namespace tilefit::common {

/// The nodes of one value.
using Nodes = llvm::SmallVector<ValueId, 1>;

struct Scalar {
  unsigned Bits = 0;
  uint32_t Offset = 0;
  ValueType Kind = ValueType::Bits;
};
/// The scalars of one type, in memory order. Empty for a blob.
using Shape = llvm::ArrayRef<Scalar>;

std::vector<Scalar> findScalars(llvm::Type *Ty, const llvm::DataLayout &DL);

/// A node for each scalar, made from \p Model and the scalar's offset.
Nodes addForEachScalar(ValueGraph &Graph, Shape Scalars,
                       const ValueNode &Model);

/// The nodes of all the \p Results of an operation that is not modelled.
Nodes addOpaque(ValueGraph &Graph, llvm::ArrayRef<Shape> Results,
                OpaqueSource Source, const void *Origin,
                llvm::ArrayRef<ValueId> Inputs);

ValueId addOffset(ValueGraph &Graph, ValueId Address, uint64_t Offset,
                  const void *Origin = nullptr);

/// An `addrspacecast` from a pointer of the type \p Source to one of \p Bits.
ValueId addSpaceCast(ValueGraph &Graph, ValueId Address, ValueType Source,
                     MemorySpace From, MemorySpace To, unsigned Bits,
                     const void *Origin);

/// Adds the steps that write the value \p Parts to \p Address.
void describeStore(AddressFunction &Into, ValueId Address, Shape Scalars,
                   llvm::ArrayRef<ValueId> Parts);

} // namespace tilefit::common

#endif // TILEFIT_LIB_LLVM_COMMON_SCALARS_H
