//===- Disjointness.cpp - Prove that two accesses do not overlap ----------===//

#include "Drain/Disjointness.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/GlobalVariable.h"

using namespace llvm;
using namespace tilefit;

/// Whether \p Object is the same in every thread, or private to each.
static bool isCommonRoot(const Value *Object) {
  if (const auto *Arg = dyn_cast<Argument>(Object))
    return Arg->getParent()->getCallingConv() == CallingConv::PTX_Kernel;
  return isa<GlobalVariable, AllocaInst>(Object);
}

static bool areDistinctObjects(const Value *A, const Value *B) {
  if (!A || !B || A == B || !isCommonRoot(A) || !isCommonRoot(B))
    return false;
  if (isIdentifiedFunctionLocal(A) || isIdentifiedFunctionLocal(B))
    return true;
  // All the arrays of dynamic shared memory start at one address.
  const auto *GlobalA = dyn_cast<GlobalVariable>(A);
  const auto *GlobalB = dyn_cast<GlobalVariable>(B);
  return GlobalA && GlobalB &&
         !(GlobalA->isDeclaration() && GlobalB->isDeclaration());
}

Disjointness::Target Disjointness::getTarget(unsigned Op) {
  auto [It, IsNew] = Targets.try_emplace(Op);
  Target &T = It->second;
  if (!IsNew)
    return T;
  const auto &[I, How, Slice] = Model.Origins[Op];
  T.Access = Effects.getAccess(*I);
  if (!T.Access)
    return T;
  if (How == Slicing::Kind::Sliced) {
    T.Access->Bytes /= Model.Slices.getNumSlices(*I);
    T.Access->Offset = static_cast<int64_t>(T.Access->Bytes * Slice);
  }
  if (T.Access->Address->getType()->isPointerTy())
    T.Object = getUnderlyingObject(T.Access->Address);
  return T;
}

bool Disjointness::areDisjoint(unsigned OpA, unsigned OpB) {
  Target A = getTarget(OpA), B = getTarget(OpB);
  return areDistinctObjects(A.Object, B.Object);
}
