//===- FunctionModel.cpp - An LLVM function for the planner ---------------===//

#include "Drain/FunctionModel.h"
#include "AddressSpaces.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace tilefit;

/// The product of an attribute such as "nvvm.reqntid"="128,2"; 0 if it is
/// missing or malformed.
static unsigned getProduct(const Function &F, StringRef Name) {
  if (!F.hasFnAttribute(Name))
    return 0;
  unsigned Product = 1;
  for (StringRef Text : split(F.getFnAttribute(Name).getValueAsString(), ',')) {
    unsigned Factor = 0;
    if (Text.trim().getAsInteger(0, Factor))
      return 0;
    Product = SaturatingMultiply(Product, Factor);
  }
  return Product;
}

LaunchBounds tilefit::getLaunchBounds(const Function &F) {
  unsigned Required = getProduct(F, "nvvm.reqntid");
  return {getProduct(F, "nvvm.maxnreg"),
          Required ? Required : getProduct(F, "nvvm.maxntid"),
          getProduct(F, "nvvm.minctasm")};
}

/// "nvvm.maxntid" bounds only the product of the three sizes. llc drops the
/// bounds of a device function, so nothing holds a launch to them.
static ThreadShape getThreadShape(const Function &F,
                                  const LaunchBounds &Bounds) {
  if (!Bounds.MaxThreads || F.getCallingConv() != CallingConv::PTX_Kernel)
    return {};
  StringRef Sizes = F.getFnAttribute("nvvm.reqntid").getValueAsString();
  unsigned X = 0;
  if (Sizes.split(',').first.trim().getAsInteger(0, X))
    return {Bounds.MaxThreads};
  return {X, X == Bounds.MaxThreads};
}

static unsigned getRegisterBits(const DataLayout &DL, Type *T) {
  if (T->isPointerTy())
    return getPointerRegisterBits(T->getPointerAddressSpace(),
                                  DL.getPointerTypeSizeInBits(T));
  return T->isSized() ? DL.getTypeSizeInBits(T).getKnownMinValue() : 0;
}

FunctionModel::FunctionModel(Function &F, EffectReader &Effects)
    : Slices(F.getDataLayout()) {
  Drain.Bounds = getLaunchBounds(F);
  Drain.IsKernel = F.getCallingConv() == CallingConv::PTX_Kernel;
  Threads = getThreadShape(F, Drain.Bounds);

  // ptxas reads a kernel's parameters from constant memory when it needs them.
  if (!Drain.IsKernel)
    for (Argument &Arg : F.args()) {
      unsigned NumLanes = getNumLanes(Arg.getType());
      Variables.add(Drain, &Arg, NumLanes, NumLanes, [&](unsigned, unsigned) {
        return getRegisterBits(F.getDataLayout(), Arg.getType());
      });
    }

  DenseMap<const BasicBlock *, unsigned> Numbers;
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F)) {
    Numbers[BB] = Blocks.size();
    Blocks.push_back(BB);
  }
  for (BasicBlock *BB : Blocks) {
    DrainBlock Block;
    Block.Begin = Drain.Ops.size();
    for (Instruction &I : *BB)
      addInstruction(I, Effects);
    Block.End = Drain.Ops.size();
    for (const BasicBlock *Successor : successors(BB))
      Block.Succs.push_back(Numbers.at(Successor));
    sort(Block.Succs);
    Block.Succs.erase(unique(Block.Succs), Block.Succs.end());
    Drain.Blocks.push_back(std::move(Block));
  }
  for (unsigned Op : seq<unsigned>(Drain.Ops.size()))
    addUses(Op);
  for (auto [BB, Block] : zip(Blocks, Drain.Blocks))
    addControlFlow(*BB, Block);
}

void FunctionModel::addControlFlow(BasicBlock &BB, DrainBlock &Block) {
  for (Value *Operand : BB.getTerminator()->operand_values())
    if (std::optional<unsigned> Var =
            Variables.lookup(Slices.getLane(Operand, 0)))
      Block.Conditions.push_back(*Var);
  for (PHINode &Phi : BB.phis())
    for (Value *Incoming : Phi.incoming_values())
      for (unsigned Index : seq(getNumLanes(Phi.getType())))
        if (auto Input = Variables.lookup(Slices.getLane(Incoming, Index)))
          Drain.PhiInputs.push_back({*Variables.lookup({&Phi, Index}), *Input});
}

iota_range<unsigned> FunctionModel::addVariables(Instruction &I,
                                                 unsigned LanesEach) {
  Type *T = I.getType();
  if (T->isVoidTy())
    return seq(0U, 0U);

  bool Free = isa<AllocaInst>(I) || readsFixedRegister(I);
  bool HasLanes = hasLanes(T);
  return Variables.add(
      Drain, &I, getNumLanes(T), LanesEach, [&](unsigned At, unsigned Count) {
        Type *Each = HasLanes ? getLaneType(T, At) : T;
        return Free ? 0 : Count * getRegisterBits(I.getDataLayout(), Each);
      });
}

void FunctionModel::addInstruction(Instruction &I, EffectReader &Effects) {
  DrainOp Op = Effects.describe(I);
  Slicing::Kind How = Slices.add(I);
  LoadsThroughAsm |=
      hasAny(Op.Effects, Effect::TensorRead) && !isa<IntrinsicInst>(I);
  SmallVector<Value *> Tied;
  if (Op.Effects == Effect::TensorWait && getTiedInputs(I, Tied)) {
    // The planner may drop a wait, so what passes through goes around it.
    Slices.addWiring(I, Tied);
    How = Slicing::Kind::Wiring;
  }

  if (How == Slicing::Kind::Sliced) {
    iota_range<unsigned> Defs = addVariables(I, Slices.getWidth(&I));
    for (unsigned Slice : seq(Slices.getNumSlices(I))) {
      if (!Defs.empty())
        Op.Defs = {*Defs.begin() + Slice};
      Drain.Ops.push_back(Op);
      Origins.push_back({&I, How, Slice});
    }
    return;
  }
  if (How != Slicing::Kind::Wiring)
    append_range(Op.Defs, addVariables(I, Op.Load ? 1 : Slices.getWidth(&I)));
  Drain.Ops.push_back(std::move(Op));
  Origins.push_back({&I, How, 0});
}

void FunctionModel::addUse(DrainOp &Op, Lane Used) const {
  if (std::optional<unsigned> Var = Variables.lookup(Used))
    Op.Uses.push_back(*Var);
}

void FunctionModel::addUse(DrainOp &Op, Value *V, LaneRange Range) const {
  for (unsigned Index : seq(Range.Begin, Range.Begin + Range.Size))
    addUse(Op, Slices.getLane(V, Index));
}

void FunctionModel::addUses(unsigned Index) {
  DrainOp &Op = Drain.Ops[Index];
  const auto &[I, How, Slice] = Origins[Index];
  auto UseAll = [&](Value *V) {
    addUse(Op, V, {0, getNumLanes(V->getType())});
  };

  switch (How) {
  case Slicing::Kind::Wiring:
    break;
  case Slicing::Kind::Extract:
    addUse(Op, Slices.getExtracted(*I));
    break;
  case Slicing::Kind::Sliced:
    for (Value *Operand : I->operands())
      addUse(Op, Operand, Slices.getRange(*I, Slice, Operand));
    break;
  case Slicing::Kind::Whole:
    if (!isa<PHINode>(I))
      for_each(I->operand_values(), UseAll);
    if (I->isTerminator())
      for (BasicBlock *Successor : successors(I))
        for (PHINode &Phi : Successor->phis())
          UseAll(Phi.getIncomingValueForBlock(I->getParent()));
    break;
  }
  sort(Op.Uses);
  Op.Uses.erase(unique(Op.Uses), Op.Uses.end());
}

SmallVector<unsigned> FunctionModel::getOuterOps(const DrainStep &Step) const {
  if (Step.Join == DrainStep::NoBlock)
    return to_vector(seq_inclusive(Step.First, Step.Last));
  SmallVector<unsigned> Ops = {Step.First};
  while (Drain.Ops[Ops.back()].Place != DrainOp::Role::Exit)
    Ops.push_back(Ops.back() + 1);
  const DrainBlock &Join = Drain.Blocks[Step.Join];
  if (Step.Last >= Join.Begin && Step.Last < Join.End)
    append_range(Ops, seq_inclusive(Join.Begin, Step.Last));
  return Ops;
}
