//===- Contractions.cpp - Keep fused multiply-adds as they were -----------===//

#include "Drain/Contractions.h"
#include "Drain/FusionRoles.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace tilefit;

/// A division counts, since it may become a product with the reciprocal.
static bool isProduct(const Instruction &I) {
  return I.getOpcode() == Instruction::FMul ||
         (I.getOpcode() == Instruction::FDiv &&
          (I.hasAllowReciprocal() || isa<Constant>(I.getOperand(1))));
}

/// Whether the backend can look through \p I for a product.
static bool isTransparent(const Instruction &I) {
  return handsOn(I) || isa<FPExtInst>(I);
}

/// Fills Merged, and returns the blocks with dominators first.
SmallVector<BasicBlock *> Contractions::findMergedBlocks() {
  auto Blocks = to_vector_of<BasicBlock *>(ReversePostOrderTraversal(&F));
  for (const BasicBlock *BB : Blocks) {
    const BasicBlock *Above = BB->getSinglePredecessor();
    const BasicBlock *Into =
        Above && Above->getSingleSuccessor() ? Merged.lookup(Above) : BB;
    Merged[BB] = Into;
  }
  return Blocks;
}

bool Contractions::inOneBlock(const Instruction &A,
                              const Instruction &B) const {
  return Merged.lookup(A.getParent()) == Merged.lookup(B.getParent());
}

Contractions::Contractions(Function &F) : F(F) {
  if (none_of(instructions(F), isProduct))
    return;
  SmallVector<BasicBlock *> Blocks = findMergedBlocks();
  SmallPtrSet<const Value *, 16> Products;
  auto IsProduct = [&](const Value *V) { return Products.contains(V); };
  // Equal values get equal hashes. A collision only costs a needless copy.
  DenseMap<const Value *, hash_code> Hashes;
  for (BasicBlock *BB : Blocks)
    for (Instruction &I : *BB) {
      if (isProduct(I) ||
          (isTransparent(I) && any_of(I.operand_values(), IsProduct)))
        Products.insert(&I);
      if (isa<PHINode>(I) || I.mayReadOrWriteMemory())
        continue;
      hash_code Hash = hash_value(I.getOpcode());
      for (const Value *Operand : I.operand_values())
        Hash =
            hash_combine(Hash, Hashes.lookup_or(Operand, hash_value(Operand)));
      if (const auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
        Hash = hash_combine(Hash, Shuffle->getShuffleMask());
      if (const auto *Extract = dyn_cast<ExtractValueInst>(&I))
        Hash = hash_combine(Hash, Extract->getIndices());
      Hashes[&I] = Hash;
    }

  for (BasicBlock *BB : reverse(Blocks))
    for (Instruction &I : reverse(*BB)) {
      if (isProduct(I) && feedsSum(&I))
        Twins[hash_combine(Hashes.at(&I), BB)].push_back(&I);
      if (!isSum(I) && !(isTransparent(I) && feedsSum(&I)))
        continue;
      for (Use &Operand : I.operands()) {
        if (!IsProduct(Operand))
          continue;
        auto *From = cast<Instruction>(Operand);
        Feeds.insert(From);
        if (inOneBlock(*From, I))
          Links.push_back(&Operand);
        if (!inOneBlock(*From, I) || Far.contains(&I)) {
          Far.insert(From);
          Far.insert(Merged.lookup(From->getParent()));
        }
      }
    }
}

bool Contractions::mustStay(const Instruction &I) const {
  return Far.contains(&I) ||
         (I.isTerminator() && Far.contains(Merged.lookup(I.getParent())));
}

bool Contractions::takesProduct(const Instruction &I) const {
  return isSum(I) && any_of(I.operand_values(), [&](const Value *Operand) {
           return isa<Instruction>(Operand) &&
                  feedsSum(cast<Instruction>(Operand));
         });
}

bool Contractions::isAmbiguous(const Instruction &I) const {
  if (!isSum(I))
    return false;
  bool Shared = false;
  for (const Value *Operand : I.operand_values()) {
    const auto *From = dyn_cast<Instruction>(Operand);
    if (!From || !feedsSum(From) || !inOneBlock(*From, I))
      return false;
    Shared |= !From->hasOneUser();
  }
  return Shared;
}

/// Keeps the backend from merging \p Product with an equal one in another
/// block, by passing a part of one factor through an empty inline asm.
static void distinguish(Instruction &Product) {
  Use &Factor = Product.getOperandUse(isa<Constant>(Product.getOperand(0)));
  IRBuilder<> Builder(&Product);
  bool IsVector = Factor->getType()->isVectorTy();
  Value *Part = IsVector ? Builder.CreateExtractElement(Factor, uint64_t(0))
                         : Factor.get();
  Type *Real = Part->getType();
  unsigned Bits = Real->getScalarSizeInBits();
  Type *Register = Builder.getIntNTy(Bits);
  StringRef Constraints = Bits == 16   ? "=h,0"
                          : Bits == 32 ? "=r,0"
                          : Bits == 64 ? "=l,0"
                                       : "=q,0";
  Part = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Register, {Register}, false), "",
                     Constraints, /*hasSideEffects=*/true),
      {Builder.CreateBitCast(Part, Register)});
  Part = Builder.CreateBitCast(Part, Real);
  Factor =
      IsVector ? Builder.CreateInsertElement(Factor, Part, uint64_t(0)) : Part;
}

void Contractions::reunite(Use &Operand) {
  auto *From = cast<Instruction>(Operand);
  auto *User = cast<Instruction>(Operand.getUser());
  if (inOneBlock(*From, *User))
    return;
  if (From->hasOneUse())
    return From->moveBefore(User->getIterator());
  Instruction *Copy = From->clone();
  Copy->insertBefore(User->getIterator());
  Operand = Copy;
  Copies[From].push_back(Copy);
  if (isProduct(*Copy))
    distinguish(*Copy);
}

void Contractions::restore() {
  if (Feeds.empty())
    return;
  findMergedBlocks();
  // A user has its final place, and all its copies, before its operands do.
  for (Use *Link : Links) {
    reunite(*Link);
    for (Instruction *Copy : Copies.lookup(cast<Instruction>(Link->getUser())))
      reunite(Copy->getOperandUse(Link->getOperandNo()));
  }
  for (ArrayRef<Instruction *> Equal : Twins.values())
    for (Instruction *Product : Equal)
      if (!inOneBlock(*Product, *Equal.back()))
        distinguish(*Product);
}
