//===- Accesses.cpp - Generic accesses in LLVM IR -------------------------===//
//
// A rewritten call gets its pointer through a cast of its own, so every other
// user of that pointer sees what it saw before. RoundTrips.cpp then removes the
// casts that it can.
//
//===----------------------------------------------------------------------===//

#include "Accesses.h"
#include "PTX/IR/Instructions.h"
#include "PTX/IR/Reader.h"
#include "PTX/Transforms/Localize/Accesses.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;

namespace {

struct SharedForm {
  AccessSite::Kind What;
  Intrinsic::ID ID;
};

} // namespace

static std::optional<SharedForm> getSharedForm(Intrinsic::ID ID) {
  using enum AccessSite::Kind;
  switch (ID) {
  case Intrinsic::not_intrinsic:
    return std::nullopt;
#define FORM(What, Generic, Shared)                                            \
  case Intrinsic::nvvm_##Generic:                                              \
    return SharedForm{What, Intrinsic::nvvm_##Shared};
#define SUFFIXED(What, Generic) FORM(What, Generic, Generic##_shared)
#define GROUPED(What, Generic)                                                 \
  FORM(What, Generic##_cg1, Generic##_shared_cg1)                              \
  FORM(What, Generic##_cg2, Generic##_shared_cg2)
    SUFFIXED(MBarrier, mbarrier_init)
    SUFFIXED(MBarrier, mbarrier_inval)
    SUFFIXED(MBarrier, mbarrier_arrive)
    SUFFIXED(MBarrier, mbarrier_arrive_noComplete)
    SUFFIXED(MBarrier, mbarrier_arrive_drop)
    SUFFIXED(MBarrier, mbarrier_arrive_drop_noComplete)
    SUFFIXED(MBarrier, mbarrier_test_wait)
    SUFFIXED(AsyncArrive, cp_async_mbarrier_arrive)
    SUFFIXED(AsyncArrive, cp_async_mbarrier_arrive_noinc)
    GROUPED(TensorAlloc, tcgen05_alloc)
    GROUPED(TensorCommit, tcgen05_commit)
    GROUPED(TensorCommit, tcgen05_commit_mc)
    FORM(BulkStore, st_bulk, st_bulk_shared_cta)
#undef GROUPED
#undef SUFFIXED
#undef FORM
  default:
    break;
  }

  // These are overloaded on their pointer, and there are hundreds.
  StringRef Name = Intrinsic::getBaseName(ID);
  if (Name.starts_with("llvm.nvvm.ldmatrix."))
    return SharedForm{LoadMatrix, ID};
  if (Name.starts_with("llvm.nvvm.stmatrix."))
    return SharedForm{StoreMatrix, ID};
  if (Name.starts_with("llvm.nvvm.wmma.") && Name.contains(".load."))
    return SharedForm{LoadFragment, ID};
  if (Name.starts_with("llvm.nvvm.wmma.") && Name.contains(".store."))
    return SharedForm{StoreFragment, ID};
  return std::nullopt;
}

static bool isGenericPointer(const Value *V) {
  return V->getType() == PointerType::getUnqual(V->getContext());
}

std::optional<AccessSite::Kind>
tilefit::matchAccessIntrinsic(const CallBase &Call) {
  std::optional<SharedForm> Form = getSharedForm(Call.getIntrinsicID());
  if (!Form || Call.arg_empty() || !isGenericPointer(Call.getArgOperand(0)))
    return std::nullopt;
  return Form->What;
}

static StringRef getAsmText(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm ? Asm->getAsmString() : "";
}

bool tilefit::mayBeGenericAccess(const CallBase &Call) {
  StringRef Text = getAsmText(Call);
  return matchAccessIntrinsic(Call) ||
         any_of(ArrayRef<StringRef>{"mbarrier", "matrix", "wmma", "st.bulk",
                                    "tcgen05.alloc"},
                [&](StringRef Word) { return Text.contains(Word); });
}

bool tilefit::mayConvertInAsm(const CallBase &Call) {
  return getAsmText(Call).contains("cvta.to.shared");
}

/// Makes the generic address in argument \p Index a shared one, and returns its
/// type. The cast is an instruction even for a constant.
static Type *convertArgument(CallBase &Call, unsigned Index, bool AsInteger) {
  LLVMContext &Context = Call.getContext();
  Value *V = Call.getArgOperand(Index);
  auto Cast = [&](Instruction::CastOps Op, Type *To) {
    CastInst *I = CastInst::Create(Op, V, To, "", Call.getIterator());
    I->setDebugLoc(Call.getDebugLoc());
    V = I;
  };
  if (!isGenericPointer(V))
    Cast(Instruction::IntToPtr, PointerType::getUnqual(Context));
  Cast(Instruction::AddrSpaceCast,
       PointerType::get(Context, NVPTXAS::ADDRESS_SPACE_SHARED));
  if (AsInteger)
    Cast(Instruction::PtrToInt, Type::getInt64Ty(Context));
  Call.setArgOperand(Index, V);
  // Shared memory starts at 0, so the pointer is not even nonnull any more.
  Call.setAttributes(
      Call.getAttributes().removeParamAttributes(Context, Index));
  return V->getType();
}

/// Keeps the backend from folding a variable's name into \p Call's address.
static void keepInRegister(CallBase &Call) {
  Value *Pointer = Call.getArgOperand(0);
  Type *Ty = Pointer->getType();
  bool IsShort = Call.getDataLayout().getPointerTypeSizeInBits(Ty) != 64;
  InlineAsm *Move =
      InlineAsm::get(FunctionType::get(Ty, Ty, false),
                     IsShort ? "mov.b32 $0, $1;" : "mov.b64 $0, $1;",
                     IsShort ? "=r,r" : "=l,l", /*hasSideEffects=*/false);
  CallInst *Copy = CallInst::Create(Move, Pointer, "", Call.getIterator());
  Copy->setDoesNotAccessMemory();
  Copy->setDoesNotThrow();
  Copy->setDebugLoc(Call.getDebugLoc());
  Call.setArgOperand(0, Copy);
}

namespace {

/// Rewrites the text and the arguments of one call of inline asm.
class AsmRewriter {
public:
  AsmRewriter(CallBase &Call, const ptx::Module &Text)
      : Call(Call), Asm(*cast<InlineAsm>(Call.getCalledOperand())), Text(Text),
        F(Text.Functions.front()), Types(Asm.getFunctionType()->params()),
        Converted(F.Registers.size()) {}

  bool run(ArrayRef<const ptx::Statement *> Accesses,
           function_ref<bool(Value *)> IsWorthIt);

private:
  /// The argument for each operand that is a plain 64-bit input.
  DenseMap<unsigned, unsigned> findInputs() const;
  void convertArguments(ArrayRef<const ptx::Statement *> Accesses,
                        function_ref<bool(Value *)> IsWorthIt);
  void rewriteAccess(const ptx::Statement &S, StringRef Temporary);

  CallBase &Call;
  const InlineAsm &Asm;
  const ptx::Module &Text;
  const ptx::Function &F;
  SmallVector<Type *> Types;
  /// By register: an operand that now arrives as a shared address.
  std::vector<bool> Converted;
  ptx::TextEdits Edits;
};

} // namespace

DenseMap<unsigned, unsigned> AsmRewriter::findInputs() const {
  DenseMap<unsigned, unsigned> Inputs;
  unsigned Argument = 0;
  for (auto [Number, Constraint] : enumerate(Asm.ParseConstraints())) {
    if (!Constraint.hasArg())
      continue;
    const Value *V = Call.getArgOperand(Argument);
    if (!Constraint.isIndirect && Constraint.Codes.size() == 1 &&
        Constraint.Codes[0] == "l" &&
        (isGenericPointer(V) || V->getType()->isIntegerTy(64)))
      Inputs[Number] = Argument;
    ++Argument;
  }
  return Inputs;
}

/// An operand can arrive converted if no statement wants its generic value.
void AsmRewriter::convertArguments(ArrayRef<const ptx::Statement *> Accesses,
                                   function_ref<bool(Value *)> IsWorthIt) {
  std::vector<unsigned> Mentions(F.Registers.size()), Requests = Mentions;
  for (const ptx::Statement &S : F.Body) {
    for (const ptx::Operand &O : S.Operands)
      O.forEachName([&](const ptx::Operand &Name) {
        if (Name.Sym->isRegister())
          ++Mentions[Name.Sym->Index];
      });
    if (const ptx::Symbol *Reg = ptx::getConverted(S))
      ++Requests[Reg->Index];
  }
  for (const ptx::Statement *S : Accesses)
    if (const ptx::Symbol *Base = ptx::getAddressBase(*S).Sym;
        Base->isRegister())
      ++Requests[Base->Index];

  // A short pointer has to be widened to an integer, which would hide it from
  // an attribute that confines the asm to its pointer arguments.
  bool IsShort = Call.getDataLayout().getPointerSizeInBits(
                     NVPTXAS::ADDRESS_SPACE_SHARED) != 64;
  if (IsShort && Call.onlyAccessesInaccessibleMemOrArgMem() &&
      !Call.onlyAccessesInaccessibleMemory())
    return;
  DenseMap<unsigned, unsigned> Inputs = findInputs();
  for (const ptx::Symbol *Reg : F.Registers) {
    if (Reg->AsmOperand == ptx::Symbol::None ||
        !Inputs.contains(Reg->AsmOperand) || !Requests[Reg->Index] ||
        Requests[Reg->Index] != Mentions[Reg->Index])
      continue;
    unsigned Argument = Inputs[Reg->AsmOperand];
    if (!IsWorthIt(Call.getArgOperand(Argument)))
      continue;
    Types[Argument] = convertArgument(
        Call, Argument, IsShort || Types[Argument]->isIntegerTy());
    Converted[Reg->Index] = true;
  }
}

void AsmRewriter::rewriteAccess(const ptx::Statement &S, StringRef Temporary) {
  ptx::addSharedQualifier(S, Edits);
  ptx::AddressBase Base = ptx::getAddressBase(S);
  StringRef Mnemonic = ptx::getBaseConversion(S);
  if (Mnemonic.empty() ||
      (Base.Sym->isRegister() && Converted[Base.Sym->Index]))
    return;
  Edits.insertBefore(S.Text, ("{ .reg .b64 " + Temporary + "; " + Mnemonic +
                              " " + Temporary + ", " + Base.Text + "; ")
                                 .str());
  Edits.replace(Base.Text, Temporary.str());
  Edits.insertAfter(S.Text, " }");
}

bool AsmRewriter::run(ArrayRef<const ptx::Statement *> Accesses,
                      function_ref<bool(Value *)> IsWorthIt) {
  convertArguments(Accesses, IsWorthIt);
  for (const ptx::Statement &S : F.Body)
    if (const ptx::Symbol *Reg = ptx::getConverted(S);
        Reg && Converted[Reg->Index])
      ptx::rewriteToMove(S, Edits);
  std::string Temporary = ptx::makeRegisterPrefix(Text.Text);
  for (const ptx::Statement *S : Accesses)
    rewriteAccess(*S, Temporary);
  if (Edits.empty())
    return false;
  FunctionType *Ty = FunctionType::get(Call.getType(), Types, false);
  Call.setCalledFunction(
      Ty, InlineAsm::get(Ty, Edits.apply(Text.Text), Asm.getConstraintString(),
                         Asm.hasSideEffects(), Asm.isAlignStack(),
                         Asm.getDialect(), Asm.canThrow()));
  return true;
}

void tilefit::rewriteToSharedForm(CallBase &Call, ArrayRef<bool> Chosen) {
  if (std::optional<SharedForm> Form = getSharedForm(Call.getIntrinsicID())) {
    Type *Pointer = convertArgument(Call, 0, /*AsInteger=*/false);
    Call.setCalledFunction(Intrinsic::getOrInsertDeclaration(
        Call.getModule(), Form->ID,
        ArrayRef(Pointer).take_front(Intrinsic::isOverloaded(Form->ID))));
    if (needsRegisterAddress(Form->What))
      keepInRegister(Call);
    return;
  }
  std::unique_ptr<ptx::Module> Text =
      cantFail(ptx::readInlineAsm(getAsmText(Call)));
  SmallVector<const ptx::Statement *> Accesses;
  for (const ptx::Statement &S : Text->Functions.front().Body)
    if (ptx::matchGenericAccess(S) && Chosen.consume_front())
      Accesses.push_back(&S);
  AsmRewriter(Call, *Text).run(Accesses, [](Value *) { return true; });
}

bool tilefit::hoistConversions(CallBase &Call,
                               function_ref<bool(Value *)> IsWorthIt) {
  std::unique_ptr<ptx::Module> Text =
      expectedToOptional(ptx::readInlineAsm(getAsmText(Call)))
          .value_or(nullptr);
  return Text && AsmRewriter(Call, *Text).run({}, IsWorthIt);
}
