//===- TensorLoads.cpp - Read and make tcgen05.ld in LLVM IR --------------===//

#include "Drain/TensorLoads.h"
#include "Drain/Slicing.h"
#include "PTX/IR/Instructions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace tilefit;

std::optional<TensorLoad> tilefit::getIntrinsicLoad(const CallInst &Call,
                                                    StringRef Name) {
  if (!Name.consume_front("tcgen05.ld."))
    return std::nullopt;
  auto [ShapeName, Count] = Name.split(".x");
  std::optional<TensorShape> Shape = parseTensorShape(ShapeName);
  unsigned Repeats = 0;
  if (!Shape || Count.getAsInteger(10, Repeats))
    return std::nullopt;
  const Value *Pack = Call.getArgOperand(Call.arg_size() - 1);
  return TensorLoad{*Shape, Repeats, cast<ConstantInt>(Pack)->isOne()};
}

std::optional<TensorLoad> tilefit::getAsmLoad(const CallInst &Call,
                                              const ptx::Statement &S) {
  std::optional<TensorLoad> Load = ptx::getTensorLoad(S);
  if (!Load || Call.getType()->isVectorTy() || Call.getType()->isVoidTy() ||
      getNumLanes(Call.getType()) != Load->getNumRegisters())
    return std::nullopt;
  for (auto [Index, Result] : enumerate(S.Operands[0].Elements))
    if (Result.Sym->AsmOperand != Index)
      return std::nullopt;
  for (const InlineAsm::ConstraintInfo &Info :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints())
    if (Info.hasMatchingInput())
      return std::nullopt;

  // The other operands have to be constants or inputs, to be renumbered.
  auto IsPlain = [&](const ptx::Operand &O) {
    return O.is(ptx::Operand::Kind::Integer) ||
           (O.is(ptx::Operand::Kind::Name) &&
            O.Sym->AsmOperand != ptx::Symbol::None &&
            O.Sym->AsmOperand >= Load->getNumRegisters());
  };
  if (!IsPlain(S.Operands[1].Elements[0]) ||
      !all_of(S.Operands.drop_front(2), [&](const ptx::Operand &O) {
        return IsPlain(O) && (!O.Sym || O.getRegister());
      }))
    return std::nullopt;
  return Load;
}

static CallInst *createAsmChunk(IRBuilderBase &Builder, const CallInst &Load,
                                const ptx::Statement &S, ArrayRef<Value *> Args,
                                const TensorChunk &Chunk) {
  const auto *Asm = cast<InlineAsm>(Load.getCalledOperand());
  unsigned NumOutputs = getNumLanes(Load.getType());
  std::string Text = ptx::spellChunk(S, Chunk, [&](const ptx::Operand &O) {
    unsigned Number = O.Sym->AsmOperand;
    return "$" + utostr(Number < NumOutputs
                            ? Number - Chunk.FirstRegister
                            : Number - NumOutputs + Chunk.NumRegisters);
  });

  SmallVector<StringRef> All;
  Asm->getConstraintString().split(All, ',');
  SmallVector<StringRef> Constraints(
      ArrayRef<StringRef>(All).slice(Chunk.FirstRegister, Chunk.NumRegisters));
  append_range(Constraints, drop_begin(All, NumOutputs));

  SmallVector<Type *> Results;
  for (unsigned Index : seq(Chunk.NumRegisters))
    Results.push_back(getLaneType(Load.getType(), Chunk.FirstRegister + Index));
  Type *Result = Results.size() == 1
                     ? Results.front()
                     : StructType::get(Builder.getContext(), Results);
  auto *Signature =
      FunctionType::get(Result, Asm->getFunctionType()->params(), false);
  return Builder.CreateCall(InlineAsm::get(Signature, Text,
                                           join(Constraints, ","),
                                           /*hasSideEffects=*/true),
                            Args);
}

static CallInst *createIntrinsicChunk(IRBuilderBase &Builder,
                                      const CallInst &Load,
                                      ArrayRef<Value *> Args,
                                      const TensorChunk &Chunk) {
  StringRef Stem = Load.getCalledFunction()->getName().rsplit(".x").first;
  Intrinsic::ID ID =
      Intrinsic::lookupIntrinsicID((Stem + ".x" + Twine(Chunk.Repeats)).str());
  SmallVector<Value *> Moved(Args);
  if (Chunk.ColumnOffset)
    Moved[0] =
        Builder.CreatePtrAdd(Args[0], Builder.getInt32(Chunk.ColumnOffset));
  return Builder.CreateIntrinsic(ID, {}, Moved);
}

CallInst *tilefit::createChunk(IRBuilderBase &Builder, const CallInst &Load,
                               const ptx::Statement *S, ArrayRef<Value *> Args,
                               const TensorChunk &Chunk) {
  CallInst *Part = S ? createAsmChunk(Builder, Load, *S, Args, Chunk)
                     : createIntrinsicChunk(Builder, Load, Args, Chunk);
  if (S) {
    Part->setConvergent();
    Part->setDoesNotThrow();
    Part->copyMetadata(Load, {Load.getContext().getMDKindID("srcloc")});
  }
  if (Load.hasName())
    Part->setName(Load.getName() + "." + Twine(Chunk.FirstRegister));
  return Part;
}

CallInst *tilefit::createWait(IRBuilderBase &Builder, bool AsAsm) {
  if (!AsAsm)
    return Builder.CreateIntrinsic(Intrinsic::nvvm_tcgen05_wait_ld, {});
  CallInst *Wait = Builder.CreateCall(
      InlineAsm::get(FunctionType::get(Builder.getVoidTy(), false),
                     "tcgen05.wait::ld.sync.aligned;", "~{memory}",
                     /*hasSideEffects=*/true));
  Wait->setConvergent();
  Wait->setDoesNotThrow();
  return Wait;
}
