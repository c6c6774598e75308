//===- Disjointness.cpp - Prove that two accesses do not overlap ----------===//

#include "Drain/Disjointness.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"

using namespace llvm;
using namespace tilefit;

/// Whether \p Object is memory of the function's own, which each thread has.
static bool isPrivate(const Value *Object) {
  const auto *Arg = dyn_cast<Argument>(Object);
  return isa<AllocaInst>(Object) || (Arg && Arg->hasByValAttr());
}

/// `noalias` is no proof: kernels are called in place despite it, and work
/// because their loads come first.
static bool areDistinctObjects(const Value *A, const Value *B) {
  if (!A || !B || A == B || !isa<Argument, GlobalVariable, AllocaInst>(A) ||
      !isa<Argument, GlobalVariable, AllocaInst>(B))
    return false;
  if (isPrivate(A) || isPrivate(B))
    return true;
  // All the arrays of dynamic shared memory start at one address.
  const auto *GlobalA = dyn_cast<GlobalVariable>(A);
  const auto *GlobalB = dyn_cast<GlobalVariable>(B);
  auto MayBeDynamic = [](const GlobalVariable *Variable) {
    return Variable->isDeclaration() || Variable->getValueType()->isEmptyTy();
  };
  return GlobalA && GlobalB &&
         !(MayBeDynamic(GlobalA) && MayBeDynamic(GlobalB));
}

Disjointness::Disjointness(const Function &F, const FunctionModel &Model,
                           EffectReader &Effects)
    : Model(Model), Effects(Effects), Values(F, Graph),
      Bytes(Graph, Model.Threads) {}

Disjointness::Target Disjointness::getTarget(unsigned Op) {
  auto [It, IsNew] = Targets.try_emplace(Op);
  Target &T = It->second;
  if (!IsNew)
    return T;
  const auto &[I, How, Slice] = Model.Origins[Op];
  std::optional<MemoryAccess> Access = Effects.getAccess(*I);
  if (!Access || !Access->Address->getType()->isIntOrPtrTy() ||
      !isUInt<32>(Access->Bytes))
    return T;
  T.Range = {Values.get(Access->Address), Access->Offset,
             static_cast<unsigned>(Access->Bytes), Model.Drain.Ops[Op].Space};
  if (How == Slicing::Kind::Sliced) {
    T.Range.Bytes /= Model.Slices.getNumSlices(*I);
    T.Range.Offset = int64_t(T.Range.Bytes) * Slice;
  }
  if (Access->Address->getType()->isPointerTy())
    T.Object = getUnderlyingObject(Access->Address);
  return T;
}

bool Disjointness::areDisjoint(unsigned OpA, unsigned OpB) {
  Target A = getTarget(OpA), B = getTarget(OpB);
  return areDistinctObjects(A.Object, B.Object) ||
         Bytes.areDisjoint(A.Range, B.Range);
}
