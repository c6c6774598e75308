//===- DebugValues.cpp - Variables whose value is cut up ------------------===//

#include "Drain/DebugValues.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"

using namespace llvm;
using namespace tilefit;

namespace {

/// Bits of a value, and what holds exactly those.
struct Fragment {
  Value *Holder;
  unsigned Offset, Bits;
};

} // namespace

static SmallVector<Fragment>
findFragments(const Instruction &Whole, function_ref<Lane(unsigned)> GetHome) {
  const DataLayout &DL = Whole.getDataLayout();
  auto GetBits = [&](Type *T) { return unsigned(DL.getTypeSizeInBits(T)); };
  Type *T = Whole.getType();
  auto GetOffset = [&](unsigned Index) -> unsigned {
    if (auto *Struct = dyn_cast<StructType>(T))
      return DL.getStructLayout(Struct)->getElementOffsetInBits(Index);
    return Index * GetBits(T->getScalarType());
  };

  SmallVector<Fragment> Fragments;
  for (unsigned First = 0, End = getNumLanes(T); First != End;) {
    Value *Holder = GetHome(First).Source;
    unsigned Count = Holder ? getNumLanes(Holder->getType()) : 1;
    auto IsInPlace = [&](unsigned Index) {
      Lane Home = GetHome(First + Index);
      return Home.Source == Holder && Home.Index == Index &&
             GetOffset(First + Index) - GetOffset(First) ==
                 Index * GetBits(Holder->getType()) / Count;
    };
    bool Fits = Holder && Count <= End - First && all_of(seq(Count), IsInPlace);
    if (Fits)
      Fragments.push_back(
          {Holder, GetOffset(First), GetBits(Holder->getType())});
    First += Fits ? Count : 1;
  }
  return Fragments;
}

void tilefit::splitDebugValues(Instruction &Whole,
                               function_ref<Lane(unsigned)> GetHome) {
  SmallVector<DbgVariableRecord *> Records;
  findDbgValues(&Whole, Records);
  if (Records.empty())
    return;
  uint64_t Bits = Whole.getDataLayout().getTypeSizeInBits(Whole.getType());
  SmallVector<Fragment> Fragments = findFragments(Whole, GetHome);
  for (DbgVariableRecord *Record : Records) {
    if (Fragments.size() == 1 && Fragments[0].Bits == Bits) {
      Record->replaceVariableLocationOp(&Whole, Fragments[0].Holder);
      continue;
    }
    if (Record->hasArgList() || Record->getExpression()->isComplex() ||
        Record->getFragmentSizeInBits() != Bits)
      continue;
    // The old record stays in front, and ends what the variable held before.
    for (const Fragment &Part : reverse(Fragments))
      if (std::optional<DIExpression *> Expression =
              DIExpression::createFragmentExpression(Record->getExpression(),
                                                     Part.Offset, Part.Bits))
        DbgVariableRecord::createDbgVariableRecord(
            Part.Holder, Record->getVariable(), *Expression,
            Record->getDebugLoc())
            ->insertAfter(Record);
  }
}
