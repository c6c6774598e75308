//===- FusionRoles.cpp - An op's part in a multiply-add -------------------===//
//
// LLVM settles a product whose sums it sees in the same block; Backend.h keeps
// that as it is. Any other product is Core's to watch.
//
//===----------------------------------------------------------------------===//

#include "Drain/FusionRoles.h"
#include "Drain/OpEffects.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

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

/// Whether sums in its own block are all that \p Product reaches.
static bool isSettledByLLVM(Operation *Product) {
  llvm::SmallSetVector<Operation *, 8> Carriers;
  Carriers.insert(Product);
  for (size_t At = 0; At != Carriers.size(); ++At)
    for (Operation *User : Carriers[At]->getUsers()) {
      if (User->getBlock() != Product->getBlock())
        return false;
      if (handsOn(User))
        Carriers.insert(User);
      // Without the flag, a packed pair is left to ptxas, which fuses it.
      else if (!isSum(User) || maySimplify(User) ||
               (isa<VectorType>(Product->getResult(0).getType()) &&
                !(hasFastMathFlag(Product, "contract") &&
                  hasFastMathFlag(User, "contract"))))
        return false;
    }
  return true;
}

FusionRole dialects::getFusionRole(Operation *Op) {
  FusionRole Role = maySimplify(Op) ? FusionRole::Move : FusionRole::None;
  if (isDivision(Op) || (isMultiply(Op) && !isSettledByLLVM(Op)))
    Role |= FusionRole::Product;
  if (isSum(Op) || getName(Op).contains("reduction"))
    Role |= FusionRole::Sum;
  if (isOneOf(Op, {"llvm.intr.fma", "llvm.intr.fmuladd", "math.fma",
                   "vector.fma"})) {
    if (hasMagnitude(Op->getOperand(2), 0))
      Role |= FusionRole::Product;
    if (hasMagnitude(Op->getOperand(0), 1) ||
        hasMagnitude(Op->getOperand(1), 1))
      Role |= FusionRole::Sum;
  }
  // What is yet to be inlined or expanded may begin and end with anything.
  if (isa<CallOpInterface>(Op) || Op->getNumRegions() ||
      isOneOf(Op, {"vector.contract", "vector.outerproduct"}))
    Role |= FusionRole::Product | FusionRole::Sum;
  if (hasFastMathFlag(Op, "reassoc") ||
      (isDivision(Op) && hasFastMathFlag(Op, "arcp")))
    Role |= FusionRole::Relaxed;
  return Role;
}
