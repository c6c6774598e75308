//===- Pins.cpp - Keep conversions where the plan put them ----------------===//

#include "Drain/Pins.h"
#include "Core/Target/Registers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using namespace tilefit;

/// Reads \p I as 32-bit registers right after it, if its type allows.
static bool pin(Instruction &I) {
  unsigned Bits = I.getType()->getPrimitiveSizeInBits().getKnownMinValue();
  if (!Bits || I.getType()->isScalableTy())
    return false;
  IRBuilder<> Builder(I.getNextNode());
  Builder.SetCurrentDebugLocation(I.getDebugLoc());
  unsigned Count = divideCeil(Bits, RegisterBits);
  Value *V = &I;
  if (Bits % RegisterBits)
    V = Builder.CreateZExt(Builder.CreateBitCast(V, Builder.getIntNTy(Bits)),
                           Builder.getIntNTy(Count * RegisterBits));

  Type *Register = Builder.getInt32Ty();
  V = Builder.CreateBitCast(
      V, Count == 1 ? Register : FixedVectorType::get(Register, Count));
  SmallVector<Value *> Args;
  for (unsigned Index : seq(Count))
    Args.push_back(Count == 1 ? V : Builder.CreateExtractElement(V, Index));
  auto *Signature = FunctionType::get(
      Builder.getVoidTy(), SmallVector<Type *>(Count, Register), false);
  std::string Constraints = join(SmallVector<StringRef>(Count, "r"), ",");
  Builder
      .CreateCall(
          InlineAsm::get(Signature, "", Constraints, /*hasSideEffects=*/true),
          Args)
      ->setDoesNotThrow();
  return true;
}

void tilefit::pinHeldValues(ArrayRef<Placed> Order, const Contractions &Fused) {
  DenseMap<const Value *, unsigned> Rounds;
  // What comes from a load, and whether any arithmetic has touched it since.
  DenseMap<const Value *, bool> Computed;
  for (const auto &[I, Effects, Round] : Order) {
    Rounds[I] = Round;
    if (hasAny(Effects, Effect::TensorRead | Effect::Read) || isa<PHINode>(I)) {
      Computed[I] = false;
      continue;
    }
    for (const Value *Operand : I->operand_values())
      if (auto It = Computed.find(Operand); It != Computed.end()) {
        bool Touched = It->second || !isCopy(*I);
        Computed[I] |= Touched;
      } else if (const auto *From = dyn_cast<Instruction>(Operand);
                 From && From->mayReadFromMemory()) {
        // A load that stayed where it was, in front of the run.
        Computed[I] |= !isCopy(*I);
      }
  }

  // An instruction can sink only once its users in the block have.
  SmallPtrSet<const Value *, 32> MaySink;
  for (const auto &[I, Effects, Round] : reverse(Order)) {
    if (Effects != Effect::None || I->isTerminator() || isa<PHINode>(I))
      continue;
    bool Stays = I->use_empty(), Held = false;
    for (const User *U : I->users()) {
      auto It = Rounds.find(U);
      bool InRun = It != Rounds.end();
      Held |= !InRun || It->second > Round;
      if (cast<Instruction>(U)->getParent() == I->getParent())
        Stays |= InRun ? !MaySink.contains(U)
                       : cast<Instruction>(U)->mayHaveSideEffects();
    }
    if (Stays)
      continue;
    // Another use of a product could change what the backend fuses.
    if (!Held || !Computed.lookup(I) || Fused.feedsSum(I) || !pin(*I))
      MaySink.insert(I);
  }
}
