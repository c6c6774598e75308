//===- Layout.h - The scalars in a type -------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_MLIR_LAYOUT_H
#define TILEFIT_LIB_MLIR_LAYOUT_H

#include "LLVM/Common/Scalars.h"
#include "Operations.h"
#include <memory>

namespace tilefit::dialects {

/// Lays types out as NVPTX will. MLIR's default layout is another, and a memref
/// is seen as the descriptor that it lowers to.
class Layout {
public:
  /// The first scalars of a memref. Its sizes and then its strides follow.
  enum MemRefField : uint8_t { Allocated, Aligned, Offset, FirstSize };

  explicit Layout(Operation *Scope);
  ~Layout();

  /// A type that is not known is a blob too.
  common::Shape getScalars(Type T);
  /// The distance between neighbours in an array; 0 if it is not known.
  uint64_t getSize(Type T);
  uint64_t getFieldOffset(Type Struct, unsigned Field);

private:
  struct LLVMState;

  /// A type of the same fixed layout, or null. Floats become integers.
  llvm::Type *translate(Type T);
  llvm::Type *translateNew(Type T);
  llvm::Type *translateAggregate(Type T);

  std::unique_ptr<LLVMState> State;
  DenseMap<Type, std::vector<common::Scalar>> Scalars;
};

/// \p Each for every element of the static \p Shape, or UINT64_MAX if that is
/// less. MLIR takes shapes whose products overflow.
uint64_t getTotal(ArrayRef<int64_t> Shape, uint64_t Each);

} // namespace tilefit::dialects

#endif // TILEFIT_LIB_MLIR_LAYOUT_H
