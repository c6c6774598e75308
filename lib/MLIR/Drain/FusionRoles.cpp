//===- FusionRoles.cpp - An op's part in a multiply-add -------------------===//

#include "Drain/FusionRoles.h"
#include "Core/Schedule/Contraction.h"
#include "Drain/OpEffects.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using contraction::Arithmetic;

static bool isSum(Operation *Op) {
  return isOneOf(Op, {"arith.addf", "arith.subf", "llvm.fadd", "llvm.fsub"});
}

static bool handsOn(Operation *Op) {
  return isCopy(Op) || isOneOf(Op, {"arith.negf", "llvm.fneg", "llvm.freeze"});
}

static bool isMultiply(Operation *Op) {
  return isOneOf(Op, {"arith.mulf", "llvm.fmul"});
}

static bool isDivision(Operation *Op) {
  return isOneOf(Op, {"arith.divf", "llvm.fdiv"});
}

/// The magnitude of \p V, if it is a constant that is the same in each lane.
static std::optional<APFloat> getMagnitude(Value V) {
  if (Operation *Op = V.getDefiningOp(); isOneOf(Op, {"vector.broadcast"}))
    V = Op->getOperand(0);
  APFloat Number(0.0);
  if (!matchPattern(V, m_ConstantFloat(&Number)))
    return std::nullopt;
  return abs(Number);
}

static bool hasMagnitude(Value V, double Wanted) {
  std::optional<APFloat> Number = getMagnitude(V);
  return Number && Number->isExactlyValue(Wanted);
}

/// Whether \p Op may hand an operand on once LLVM has simplified it.
static bool maySimplify(Operation *Op) {
  if (isSum(Op))
    return llvm::any_of(Op->getOperands(),
                        [](Value V) { return hasMagnitude(V, 0); });
  if (isMultiply(Op) || isDivision(Op))
    return llvm::all_of(Op->getOperands(), [](Value V) {
      return !getMagnitude(V) || hasMagnitude(V, 1);
    });
  StringRef Name = getName(Op);
  if (Name.ends_with(".copysign"))
    return llvm::all_equal(Op->getOperands());
  if (getDialect(Op) == "math" || Name.starts_with("llvm.intr."))
    return llvm::any_of(ArrayRef<StringRef>{"abs", "max", "min"},
                        [&](StringRef Word) { return Name.contains(Word); });
  return isOneOf(Op, {"gpu.shuffle", "nvvm.shfl.sync"}) ||
         (isMemoryEffectFree(Op) && !getInlineAsm(Op) &&
          !isOneOf(Op, {"arith.cmpf", "llvm.fcmp", "vector.fma"}));
}

static Arithmetic::Kind getKind(Operation *Op) {
  using Kind = Arithmetic::Kind;
  if (isa<CallOpInterface>(Op) || Op->getNumRegions() ||
      isOneOf(Op, {"vector.contract", "vector.outerproduct"}))
    return Kind::Opaque;
  if (isMultiply(Op))
    return Kind::Multiply;
  if (isDivision(Op))
    return Kind::Divide;
  if (isSum(Op))
    return Kind::Sum;
  return getName(Op).contains("reduction") ? Kind::MayAdd : Kind::Other;
}

namespace {

struct ContractionAdapter {
  using Op = Operation;
  static auto getUsers(Operation *Op) { return Op->getUsers(); }
  static Arithmetic describe(Operation *Op);
};

} // namespace

Arithmetic ContractionAdapter::describe(Operation *Op) {
  Arithmetic A{getKind(Op), Op->getBlock(), handsOn(Op), maySimplify(Op)};
  A.MayBePacked = A.What == Arithmetic::Kind::Multiply &&
                  isa<VectorType>(Op->getResult(0).getType());
  if (isOneOf(Op, {"llvm.intr.fma", "llvm.intr.fmuladd", "math.fma",
                   "vector.fma"})) {
    A.HasZeroAddend = hasMagnitude(Op->getOperand(2), 0);
    A.HasUnitFactor = hasMagnitude(Op->getOperand(0), 1) ||
                      hasMagnitude(Op->getOperand(1), 1);
  }
  A.ContractsPacked = (A.MayBePacked || A.What == Arithmetic::Kind::Sum) &&
                      hasFastMathFlag(Op, "contract");
  A.Reassociates = hasFastMathFlag(Op, "reassoc");
  A.AllowsReciprocal =
      A.What == Arithmetic::Kind::Divide && hasFastMathFlag(Op, "arcp");
  return A;
}

FusionRole dialects::getFusionRole(Operation *Op) {
  return contraction::getRole<ContractionAdapter>(Op);
}
