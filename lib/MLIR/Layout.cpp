//===- Layout.cpp - The scalars in a type ---------------------------------===//

#include "Layout.h"
#include "Dialects.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/Target/LLVMIR/TypeToLLVM.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace tilefit;
using namespace tilefit::dialects;
using llvm::dyn_cast;
using llvm::NVPTXAS::ADDRESS_SPACE_SHARED;

struct Layout::LLVMState {
  llvm::DataLayout DL;
  llvm::LLVMContext Context;
  mlir::LLVM::TypeToLLVMIRTranslator Translator{Context};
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

llvm::Type *Layout::translateElement(Type T) {
  if (mlir::LLVM::isCompatibleType(T))
    return State->Translator.translateType(T);
  if (!T.isIntOrIndexOrFloat())
    return nullptr;
  return llvm::IntegerType::get(State->Context,
                                T.isIndex() ? 64 : T.getIntOrFloatBitWidth());
}

llvm::Type *Layout::translate(Type T) {
  T = getUnderlyingType(T);
  if (auto MemRef = dyn_cast<mlir::MemRefType>(T)) {
    std::optional<unsigned> Space = getAddressSpace(T);
    if (!Space || !MemRef.isStrided())
      return nullptr;
    SmallVector<llvm::Type *> Fields(FirstSize + 2 * MemRef.getRank(),
                                     llvm::Type::getInt64Ty(State->Context));
    Fields[Allocated] = Fields[Aligned] =
        llvm::PointerType::get(State->Context, *Space);
    return llvm::StructType::get(State->Context, Fields);
  }
  if (auto Vector = dyn_cast<mlir::VectorType>(T)) {
    llvm::Type *Element = translateElement(Vector.getElementType());
    if (!Element || Vector.getRank() != 1 || Vector.isScalable())
      return nullptr;
    return llvm::FixedVectorType::get(Element, Vector.getNumElements());
  }
  if (auto Integer = dyn_cast<mlir::IntegerType>(T);
      Integer && !Integer.getWidth())
    return nullptr;
  llvm::Type *Result = translateElement(T);
  return Result && Result->isSized() && !Result->isScalableTy() ? Result
                                                                : nullptr;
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
