//===- OpEffects.cpp - What an op does ------------------------------------===//

#include "Drain/OpEffects.h"
#include "PTX/IR/AsmEffects.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

bool dialects::isCopy(Operation *Op) {
  return isOneOf(Op,
                 {"arith.bitcast", "llvm.bitcast", "llvm.extractelement",
                  "llvm.extractvalue", "llvm.insertelement", "llvm.insertvalue",
                  "llvm.shufflevector", "vector.bitcast", "vector.broadcast",
                  "vector.extract", "vector.extract_strided_slice",
                  "vector.from_elements", "vector.insert",
                  "vector.insert_strided_slice", "vector.shape_cast",
                  "vector.shuffle", "vector.to_elements", "vector.transpose"});
}

bool dialects::hasFastMathFlag(Operation *Op, StringRef Flag) {
  std::string Text;
  llvm::raw_string_ostream OS(Text);
  for (StringRef Name : {"fastmath", "fastmathFlags"})
    if (auto Flags = getOwnAttr<Attribute>(Op, Name))
      OS << Flags;
  return StringRef(Text).contains(Flag) || StringRef(Text).contains("<fast>");
}

Value dialects::getUnderlyingObject(Value V) {
  // What a launch captures may be defined in terms of itself.
  llvm::SmallPtrSet<Operation *, 8> Seen;
  for (Operation *Op; (Op = V.getDefiningOp()) && Seen.insert(Op).second;) {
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
  DrainOp Op = ptx::summarizeAsm(Asm.Text, Asm.Constraints).Op;
  // The planner may drop a wait, and its results with it.
  if (!Asm.Exact || (Op.Effects == Effect::TensorWait && Call->getNumResults()))
    Op.Effects = UnknownEffects;
  return Op;
}

/// PTX that does what \p Op does. Most names are mnemonics.
static std::string getMnemonic(Operation *Op) {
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
      .Case("clusterlaunchcontrol.query.cancel",
            "clusterlaunchcontrol.query_cancel")
      .Case("clusterlaunchcontrol.try.cancel",
            "clusterlaunchcontrol.try_cancel")
      .StartsWith("convert.", "cvt")
      .StartsWith("cp.async.bulk.shared.cluster", ptx::SignallingCopy)
      .StartsWith("cp.async.bulk.tensor.shared.cluster", ptx::SignallingCopy)
      .Case("cp.async.bulk.tensor.prefetch", "cp.async.bulk.prefetch")
      .Case("cp.async.bulk.tensor.reduce", "cp.reduce.async.bulk")
      .StartsWith("device_async", "cp.async")
      .StartsWith("dot.accumulate.", "dp4a")
      .Cases({"mbarrier.create", "mbarrier.get", "tcgen05.mma_smem_desc"},
             "mov")
      .Case("mbarrier.test.wait", "mbarrier.test_wait")
      .Case("memory.barrier", "membar")
      .Case("setmaxregister", "setmaxnreg")
      .Cases({"rotate", "shuffle", "subgroup_broadcast", "subgroup_reduce"},
             "shfl")
      .Case("subgroup_mma_compute", "wmma.mma")
      .Case("subgroup_mma_load_matrix", "wmma.load")
      .Case("subgroup_mma_store_matrix", "wmma.store")
      .Case("tma.async.load", ptx::SignallingCopy)
      .Case("tma.async.store", "cp.async.bulk")
      .Case("tma.fence.descriptor", "fence")
      .Case("tma.prefetch.descriptor", "prefetch")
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
  StringRef Name = getName(Op);
  DrainOp Result;
  if (std::optional<Effect> Known = ptx::lookUpEffects(getMnemonic(Op)))
    Result.Effects = *Known;
  else if (!isPure(Op))
    Result.Effects = Name.starts_with("nvvm.read.ptx.sreg.") ? Effect::Sequenced
                                                             : UnknownEffects;

  auto Pointers =
      llvm::make_filter_range(Op->getOperandTypes(), getAddressSpace);
  if (getDialect(Op) == "nvvm" && llvm::hasSingleElement(Pointers))
    Result.Space = getSpace(*Pointers.begin());
  Result.Narrows = Name.starts_with("nvvm.convert.f32");
  Result.IsUniform = Result.Effects == PartialBarrierEffects ||
                     isOneOf(Op, {"gpu.block_dim", "gpu.block_id",
                                  "gpu.cluster_block_id", "gpu.cluster_dim",
                                  "gpu.cluster_dim_blocks", "gpu.cluster_id",
                                  "gpu.dynamic_shared_memory", "gpu.grid_dim"});
  if (StringRef Register = Name; Register.consume_front("nvvm.read.ptx.sreg."))
    Result.IsUniform = ptx::isUniformRegister(Register);
  if (Name == "nvvm.tcgen05.ld")
    Result.Load = getTensorLoad(Op);
  else if (Name == "nvvm.setmaxregister")
    Result.SetsBudget = getInteger(Op, "regCount");
  else if (Name == "nvvm.pmevent")
    Result.IsFence =
        Op->hasAttr("maskedEventId") && !getInteger(Op, "maskedEventId");
  return Result;
}

static bool dividesByVariable(AffineMap Map) {
  bool Divides = false;
  for (AffineExpr Result : Map.getResults())
    Result.walk([&](AffineExpr Part) {
      auto Binary = dyn_cast<AffineBinaryOpExpr>(Part);
      Divides |= Binary && Part.getKind() != AffineExprKind::Add &&
                 Part.getKind() != AffineExprKind::Mul &&
                 !isa<AffineConstantExpr>(Binary.getRHS());
    });
  return Divides;
}

/// MLIR calls these ops speculatable, but they become divisions of integers,
/// from which LLVM concludes that the divisor is not zero.
static bool mayDivideByZero(Operation *Op) {
  if (isOneOf(Op, {"affine.apply", "affine.max", "affine.min"}))
    return dividesByVariable(
        Op->getAttrOfType<AffineMapAttr>("map").getValue());
  if (isOneOf(Op, {"affine.delinearize_index"}))
    return Op->getNumOperands() > 1;
  if (!isOneOf(Op, {"arith.floordivsi", "arith.remsi", "arith.remui",
                    "llvm.intr.vp.sdiv", "llvm.intr.vp.srem",
                    "llvm.intr.vp.udiv", "llvm.intr.vp.urem", "llvm.sdiv",
                    "llvm.srem", "llvm.udiv", "llvm.urem"}))
    return false;
  APInt Divisor;
  return !matchPattern(Op->getOperand(1), m_ConstantInt(&Divisor)) ||
         !Divisor.isStrictlyPositive();
}

static constexpr Effect AtomicEffects = CallEffects & ~Effect::Arrive;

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
  if (isOneOf(Op, {"llvm.atomicrmw", "llvm.cmpxchg", "memref.atomic_rmw"}))
    return AtomicEffects;
  // A call that may not return is a guard for the branches after it.
  if (isa<CallOpInterface>(Op) && getIntrinsicName(Op).empty())
    return CallEffects | Effect::Abort;
  if (isOneOf(Op, {"llvm.fence"}))
    return Effect::Order;
  if (isOneOf(Op, {"llvm.alloca", "memref.alloca"}))
    return Effect::Boundary;
  if (Op->getNumRegions() || !isMemoryEffectFree(Op))
    return UnknownEffects;
  return isSpeculatable(Op) && !mayDivideByZero(Op) ? Effect::None
                                                    : Effect::Sequenced;
}

/// Whether \p Op becomes an instruction for which ptx::hidesBranch holds.
static bool hidesBranch(Operation *Op) {
  if (isOneOf(Op, {"arith.divf", "arith.remf", "llvm.fdiv", "llvm.frem",
                   "llvm.intr.sqrt", "math.sqrt"}))
    return !hasFastMathFlag(Op, "afn");
  return mayDivideByZero(Op);
}

DrainOp dialects::describeEffects(Operation *Op) {
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op))
    return describeAsm(Op, *Asm);
  if (!Op->getNumRegions() &&
      llvm::is_contained<StringRef>({"gpu", "nvgpu", "nvvm"}, getDialect(Op)))
    return describeGPU(Op);

  DrainOp Result;
  if (std::optional<Access> A = getRowAccess(Op)) {
    Result.Effects = A->Writes ? Effect::Write : Effect::Read;
    if (A->Ordered)
      Result.Effects |=
          Effect::Order | (A->Writes ? Effect::Release : Effect::None);
    Result.Space = getSpace(Op->getOperand(A->Base).getType());
    Result.Polls = A->Ordered && !A->Writes;
    return Result;
  }
  Result.Effects = getOrdinaryEffects(Op);
  Result.Narrows = isOneOf(Op, {"arith.truncf", "llvm.fptrunc"});
  Result.IsCopy = isCopy(Op);
  Result.Predicated = hidesBranch(Op);
  // Another dialect may have its own ops for a thread's index.
  Result.IsUniform =
      (Result.Effects == Effect::None || Result.Effects == Effect::Sequenced) &&
      llvm::is_contained<StringRef>(
          {"affine", "arith", "index", "llvm", "math", "memref", "vector"},
          getDialect(Op)) &&
      !isa<CallOpInterface>(Op) && getIntrinsicName(Op).empty();
  Result.Polls = Result.Effects == AtomicEffects;
  return Result;
}
