//===- RoundTrips.cpp - Folding casts to generic and back -----------------===//
//
// The backend's InferAddressSpaces does this for pointers when it optimises. It
// sees neither through the integers that align dynamic shared memory, nor into
// the inline asm with which libraries convert.
//
//===----------------------------------------------------------------------===//

#include "RoundTrips.h"
#include "Accesses.h"
#include "Core/Locality/RoundTrips.h"
#include "Remarks.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace tilefit;

static bool isPointerTo(const Value *V, unsigned Space) {
  return V->getType() == PointerType::get(V->getContext(), Space);
}

static bool mayBeGeneric(const Value *V) {
  return isPointerTo(V, NVPTXAS::ADDRESS_SPACE_GENERIC) ||
         V->getType()->isIntegerTy(64);
}

/// The operand of \p V, if it is a cast between these spaces.
static Value *matchCast(Value *V, unsigned From, unsigned To) {
  auto *Cast = dyn_cast<AddrSpaceCastOperator>(V);
  return Cast && isPointerTo(Cast, To) && Cast->getSrcAddressSpace() == From
             ? Cast->getPointerOperand()
             : nullptr;
}

static Value *matchToGeneric(Value *V) {
  return matchCast(V, NVPTXAS::ADDRESS_SPACE_SHARED,
                   NVPTXAS::ADDRESS_SPACE_GENERIC);
}

static Value *matchToShared(Value *V) {
  return matchCast(V, NVPTXAS::ADDRESS_SPACE_GENERIC,
                   NVPTXAS::ADDRESS_SPACE_SHARED);
}

static bool isSum(const Value *V) {
  const auto *Or = dyn_cast<PossiblyDisjointInst>(V);
  return Or ? Or->isDisjoint() : Operator::getOpcode(V) == Instruction::Add;
}

/// The operands of \p V that an address may come from.
static SmallVector<Value *, 2> getSources(Value *V) {
  auto *Op = dyn_cast<Operator>(V);
  if (!Op)
    return {};
  if (isSum(Op) || isa<PHINode>(Op))
    return to_vector<2>(Op->operand_values());
  auto Masked = [&](ValueOp Kind) {
    const auto *Mask = dyn_cast<ConstantInt>(Op->getOperand(1));
    bool Commutes = Mask && RoundTrips::commutes(Kind, Mask->getZExtValue());
    return SmallVector<Value *, 2>(Commutes, Op->getOperand(0));
  };
  switch (Op->getOpcode()) {
  case Instruction::Select:
    return {Op->getOperand(1), Op->getOperand(2)};
  case Instruction::GetElementPtr:
  case Instruction::IntToPtr:
  case Instruction::PtrToInt:
  case Instruction::Sub:
    return {Op->getOperand(0)};
  case Instruction::And:
    return Masked(ValueOp::And);
  case Instruction::Or:
    return Masked(ValueOp::Or);
  case Instruction::Xor:
    return Masked(ValueOp::Xor);
  default:
    return {};
  }
}

namespace {

/// The shared twins of some generic values.
class Twins {
public:
  explicit Twins(ArrayRef<Value *> Wanted);

  bool has(Value *V) const {
    auto It = Numbers.find(V);
    return It != Numbers.end() && HasTwin[It->second];
  }
  Value *build(Value *Root);

private:
  SmallVector<Value *, 2> getTwinSources(Value *V) const;
  Value *create(Value *V) const;

  DenseMap<Value *, unsigned> Numbers;
  BitVector HasTwin;
  /// A conversion's twin is its operand, which may itself be folded.
  DenseMap<Value *, WeakTrackingVH> Built;
};

} // namespace

Twins::Twins(ArrayRef<Value *> Wanted) {
  SmallVector<Value *> Values;
  auto GetNumber = [&](Value *V) {
    auto [It, IsNew] = Numbers.try_emplace(V, Values.size());
    if (IsNew)
      Values.push_back(V);
    return It->second;
  };
  for_each(Wanted, GetNumber);
  RoundTrips Trips;
  for (unsigned I = 0; I != Values.size(); ++I) {
    Value *V = Values[I];
    if (matchToGeneric(V)) {
      Trips.addConversion(I);
    } else if (mayBeGeneric(V)) {
      SmallVector<unsigned> Sources =
          map_to_vector<4>(getSources(V), GetNumber);
      if (isSum(V))
        Trips.addSum(I, Sources);
      else
        Trips.addChoice(I, Sources);
    }
  }
  HasTwin = Trips.solve(Values.size());
}

SmallVector<Value *, 2> Twins::getTwinSources(Value *V) const {
  return filter_to_vector<2>(getSources(V),
                             [&](Value *Source) { return has(Source); });
}

/// A constant's twin is made from those of its sources. An instruction's still
/// has the generic operands, since it may be part of a cycle.
Value *Twins::create(Value *V) const {
  if (Value *Shared = matchToGeneric(V))
    return Shared;
  Type *Ty =
      V->getType()->isPointerTy()
          ? PointerType::get(V->getContext(), NVPTXAS::ADDRESS_SPACE_SHARED)
          : V->getType();
  if (auto *Expression = dyn_cast<ConstantExpr>(V)) {
    SmallVector<Constant *> Operands;
    for (Value *Operand : Expression->operand_values())
      Operands.push_back(cast<Constant>(Operand));
    for (Value *Source : getTwinSources(V))
      *find(Operands, Source) = cast<Constant>(Built.at(Source));
    return Expression->getWithOperands(Operands, Ty);
  }
  auto *I = cast<Instruction>(V);
  Instruction *Twin =
      isSum(I) ? BinaryOperator::CreateAdd(I->getOperand(0), I->getOperand(1))
               : I->clone();
  Twin->mutateType(Ty);
  // A twin may wrap around zero, where the window's base kept its original
  // clear.
  Twin->dropPoisonGeneratingFlags();
  if (auto *GEP = dyn_cast<GetElementPtrInst>(Twin))
    GEP->setIsInBounds(cast<GetElementPtrInst>(I)->isInBounds());
  Twin->insertBefore(I->getIterator());
  Twin->setDebugLoc(I->getDebugLoc());
  if (I->hasName())
    Twin->setName(I->getName() + ".shared");
  return Twin;
}

Value *Twins::build(Value *Root) {
  SmallVector<Value *> Stack{Root};
  SmallVector<Instruction *> Unfinished;
  while (!Stack.empty()) {
    Value *V = Stack.back();
    if (Built.contains(V)) {
      Stack.pop_back();
      continue;
    }
    size_t Depth = Stack.size();
    for (Value *Source : getTwinSources(V))
      if (!Built.contains(Source))
        Stack.push_back(Source);
    if (isa<Constant>(V) && Stack.size() != Depth)
      continue;
    Value *Twin = create(V);
    Built[V] = Twin;
    if (isa<Instruction>(V) && !matchToGeneric(V))
      Unfinished.push_back(cast<Instruction>(V));
  }

  for (Instruction *I : Unfinished) {
    auto *Twin = cast<Instruction>(Built.at(I));
    // A subtrahend or an index keeps its value, whatever it is derived from.
    unsigned Count =
        isa<PHINode, SelectInst>(I) || isSum(I) ? I->getNumOperands() : 1;
    for (unsigned Index = 0; Index != Count; ++Index)
      if (has(I->getOperand(Index)))
        Twin->setOperand(Index, Built.at(I->getOperand(Index)));
  }
  return Built.at(Root);
}

/// Moves the conversions that will fold out of inline asm.
static bool hoistFromAsm(Function &F) {
  SmallVector<CallBase *> Calls;
  SmallVector<Value *> Arguments;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && mayConvertInAsm(*Call)) {
      Calls.push_back(Call);
      append_range(Arguments, Call->args());
    }
  Twins Found(Arguments);
  bool Changed = false;
  for (CallBase *Call : Calls)
    Changed |= hoistConversions(*Call, [&](Value *V) { return Found.has(V); });
  return Changed;
}

static SmallVector<Value *> findCasts(Function &F) {
  SmallVector<Value *> Casts;
  for (Instruction &I : instructions(F))
    if (matchToShared(&I))
      Casts.push_back(&I);
  return Casts;
}

/// A mask's width and an asm operand's are taken for a generic pointer's.
static bool hasWidePointers(const Function &F) {
  return F.getDataLayout().getPointerSizeInBits() == 64;
}

bool tilefit::prepareRoundTrips(Function &F) {
  if (!hasWidePointers(F))
    return false;
  bool Changed = hoistFromAsm(F);
  if (!wantsRemarks(F.getContext()))
    return Changed;
  SmallVector<Value *> Casts = findCasts(F);
  Twins Found(map_to_vector(Casts, matchToShared));
  RemarksBySource Report;
  for (Value *Cast : Casts)
    if (Found.has(matchToShared(Cast)))
      Report(*cast<Instruction>(Cast), RoundTrips::describeFold());
  return Changed;
}

bool tilefit::foldRoundTrips(Function &F) {
  if (!hasWidePointers(F))
    return false;
  SmallVector<Value *> Casts = findCasts(F);
  Twins Found(map_to_vector(Casts, matchToShared));
  SmallVector<WeakTrackingVH> Unused;
  for (Value *Cast : Casts) {
    Value *Generic = matchToShared(Cast);
    // Only in dead code can a cast be its own twin.
    Value *Twin = Found.has(Generic) ? Found.build(Generic) : Cast;
    if (Twin == Cast)
      continue;
    Cast->replaceAllUsesWith(Twin);
    Unused.push_back(Cast);
  }
  if (Unused.empty())
    return false;

  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Unused);
  SmallVector<WeakTrackingVH> Phis;
  for (Instruction &I : instructions(F))
    if (isa<PHINode>(I) && Found.has(&I))
      Phis.push_back(&I);
  for (Value *Phi : Phis)
    if (isa_and_nonnull<PHINode>(Phi))
      RecursivelyDeleteDeadPHINode(cast<PHINode>(Phi));
  return true;
}
