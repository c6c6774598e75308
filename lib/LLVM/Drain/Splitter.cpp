//===- Splitter.cpp - Cut loads and their consumers into pieces -----------===//
//
// An instruction is dissolved if the model sees it as parts and a plan may move
// one of them, or one of its operands. Whatever read it then gathers just the
// lanes that it needs, which are the uses that the planner was told about.
//
//===----------------------------------------------------------------------===//

#include "Drain/Splitter.h"
#include "Drain/DebugValues.h"
#include "Drain/TensorLoads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace tilefit;

namespace {

class Splitter {
public:
  Splitter(const FunctionModel &Model, EffectReader &Effects)
      : Model(Model), Slices(Model.Slices), Effects(Effects),
        Builder(Model.Blocks.front()->getContext(), ConstantFolder(),
                IRBuilderCallbackInserter(
                    [this](Instruction *I) { Current->push_back(I); })) {}

  StepCode run(ArrayRef<DrainPlan> Plans);

private:
  void emitInto(InstructionList &List, Instruction *Before);
  Value *read(Lane L, Type *T);
  Value *gatherVector(ArrayRef<Lane> Lanes, Type *Element);
  Value *gather(Value *V, LaneRange Range);
  Value *gatherAll(Value *V);
  void addPiece(Instruction &Whole, unsigned Begin, Value *Piece);

  void visit(unsigned Op);
  void makeSlice(Instruction &I, unsigned Slice);
  void makeChunks(unsigned Op);
  void rewireWhole(Instruction &I);
  void eraseDissolved();

  const FunctionModel &Model;
  const Slicing &Slices;
  EffectReader &Effects;
  IRBuilder<ConstantFolder, IRBuilderCallbackInserter> Builder;
  InstructionList *Current = nullptr;
  StepCode Code;

  slices::ChunkMap ChunksOf;
  /// The instructions that a plan may move.
  SmallPtrSet<const Value *, 32> Moving;
  /// What is to be erased, and the new home of each lane that it computes.
  SetVector<Value *> Dissolved;
  slices::LaneMap<Value *> Homes;
  /// Extracts, and what takes their place.
  SmallVector<std::pair<Instruction *, Value *>> Replacements;
};

} // namespace

void Splitter::emitInto(InstructionList &List, Instruction *Before) {
  Current = &List;
  Builder.SetInsertPoint(Before);
}

/// The lane \p L as a scalar of type \p T.
Value *Splitter::read(Lane L, Type *T) {
  if (!L.Source)
    return PoisonValue::get(T);
  if (L.Source->getType()->isStructTy())
    return Builder.CreateExtractValue(L.Source, L.Index);
  if (L.Source->getType()->isVectorTy())
    return Builder.CreateExtractElement(L.Source, L.Index);
  return L.Source;
}

Value *Splitter::gatherVector(ArrayRef<Lane> Lanes, Type *Element) {
  int Size = static_cast<int>(Lanes.size());
  Value *Result = PoisonValue::get(FixedVectorType::get(Element, Size));

  for (auto &[Source, Mask] : slices::getMasks(Lanes)) {
    if (!Source->getType()->isVectorTy())
      continue;
    bool InPlace =
        Source->getType() == Result->getType() && slices::isInPlace(Mask);
    Value *Placed =
        InPlace ? Source : Builder.CreateShuffleVector(Source, Mask);
    if (isa<PoisonValue>(Result)) {
      Result = Placed;
      continue;
    }
    slices::makeBlend(Mask);
    Result = Builder.CreateShuffleVector(Result, Placed, Mask);
  }

  for (auto [At, L] : enumerate(Lanes))
    if (L.Source && !L.Source->getType()->isVectorTy())
      Result = Builder.CreateInsertElement(Result, read(L, Element), At);
  return Result;
}

/// The lanes \p Range of the vector \p V, or the scalar \p V.
Value *Splitter::gather(Value *V, LaneRange Range) {
  Type *T = V->getType();
  if (!T->isVectorTy())
    return gatherAll(V);
  SmallVector<Lane> Lanes;
  for (unsigned Index : seq(Range.Begin, Range.Begin + Range.Size))
    Lanes.push_back(Homes.resolve(Slices.getLane(V, Index)));
  return gatherVector(Lanes, T->getScalarType());
}

/// \p V itself, or its equal if it is dissolved.
Value *Splitter::gatherAll(Value *V) {
  if (!Dissolved.contains(V))
    return V;
  Type *T = V->getType();
  if (T->isVectorTy())
    return gather(V, {0, getNumLanes(T)});
  if (!T->isStructTy())
    return read(Homes.resolve(Slices.getLane(V, 0)), T);
  Value *Result = PoisonValue::get(T);
  for (unsigned Index : seq(getNumLanes(T))) {
    Value *Element =
        read(Homes.resolve(Slices.getLane(V, Index)), getLaneType(T, Index));
    Result = Builder.CreateInsertValue(Result, Element, Index);
  }
  return Result;
}

void Splitter::addPiece(Instruction &Whole, unsigned Begin, Value *Piece) {
  Dissolved.insert(&Whole);
  if (!Piece->getType()->isVoidTy())
    Homes.addPiece(&Whole, getNumLanes(Whole.getType()), Begin, Piece,
                   getNumLanes(Piece->getType()));
}

void Splitter::makeSlice(Instruction &I, unsigned Slice) {
  unsigned Width = Slices.getWidth(&I);
  Type *T = I.getType();
  if (T->isVectorTy())
    T = FixedVectorType::get(T->getScalarType(), Width);
  SmallVector<Value *> Operands;
  for (Value *Operand : I.operands())
    Operands.push_back(gather(Operand, Slices.getRange(I, Slice, Operand)));

  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    Operands.truncate(Call->arg_size());
    Instruction *Piece =
        Builder.CreateIntrinsic(T, Call->getIntrinsicID(), Operands);
    Piece->copyIRFlags(Call);
    Piece->copyMetadata(I);
    addPiece(I, Slice * Width, Piece);
    return;
  }

  Instruction *Piece = I.clone();
  Piece->mutateType(T);
  if (isa<LoadInst, StoreInst>(I)) {
    uint64_t Offset = I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)) /
                      Slices.getNumSlices(I) * Slice;
    if (Offset)
      Operands.back() = Builder.CreateConstInBoundsGEP1_64(
          Builder.getInt8Ty(), Operands.back(), Offset);
    setLoadStoreAlignment(Piece,
                          commonAlignment(getLoadStoreAlignment(&I), Offset));
  }
  for (auto [Index, Operand] : enumerate(Operands))
    Piece->setOperand(Index, Operand);
  Builder.Insert(Piece,
                 I.hasName() ? I.getName() + "." + Twine(Slice) : Twine());
  addPiece(I, Slice * Width, Piece);
}

void Splitter::makeChunks(unsigned Op) {
  auto &Load = cast<CallInst>(*Model.Origins[Op].Inst);
  for (const TensorChunk &Chunk : ChunksOf[Op]) {
    emitInto(Code.Chunks[{Op, Chunk.FirstRegister}], &Load);
    SmallVector<Value *> Args;
    for (Value *Arg : Load.args())
      Args.push_back(gatherAll(Arg));
    addPiece(Load, Chunk.FirstRegister,
             createChunk(Builder, Load, Effects.getOnlyStatement(Load), Args,
                         Chunk));
  }
}

void Splitter::rewireWhole(Instruction &I) {
  if (!isa<PHINode>(I))
    for (Use &Operand : I.operands())
      if (Dissolved.contains(Operand))
        Operand = gatherAll(Operand);
  if (I.isTerminator())
    for (BasicBlock *Successor : successors(&I))
      for (PHINode &Phi : Successor->phis())
        Phi.setIncomingValueForBlock(
            I.getParent(),
            gatherAll(Phi.getIncomingValueForBlock(I.getParent())));
  Current->push_back(&I);
}

void Splitter::visit(unsigned Op) {
  const auto &[I, How, Slice] = Model.Origins[Op];
  if (ChunksOf.contains(Op))
    return makeChunks(Op);

  emitInto(Code.Ops[Op], I);
  if (How == Slicing::Kind::Whole)
    return rewireWhole(*I);

  auto IsDissolved = [&](Value *V) { return Dissolved.contains(V); };
  auto IsMoving = [&](Value *V) { return Moving.contains(V); };
  if (How == Slicing::Kind::Extract) {
    if (!IsDissolved(I->getOperand(0)))
      return Current->push_back(I);
    Lane Source = Homes.resolve(Slices.getExtracted(*I));
    Replacements.emplace_back(I, read(Source, I->getType()));
    if (!Current->empty())
      Current->back()->takeName(I);
    return;
  }

  if (!IsMoving(I) && none_of(I->operand_values(), IsMoving) &&
      none_of(I->operand_values(), IsDissolved))
    return;
  if (How == Slicing::Kind::Sliced)
    return makeSlice(*I, Slice);
  Dissolved.insert(I);
  if (Model.Drain.Ops[Op].Effects == Effect::TensorWait)
    createWait(Builder, /*AsAsm=*/true);
}

void Splitter::eraseDissolved() {
  for (Value *V : Dissolved)
    splitDebugValues(*cast<Instruction>(V), [&](unsigned Index) {
      return Homes.resolve(Slices.getLane(V, Index));
    });
  // Last to first, since a replacement may itself be an earlier extract.
  for (auto [Extract, Replacement] : reverse(Replacements)) {
    Extract->replaceAllUsesWith(Replacement);
    Extract->eraseFromParent();
  }
  // Only unreachable code and debug records still name these.
  for (Value *V : reverse(Dissolved)) {
    if (!V->getType()->isVoidTy())
      V->replaceAllUsesWith(PoisonValue::get(V->getType()));
    cast<Instruction>(V)->eraseFromParent();
  }
}

StepCode Splitter::run(ArrayRef<DrainPlan> Plans) {
  ChunksOf = slices::findChunks(Plans);
  for (const DrainPlan &Plan : Plans)
    for (const DrainStep &Step : Plan.Before) {
      for (unsigned Op : Model.getOuterOps(Step))
        Moving.insert(Model.Origins[Op].Inst);
      // No edge keeps wiring inside a loop above its users after that loop.
      for (unsigned Op : seq(Step.First, Step.Last + 1))
        if (Model.Origins[Op].How == Slicing::Kind::Wiring)
          Moving.insert(Model.Origins[Op].Inst);
    }
  Code.Ops.resize(Model.Origins.size());
  for (unsigned Op : seq<unsigned>(Model.Origins.size()))
    visit(Op);
  eraseDissolved();
  return std::move(Code);
}

StepCode tilefit::splitForPlans(const FunctionModel &Model,
                                ArrayRef<DrainPlan> Plans,
                                EffectReader &Effects) {
  return Splitter(Model, Effects).run(Plans);
}
