//===- Layout.cpp - The scalars in a type ---------------------------------===//

#include "Layout.h"
#include "Dialects.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace tilefit;
using namespace tilefit::dialects;
using llvm::dyn_cast;
using llvm::NVPTXAS::ADDRESS_SPACE_SHARED;

struct Layout::LLVMState {
  llvm::DataLayout DL;
  llvm::LLVMContext Context;
  DenseMap<Type, llvm::Type *> Translated;
};

Layout::Layout(Operation *Scope) : State(std::make_unique<LLVMState>()) {
  auto Shared = mlir::LLVM::LLVMPointerType::get(Scope->getContext(),
                                                 ADDRESS_SPACE_SHARED);
  bool Short = mlir::DataLayout::closest(Scope).getTypeSizeInBits(Shared) == 32;
  State->DL = llvm::DataLayout(
      std::string("e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64") +
      (Short ? "-p3:32:32-p4:32:32-p5:32:32-p7:32:32" : ""));
}

Layout::~Layout() = default;

llvm::Type *Layout::translateAggregate(Type T) {
  if (!mlir::LLVM::isCompatibleType(T))
    return nullptr;
  if (auto Array = dyn_cast<mlir::LLVM::LLVMArrayType>(T)) {
    llvm::Type *Element = translate(Array.getElementType());
    return Element ? llvm::ArrayType::get(Element, Array.getNumElements())
                   : nullptr;
  }
  auto Struct = dyn_cast<mlir::LLVM::LLVMStructType>(T);
  if (!Struct || Struct.isOpaque())
    return nullptr;
  auto Fields = llvm::map_to_vector(
      Struct.getBody(), [&](Type Field) { return translate(Field); });
  return llvm::is_contained(Fields, nullptr)
             ? nullptr
             : llvm::StructType::get(State->Context, Fields, Struct.isPacked());
}

/// MLIR's own translation takes it on trust that LLVM has each type.
llvm::Type *Layout::translateNew(Type T) {
  if (T.isIntOrIndexOrFloat()) {
    unsigned Bits = T.isIndex() ? 64 : T.getIntOrFloatBitWidth();
    return Bits && Bits <= llvm::IntegerType::MAX_INT_BITS
               ? llvm::IntegerType::get(State->Context, Bits)
               : nullptr;
  }
  if (auto Vector = dyn_cast<mlir::VectorType>(T)) {
    llvm::Type *Element = translate(Vector.getElementType());
    if (!Element || !Element->isIntOrPtrTy() || Vector.getRank() != 1 ||
        Vector.isScalable() || !llvm::isUInt<32>(Vector.getNumElements()))
      return nullptr;
    return llvm::FixedVectorType::get(Element, Vector.getNumElements());
  }
  std::optional<unsigned> Space = getAddressSpace(T);
  if (!Space || !llvm::isUInt<24>(*Space))
    return translateAggregate(T);
  llvm::Type *Pointer = llvm::PointerType::get(State->Context, *Space);
  if (llvm::isa<mlir::LLVM::LLVMPointerType>(T))
    return Pointer;
  auto MemRef = dyn_cast<mlir::MemRefType>(T);
  if (!MemRef || !MemRef.isStrided())
    return nullptr;
  SmallVector<llvm::Type *> Fields(FirstSize + 2 * MemRef.getRank(),
                                   llvm::Type::getInt64Ty(State->Context));
  Fields[Allocated] = Fields[Aligned] = Pointer;
  return llvm::StructType::get(State->Context, Fields);
}

llvm::Type *Layout::translate(Type T) {
  // A struct that holds itself meets this entry while it is still null.
  if (auto [It, IsNew] = State->Translated.try_emplace(T); !IsNew)
    return It->second;
  llvm::Type *Result = translateNew(getUnderlyingType(T));
  return State->Translated[T] = Result;
}

uint64_t Layout::getSize(Type T) {
  llvm::Type *Translated = translate(T);
  return Translated ? State->DL.getTypeAllocSize(Translated).getFixedValue()
                    : 0;
}

uint64_t Layout::getFieldOffset(Type Struct, unsigned Field) {
  return State->DL
      .getStructLayout(llvm::cast<llvm::StructType>(translate(Struct)))
      ->getElementOffset(Field);
}

common::Shape Layout::getScalars(Type T) {
  auto [It, IsNew] = Scalars.try_emplace(T);
  if (llvm::Type *Whole = IsNew ? translate(T) : nullptr)
    It->second = common::findScalars(Whole, State->DL);
  return It->second;
}

uint64_t dialects::getTotal(ArrayRef<int64_t> Shape, uint64_t Each) {
  for (uint64_t Size : Shape)
    Each = llvm::SaturatingMultiply(Each, Size);
  return Each;
}
