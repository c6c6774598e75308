//===- FusionRoles.cpp - An instruction's part in a multiply-add ----------===//
//
// llc settles a product whose sums it sees in the same block; Contractions.h
// keeps that as it is. Any other product is Core's to watch, whatever its
// flags: llc may be set to fuse without them, and then lets ptxas do so too.
//
//===----------------------------------------------------------------------===//

#include "Drain/FusionRoles.h"
#include "Drain/InstructionEffects.h"
#include "Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace tilefit;

bool tilefit::isSum(const Instruction &I) {
  return I.getOpcode() == Instruction::FAdd ||
         I.getOpcode() == Instruction::FSub;
}

bool tilefit::handsOn(const Instruction &I) {
  return isCopy(I) || isa<UnaryOperator, FreezeInst>(I);
}

static bool isOne(const APFloat &Factor) {
  return abs(Factor).isExactlyValue(1);
}

static bool isOtherThanOne(const Value *V) {
  const APFloat *Factor = nullptr;
  return match(V, m_APFloat(Factor)) && !isOne(*Factor);
}

/// Whether \p I hands an operand on once the backend has simplified it, as far
/// as the instruction itself tells.
static bool maySimplify(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    if (Call->getIntrinsicID() == Intrinsic::copysign)
      return Call->getArgOperand(0) == Call->getArgOperand(1);
    StringRef Name = Intrinsic::getBaseName(Call->getIntrinsicID());
    return !Call->getType()->isFPOrFPVectorTy() ||
           any_of(
               ArrayRef<StringRef>{"abs", "canonicalize", "max", "min", "shfl"},
               [&](StringRef Word) { return Name.contains(Word); });
  }
  if (isSum(I))
    return any_of(I.operand_values(),
                  [](const Value *V) { return match(V, m_AnyZeroFP()); });
  if (match(&I, m_And(m_Value(), m_SignMask())))
    return false;
  if (isa<BinaryOperator>(I))
    return none_of(I.operand_values(), isOtherThanOne);
  return handsOn(I) ||
         isa<SelectInst, TruncInst, ZExtInst, SExtInst, FPExtInst, FPTruncInst>(
             I);
}

/// Whether llc sees each sum that \p Product may reach, and leaves none of them
/// for ptxas to fuse.
static bool isSettledByLLC(const Instruction &Product) {
  // ptxas fuses a mul.f32x2 whatever its rounding.
  constexpr unsigned FirstPackedSM = 100;
  Type *T = Product.getType();
  unsigned SM = getSM(*Product.getFunction());
  bool IsPacked = T->isVectorTy() && T->getScalarType()->isFloatTy() &&
                  (!SM || SM >= FirstPackedSM);

  SmallSetVector<const Instruction *, 8> Carriers;
  Carriers.insert(&Product);
  for (size_t At = 0; At != Carriers.size(); ++At)
    for (const User *U : Carriers[At]->users()) {
      const auto &I = cast<Instruction>(*U);
      if (isa<FCmpInst>(I))
        continue;
      if (I.getParent() != Product.getParent())
        return false;
      if (handsOn(I))
        Carriers.insert(&I);
      else if (!isSum(I) || maySimplify(I) ||
               (IsPacked &&
                !(Product.hasAllowContract() && I.hasAllowContract() &&
                  I.getType()->isVectorTy())))
        return false;
    }
  return true;
}

FusionRole tilefit::getFusionRole(const Instruction &I) {
  FusionRole Role = maySimplify(I) ? FusionRole::Move : FusionRole::None;
  // Only llc's options say whether a division is exact or ends in a multiply.
  if (I.getOpcode() == Instruction::FDiv ||
      (I.getOpcode() == Instruction::FMul && !isSettledByLLC(I)))
    Role |= FusionRole::Product;
  if (isSum(I) || isa<ReturnInst>(I))
    Role |= FusionRole::Sum;

  const auto *Call = dyn_cast<CallInst>(&I);
  if (Call && is_contained({Intrinsic::fma, Intrinsic::fmuladd},
                           Call->getIntrinsicID())) {
    const APFloat *Factor = nullptr;
    if (match(Call->getArgOperand(2), m_AnyZeroFP()))
      Role |= FusionRole::Product;
    for (const Use &Operand : drop_end(Call->args()))
      if (match(Operand.get(), m_APFloat(Factor)) && isOne(*Factor))
        Role |= FusionRole::Sum;
  } else if (Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call)) {
    // The callee may yet be inlined.
    Role |= FusionRole::Product | FusionRole::Sum;
  }

  if (isa<FPMathOperator>(I) && isa<BinaryOperator, IntrinsicInst>(I) &&
      (I.hasAllowReassoc() ||
       (I.getOpcode() == Instruction::FDiv && I.hasAllowReciprocal())))
    Role |= FusionRole::Relaxed;
  return Role;
}
