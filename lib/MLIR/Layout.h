//===- Layout.h - The scalars in a type -------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LAYOUT_H
#define TILEFIT_LIB_MLIR_LAYOUT_H

#include "Operations.h"
#include "tilefit/Core/ValueGraph.h"
#include <memory>

namespace llvm {
class Type;
} // namespace llvm

namespace tilefit::dialects {

/// Lays types out as NVPTX will. MLIR's default layout is another, and a memref
/// is seen as the descriptor that it lowers to.
class Layout {
public:
  struct Scalar {
    unsigned Bits = 0;
    uint32_t Offset = 0;
    ValueType Kind = ValueType::Bits;
  };

  /// The first scalars of a memref. Its sizes and then its strides follow.
  enum MemRefField : uint8_t { Allocated, Aligned, Offset, FirstSize };

  explicit Layout(Operation *Scope);
  ~Layout();

  /// In memory order. Empty for a "blob": a type that is unknown, is too large,
  /// or has a scalar of over 64 bits.
  ArrayRef<Scalar> getScalars(Type T);
  /// The distance between neighbours in an array; 0 if it is not known.
  uint64_t getSize(Type T);
  uint64_t getFieldOffset(Type Struct, unsigned Field);

private:
  struct LLVMState;

  llvm::Type *translate(Type T);
  llvm::Type *translateElement(Type T);

  std::unique_ptr<LLVMState> State;
  DenseMap<Type, std::vector<Scalar>> Scalars;
};

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LAYOUT_H
