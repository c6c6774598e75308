//===- Slicing.cpp - Wide values, seen as slices --------------------------===//

#include "Drain/Slicing.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace tilefit;

bool tilefit::hasLanes(const Type *T) {
  if (const auto *Vector = dyn_cast<FixedVectorType>(T))
    return Vector->getNumElements() <= slices::MaxLanes;
  const auto *Struct = dyn_cast<StructType>(T);
  return Struct && Struct->getNumElements() &&
         Struct->getNumElements() <= slices::MaxLanes &&
         all_of(Struct->elements(), [](const Type *Element) {
           return Element->isSingleValueType() && !Element->isVectorTy();
         });
}

unsigned tilefit::getNumLanes(const Type *T) {
  if (!hasLanes(T))
    return 1;
  return T->isStructTy() ? T->getStructNumElements()
                         : cast<FixedVectorType>(T)->getNumElements();
}

Type *tilefit::getLaneType(Type *T, unsigned Index) {
  return T->isStructTy() ? T->getStructElementType(Index) : T->getScalarType();
}

static bool isVector(const Type *T) { return T->isVectorTy() && hasLanes(T); }

/// The type that \p V computes or stores.
static Type *getDataType(const Value *V) {
  const auto *Store = dyn_cast<StoreInst>(V);
  return Store ? Store->getValueOperand()->getType() : V->getType();
}

static unsigned getLaneBits(const DataLayout &DL, Type *T) {
  return DL.getTypeSizeInBits(T->getScalarType()).getFixedValue();
}

/// The constant lane that an insert or an extract names, if it exists.
static std::optional<unsigned> getIndex(const Instruction &I) {
  Type *T = I.getOperand(0)->getType();
  if (!hasLanes(T))
    return std::nullopt;
  if (const auto *Extract = dyn_cast<ExtractValueInst>(&I))
    return Extract->getIndices().front();
  const auto *Index =
      dyn_cast<ConstantInt>(I.getOperand(I.getNumOperands() - 1));
  if (!Index || Index->uge(getNumLanes(T)))
    return std::nullopt;
  return Index->getZExtValue();
}

static bool isElementwise(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return isTriviallyVectorizable(Call->getIntrinsicID());
  return isa<UnaryOperator, BinaryOperator, CastInst, CmpInst, SelectInst,
             FreezeInst>(I);
}

unsigned Slicing::getWidth(const Value *V) const {
  if (auto It = Widths.find(V); It != Widths.end())
    return It->second;
  Type *T = getDataType(V);
  if (!isVector(T))
    return 1;
  return slices::getDefaultWidth(getLaneBits(DL, T), getNumLanes(T));
}

bool Slicing::isWide(const Value *V) const {
  return isVector(V->getType()) && getWidth(V) < getNumLanes(V->getType());
}

/// The lanes in a slice of \p I; 0 if it cannot be done in slices.
unsigned Slicing::chooseWidth(const Instruction &I) const {
  Type *T = getDataType(&I);
  if (!isVector(T))
    return 0;
  unsigned Bits = getLaneBits(DL, T), Width = getWidth(&I);

  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() && Width * Bits % 8 == 0 ? Width : 0;
  if (const auto *Store = dyn_cast<StoreInst>(&I)) {
    Width = slices::getAccessWidth(Bits, getWidth(Store->getValueOperand()));
    return Store->isSimple() && Width * Bits % 8 == 0 ? Width : 0;
  }
  if (isa<BitCastInst>(I)) {
    const Value *From = I.getOperand(0);
    if (!isVector(From->getType()))
      return 0;
    return slices::getCastWidth(Bits, getWidth(From) *
                                          getLaneBits(DL, From->getType()));
  }
  if (!isElementwise(I))
    return 0;
  for (const Value *Operand : I.operands())
    if (Operand->getType()->isVectorTy())
      Width = std::min(Width, getWidth(Operand));
  return Width;
}

/// Records a shuffle or an insert that involves a wide vector as wiring.
bool Slicing::addPermutation(Instruction &I) {
  if (!isa<ShuffleVectorInst, InsertElementInst>(I))
    return false;
  Value *Base = I.getOperand(0), *Other = I.getOperand(1);
  if (!isVector(I.getType()) || !isVector(Base->getType()) ||
      !(isWide(&I) || isWide(Base) || isWide(Other)))
    return false;

  std::vector<Lane> Lanes;
  unsigned BaseLanes = getNumLanes(Base->getType());
  if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I)) {
    for (int From : Shuffle->getShuffleMask()) {
      auto Index = static_cast<unsigned>(From);
      Lanes.push_back(From < 0            ? Lane()
                      : Index < BaseLanes ? getLane(Base, Index)
                                          : getLane(Other, Index - BaseLanes));
    }
  } else {
    std::optional<unsigned> Inserted = getIndex(I);
    if (!Inserted)
      return false;
    for (unsigned Index : seq(BaseLanes))
      Lanes.push_back(Index == *Inserted ? getLane(Other, 0)
                                         : getLane(Base, Index));
  }

  unsigned Width = getWidth(&I);
  for (const Value *Operand : {Base, Other})
    if (isWide(Operand))
      Width = std::min(Width, getWidth(Operand));
  Widths[&I] = Width;
  Wires.set(&I, std::move(Lanes));
  return true;
}

Slicing::Kind Slicing::add(Instruction &I) {
  if (addPermutation(I))
    return Kind::Wiring;
  if (isa<ExtractElementInst, ExtractValueInst>(I))
    return getIndex(I) ? Kind::Extract : Kind::Whole;

  unsigned Width = chooseWidth(I);
  if (!slices::cutsEvenly(Width, getNumLanes(getDataType(&I))))
    return Kind::Whole;
  Widths[&I] = Width;
  return Kind::Sliced;
}

void Slicing::addWiring(Instruction &I, ArrayRef<Value *> Inputs) {
  std::vector<Lane> Lanes;
  for (Value *Input : Inputs)
    Lanes.push_back(getLane(Input, 0));
  Wires.set(&I, std::move(Lanes));
}

unsigned Slicing::getNumSlices(const Instruction &I) const {
  return getNumLanes(getDataType(&I)) / getWidth(&I);
}

LaneRange Slicing::getRange(const Instruction &I, unsigned Slice,
                            const Value *Operand) const {
  if (!Operand->getType()->isVectorTy())
    return {0, 1};
  unsigned Size = getNumLanes(Operand->getType()) / getNumSlices(I);
  return {Slice * Size, Size};
}

Lane Slicing::getLane(Value *V, unsigned Index) const {
  return isa<PoisonValue>(V) ? Lane() : Wires.resolve({V, Index});
}

Lane Slicing::getExtracted(const Instruction &I) const {
  return getLane(I.getOperand(0), getIndex(I).value_or(0));
}
