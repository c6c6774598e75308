//===- FusionRoles.cpp - An instruction's part in a multiply-add ----------===//

#include "Drain/FusionRoles.h"
#include "Core/Schedule/Contraction.h"
#include "Drain/InstructionEffects.h"
#include "Target.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace tilefit;
using contraction::Arithmetic;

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

static Arithmetic::Kind getKind(const Instruction &I) {
  using Kind = Arithmetic::Kind;
  switch (I.getOpcode()) {
  case Instruction::FMul:
    return Kind::Multiply;
  case Instruction::FDiv:
    return Kind::Divide;
  case Instruction::FCmp:
    return Kind::Compare;
  case Instruction::Ret:
    return Kind::MayAdd;
  case Instruction::Call:
    return cast<CallInst>(I).isInlineAsm() || isa<IntrinsicInst>(I)
               ? Kind::Other
               : Kind::Opaque;
  default:
    return isSum(I) ? Kind::Sum : Kind::Other;
  }
}

static bool mayBePacked(const Instruction &Product) {
  constexpr unsigned FirstPackedSM = 100;
  Type *T = Product.getType();
  if (!T->isVectorTy() || !T->getScalarType()->isFloatTy())
    return false;
  unsigned SM = getSM(*Product.getFunction());
  return !SM || SM >= FirstPackedSM;
}

namespace {

struct ContractionAdapter {
  using Op = const User;
  static auto getUsers(Op *V) { return V->users(); }
  static Arithmetic describe(Op *V);
};

} // namespace

Arithmetic ContractionAdapter::describe(Op *V) {
  const auto &I = cast<Instruction>(*V);
  Arithmetic A{getKind(I), I.getParent(), handsOn(I), maySimplify(I)};
  A.MayBePacked = A.What == Arithmetic::Kind::Multiply && mayBePacked(I);
  if (const auto *Call = dyn_cast<CallInst>(&I);
      Call && is_contained({Intrinsic::fma, Intrinsic::fmuladd},
                           Call->getIntrinsicID())) {
    A.HasZeroAddend = match(Call->getArgOperand(2), m_AnyZeroFP());
    A.HasUnitFactor = any_of(drop_end(Call->args()), [](const Value *Operand) {
      const APFloat *Factor = nullptr;
      return match(Operand, m_APFloat(Factor)) && isOne(*Factor);
    });
  }
  if (isa<FPMathOperator>(I) && isa<BinaryOperator, IntrinsicInst>(I)) {
    A.ContractsPacked = I.hasAllowContract() && I.getType()->isVectorTy();
    A.Reassociates = I.hasAllowReassoc();
    A.AllowsReciprocal = I.hasAllowReciprocal();
  }
  return A;
}

FusionRole tilefit::getFusionRole(const Instruction &I) {
  return contraction::getRole<ContractionAdapter>(&I);
}
