//===- OpEffects.cpp - What an op does ------------------------------------===//

#include "Drain/OpEffects.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tilefit/PTX/Instructions.h"
#include "tilefit/PTX/Reader.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

static constexpr Effect Accesses = Effect::Read | Effect::Write;

bool dialects::isCopy(Operation *Op) {
  return isOneOf(Op,
                 {"arith.bitcast", "llvm.bitcast", "llvm.extractelement",
                  "llvm.extractvalue", "llvm.insertelement", "llvm.insertvalue",
                  "llvm.shufflevector", "vector.bitcast", "vector.broadcast",
                  "vector.extract", "vector.extract_strided_slice",
                  "vector.from_elements", "vector.insert",
                  "vector.insert_strided_slice", "vector.shape_cast",
                  "vector.shuffle", "vector.to_elements"});
}

Value dialects::getUnderlyingObject(Value V) {
  while (Operation *Op = V.getDefiningOp()) {
    if (auto View = dyn_cast<ViewLikeOpInterface>(Op))
      V = View.getViewSource();
    else if (isOneOf(Op, {"llvm.getelementptr", "llvm.addrspacecast"}))
      V = Op->getOperand(0);
    else
      break;
  }
  return V;
}

bool dialects::isKernelParameter(Value V, Operation *Function) {
  auto Declared = dyn_cast<FunctionOpInterface>(Function);
  if (!Declared)
    return !Function->getRegion(0).isAncestor(V.getParentRegion());
  auto Arg = dyn_cast<BlockArgument>(V);
  return Arg && isKernel(Function) && Arg.getOwner() == &Declared.front() &&
         Arg.getArgNumber() < Declared.getNumArguments() &&
         !Declared.getArgAttr(Arg.getArgNumber(), "llvm.byval");
}

static DrainOp describeAsm(Operation *Call, const InlineAsm &Asm) {
  DrainOp Op{.Effects = UnknownEffects};
  auto Text = llvm::expectedToOptional(ptx::readInlineAsm(Asm.Text));
  StringRef Constraints = Asm.Constraints;
  if (!Text || !Asm.Exact || Constraints.contains('*'))
    return Op;

  Op.Effects = Effect::None;
  SmallVector<const ptx::Statement *> Statements;
  for (const ptx::Statement &S : (*Text)->Functions.front().Body) {
    using enum ptx::Statement::Kind;
    if (llvm::is_contained({Label, ScopeBegin, ScopeEnd}, S.What))
      continue;
    ptx::InstructionInfo Info = ptx::describe(S);
    if (hasAny(Info.Effects, Accesses))
      Op.Space =
          hasAny(Op.Effects, Accesses) ? MemorySpace::Generic : Info.Space;
    bool Jumps = S.is("bra") || S.is("brx") || S.is("ret") || S.is("exit");
    Op.Effects |= Jumps ? UnknownEffects : Info.Effects;
    Op.Narrows |= ptx::isNarrowing(S);
    Statements.push_back(&S);
  }
  // Asm that does nothing but clobber memory is meant as a compiler barrier.
  if (Statements.empty() && Constraints.contains("{memory}"))
    Op.Effects = Effect::Order;

  // The planner relies on a barrier or a wait being executed, and may drop a
  // wait.
  const ptx::Statement *Only =
      Statements.size() == 1 && !Statements[0]->Guard ? Statements[0] : nullptr;
  if (!Only && hasAny(Op.Effects, Effect::CTABarrier))
    Op.Effects =
        (Op.Effects & ~Effect::CTABarrier) | Effect::Order | Effect::Release;
  if ((!Only || Call->getNumResults()) &&
      hasAny(Op.Effects, Effect::TensorWait))
    Op.Effects |= UnknownEffects;
  Op.IsFence = Only && ptx::isSchedulingFence(*Only);
  if (Only && Only->is("setmaxnreg") && Only->Operands.size() == 1)
    Op.SetsBudget = Only->Operands[0].Value;
  return Op;
}

/// PTX that does what \p Op does. Most names are mnemonics.
static std::string getMnemonic(Operation *Op) {
  constexpr StringLiteral SignallingCopy =
      "cp.async.bulk.mbarrier::complete_tx::bytes";
  StringRef Name = getName(Op).split('.').second;
  if (Name == "tcgen05.wait")
    return getKeyword(Op->getAttr("kind")) == "load" ? "tcgen05.wait::ld"
                                                     : "tcgen05.wait::st";
  if (Name == "tcgen05.fence")
    return "tcgen05.fence::" + getKeyword(Op->getAttr("kind")) + "_thread_sync";
  // Without a count of threads or a result, all of the CTA just waits.
  if (Name == "barrier0" || getName(Op) == "gpu.barrier" ||
      (Name == "barrier" && getSegment(Op, 1).empty() && !Op->getNumResults()))
    return "bar.sync 0";
  return llvm::StringSwitch<StringRef>(Name)
      .StartsWith("cluster.", "barrier.cluster")
      .StartsWith("convert.", "cvt")
      .StartsWith("cp.async.bulk.shared.cluster", SignallingCopy)
      .StartsWith("cp.async.bulk.tensor.shared.cluster", SignallingCopy)
      .StartsWith("device_async", "cp.async")
      .Cases({"mbarrier.create", "mbarrier.get", "tcgen05.mma_smem_desc"},
             "mov")
      .Case("mbarrier.test.wait", "mbarrier.test_wait")
      .Case("memory.barrier", "membar")
      .Case("setmaxregister", "setmaxnreg")
      .Cases({"shuffle", "subgroup_broadcast", "subgroup_reduce"}, "shfl")
      .Case("tma.async.load", SignallingCopy)
      .Case("tma.async.store", "cp.async.bulk")
      .Default(Name)
      .str();
}

static std::optional<TensorLoad> getTensorLoad(Operation *Op) {
  auto Vector = dyn_cast<VectorType>(Op->getResult(0).getType());
  std::string Keyword = getKeyword(Op->getAttr("shape"));
  std::optional<TensorShape> Shape =
      parseTensorShape(StringRef(Keyword).split('_').second);
  if (!Vector || !Shape)
    return std::nullopt;
  TensorLoad Load{*Shape, 1, Op->hasAttr("pack")};
  Load.Repeats = Vector.getNumElements() / Load.getRegistersPerRepeat();
  return Load;
}

static DrainOp describeGPU(Operation *Op) {
  DrainOp Result{.Effects = isPure(Op) ? Effect::None : UnknownEffects};
  std::string Source = getMnemonic(Op) + ";";
  auto Text = llvm::expectedToOptional(ptx::readInlineAsm(Source));
  if (Text)
    if (auto Info = ptx::describe((*Text)->Functions.front().Body.front());
        Info.Known)
      Result.Effects = Info.Effects;
  StringRef Name = getName(Op);
  if (!isPure(Op) && Name.starts_with("nvvm.read.ptx.sreg."))
    Result.Effects = Effect::Sequenced;

  auto Pointers =
      llvm::make_filter_range(Op->getOperandTypes(), getAddressSpace);
  if (getDialect(Op) == "nvvm" && llvm::hasSingleElement(Pointers))
    Result.Space = getSpace(*Pointers.begin());
  Result.Narrows = Name.starts_with("nvvm.convert.f32");
  if (Name == "nvvm.tcgen05.ld")
    Result.Load = getTensorLoad(Op);
  else if (Name == "nvvm.setmaxregister")
    Result.SetsBudget = getInteger(Op, "regCount");
  else if (Name == "nvvm.pmevent")
    Result.IsFence =
        Op->hasAttr("maskedEventId") && !getInteger(Op, "maskedEventId");
  return Result;
}

static Effect getOrdinaryEffects(Operation *Op) {
  if (isOneOf(Op, {"cf.assert", "llvm.intr.trap"}))
    return Effect::Abort;
  if (isOneOf(Op, {"llvm.intr.assume", "memref.assume_alignment"}))
    return Effect::Sequenced;
  if (isOneOf(Op, {"affine.load", "affine.vector_load", "llvm.intr.masked.load",
                   "vector.gather", "vector.load", "vector.maskedload",
                   "vector.transfer_read"}))
    return Effect::Read;
  if (isOneOf(Op, {"affine.store", "affine.vector_store",
                   "llvm.intr.masked.store", "vector.maskedstore",
                   "vector.scatter", "vector.store", "vector.transfer_write"}))
    return Effect::Write;
  if (isOneOf(Op, {"llvm.atomicrmw", "llvm.cmpxchg", "memref.atomic_rmw"}) ||
      (isa<CallOpInterface>(Op) && getIntrinsicName(Op).empty()))
    return CallEffects;
  if (isOneOf(Op, {"llvm.fence"}))
    return Effect::Order;
  if (Op->getNumRegions() || !isMemoryEffectFree(Op))
    return UnknownEffects;
  // The `llvm` dialect calls its divisions speculatable, which they are not.
  bool Divides =
      isOneOf(Op, {"llvm.sdiv", "llvm.srem", "llvm.udiv", "llvm.urem"});
  return isSpeculatable(Op) && !Divides ? Effect::None : Effect::Sequenced;
}

DrainOp dialects::describeEffects(Operation *Op) {
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op))
    return describeAsm(Op, *Asm);
  if (!Op->getNumRegions() &&
      llvm::is_contained<StringRef>({"gpu", "nvgpu", "nvvm"}, getDialect(Op)))
    return describeGPU(Op);

  DrainOp Result;
  if (std::optional<Access> A = getAccess(Op)) {
    Result.Effects = A->Writes ? Effect::Write : Effect::Read;
    if (A->Ordered)
      Result.Effects |=
          Effect::Order | (A->Writes ? Effect::Release : Effect::None);
    Result.Space = getSpace(Op->getOperand(A->Base).getType());
    return Result;
  }
  Result.Effects = getOrdinaryEffects(Op);
  Result.Narrows = isOneOf(Op, {"arith.truncf", "llvm.fptrunc"});
  Result.IsCopy = isCopy(Op);
  return Result;
}
