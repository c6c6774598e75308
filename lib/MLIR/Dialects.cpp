//===- Dialects.cpp - What needs the dialects' own classes ----------------===//

#include "Dialects.h"
#include "Core/Target/Registers.h"
#include "LLVM/Common/InlineAsm.h"
#include "LLVM/Common/Intrinsics.h"
#include "LLVM/Target.h"
#include "Layout.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

void dialects::addCreatedDialects(DialectRegistry &Registry) {
  Registry.insert<arith::ArithDialect, LLVM::LLVMDialect, NVVM::NVVMDialect,
                  vector::VectorDialect>();
}

Target dialects::getTarget(Operation *Function, StringRef Chip,
                           StringRef Features) {
  Target Least;
  auto Add = [&](StringRef Chip, StringRef Features) {
    Target T{parseSM(Chip), parsePTXVersion(Features)};
    bool IsFirst = Least.Chips.empty();
    Least.SM = IsFirst ? T.SM : std::min(Least.SM, T.SM);
    Least.PTXVersion =
        IsFirst ? T.PTXVersion : std::min(Least.PTXVersion, T.PTXVersion);
    if (!llvm::is_contained(Least.Chips, Chip))
      Least.Chips.push_back(Chip);
  };
  auto AddAttribute = [&](Attribute Attr) {
    if (auto T = dyn_cast<NVVM::NVVMTargetAttr>(Attr))
      Add(T.getChip(), T.getFeatures());
  };

  if (!Chip.empty())
    Add(Chip, Features);
  if (auto F = dyn_cast<LLVM::LLVMFuncOp>(Function); F && F.getTargetCpu())
    Add(*F.getTargetCpu(), F.getTargetFeatures()
                               ? F.getTargetFeatures()->getFeaturesString()
                               : "");
  for (Operation *Op = Function; (Op = Op->getParentOp());) {
    if (auto Targets = Op->getAttrOfType<ArrayAttr>("targets"))
      llvm::for_each(Targets, AddAttribute);
    for (NamedAttribute Attr : Op->getDiscardableAttrs())
      AddAttribute(Attr.getValue());
  }
  return Least;
}

std::optional<NVVMTarget> dialects::getNVVMTarget(Attribute Attr) {
  auto T = dyn_cast<NVVM::NVVMTargetAttr>(Attr);
  if (!T)
    return std::nullopt;
  NVVMTarget Result{T.getChip(),
                    T.getFeatures(),
                    unsigned(T.getO()),
                    {"-O" + llvm::itostr(T.getO())}};
  if (std::optional<NamedAttribute> Flags =
          T.hasCmdOptions() ? T.getCmdOptions() : std::nullopt)
    if (auto Words = dyn_cast<ArrayAttr>(Flags->getValue()))
      for (Attribute Word : Words)
        if (auto Text = dyn_cast<StringAttr>(Word))
          Result.PtxasFlags.push_back(Text.str());
  return Result;
}

Type dialects::getUnderlyingType(Type T) {
  auto Group = dyn_cast<nvgpu::MBarrierGroupType>(T);
  return Group ? nvgpu::getMBarrierMemrefType(T.getContext(), Group) : T;
}

void dialects::makePrivate(Operation *Function) {
  SymbolTable::setSymbolVisibility(Function, SymbolTable::Visibility::Private);
  auto Internal =
      LLVM::LinkageAttr::get(Function->getContext(), LLVM::Linkage::Internal);
  if (auto F = dyn_cast<LLVM::LLVMFuncOp>(Function)) {
    F.setLinkageAttr(Internal);
    F.setVisibility_(LLVM::Visibility::Default);
    F.removeComdatAttr();
  } else if (getName(Function) == "func.func") {
    Function->setAttr("llvm.linkage", Internal);
  }
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

using BulkCopyOp = NVVM::CpAsyncBulkGlobalToSharedClusterOp;
using TensorCopyOp = NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp;
using common::CopySignature;

/// For a call of one of LLVM's intrinsics for a copy in its cluster form.
static std::optional<CopySignature> matchCopyCall(Operation *Op) {
  if (!isa<LLVM::CallIntrinsicOp, LLVM::CallOp>(Op))
    return std::nullopt;
  return CopySignature::get(
      llvm::Intrinsic::lookupIntrinsicID("llvm." + getIntrinsicName(Op).str()),
      Op->getNumOperands());
}

static bool isShared(Value Pointer) {
  return getAddressSpace(Pointer.getType()) ==
         llvm::NVPTXAS::ADDRESS_SPACE_SHARED;
}

std::optional<ClusterCopy> dialects::matchClusterCopy(Operation *Op) {
  if (auto Load = dyn_cast<nvgpu::TmaAsyncLoadOp>(Op))
    return ClusterCopy{Load.getDst(), Load.getBarriers(), Load.getMbarId(),
                       bool(Load.getMulticastMask())};
  if (auto Copy = dyn_cast<BulkCopyOp>(Op); Copy && !isShared(Copy.getDstMem()))
    return ClusterCopy{Copy.getDstMem(), Copy.getMbar(), Value(),
                       bool(Copy.getMulticastMask())};
  if (auto Copy = dyn_cast<TensorCopyOp>(Op); Copy && !Copy.getIsCTAOnly())
    return ClusterCopy{Copy.getDstMem(), Copy.getMbar(), Value(),
                       bool(Copy.getMulticastMask()),
                       Copy.getGroup() == NVVM::CTAGroupKind::CTA_2};
  std::optional<CopySignature> Call = matchCopyCall(Op);
  if (!Call)
    return std::nullopt;
  // The second group of operands is that of the bundles.
  if (hasUnknownSignature(Op) || Op->getNumResults() ||
      !getSegment(Op, 1).empty())
    return ClusterCopy{.UnknownSignature = true};
  auto GetFlag = [&](CopySignature::Argument Which) {
    return getConstant(Op->getOperand(Call->getIndex(Which)));
  };
  return ClusterCopy{Op->getOperand(0), Op->getOperand(1), Value(),
                     GetFlag(CopySignature::UsesMask) != 0U,
                     Call->hasCTAGroup() &&
                         GetFlag(CopySignature::CTAGroup).value_or(2) > 1};
}

/// Casts the first operand of \p Copy to `.shared::cta`. That goes by way of a
/// generic pointer, which is what PTX has instructions for.
static void castDestination(OpBuilder &Builder, Operation *Copy) {
  Value Pointer = Copy->getOperand(0);
  if (isShared(Pointer))
    return;
  auto Cast = Pointer.getDefiningOp<LLVM::AddrSpaceCastOp>();
  if (Cast)
    Pointer = Cast.getArg();
  for (unsigned Space : {llvm::NVPTXAS::ADDRESS_SPACE_GENERIC,
                         llvm::NVPTXAS::ADDRESS_SPACE_SHARED})
    if (!isShared(Pointer) && getAddressSpace(Pointer.getType()) != Space)
      Pointer = LLVM::AddrSpaceCastOp::create(
          Builder, Copy->getLoc(),
          LLVM::LLVMPointerType::get(Copy->getContext(), Space), Pointer);
  Copy->setOperand(0, Pointer);
  if (Cast && Cast.use_empty())
    Cast.erase();
}

/// MLIR's CTA form takes no predicate, and MLIR lowers a predicated copy to
/// inline asm. This does that lowering now, and edits the text.
static LogicalResult rewritePredicated(PatternRewriter &Rewriter,
                                       TensorCopyOp Copy) {
  SmallVector<std::pair<Value, NVVM::PTXRegisterMod>> Operands;
  bool MapsRegisters = Copy.getAsmValues(Rewriter, Operands);
  NVVM::PtxBuilder Builder(Copy, Rewriter, MapsRegisters);
  for (auto [Operand, Modifier] : Operands)
    if (failed(Builder.insertValue(Operand, Modifier)))
      return failure();
  LLVM::InlineAsmOp Asm = Builder.build();
  Copy.erase();
  Asm.setAsmString(common::withCTAForms(Asm.getAsmString(), {true}));
  return success();
}

static LogicalResult rewriteCopy(Operation *Op) {
  PatternRewriter Rewriter(Op->getContext());
  Rewriter.setInsertionPoint(Op);
  // For a plain bulk copy, the destination's type is all there is to the form.
  castDestination(Rewriter, Op);
  if (auto Copy = dyn_cast<TensorCopyOp>(Op)) {
    if (Copy.getPredicate())
      return rewritePredicated(Rewriter, Copy);
    Copy.setIsCTAOnly(true);
    Copy.removeGroupAttr();
  } else if (std::optional<CopySignature> Call = matchCopyCall(Op)) {
    SmallVector<Value> Arguments;
    for (unsigned Index : Call->getCTAArguments())
      Arguments.push_back(Op->getOperand(Index));
    LLVM::CallIntrinsicOp::create(
        Rewriter, Op->getLoc(),
        Rewriter.getStringAttr(llvm::Intrinsic::getName(Call->getCTAForm())),
        Arguments);
    Op->erase();
  }
  return success();
}

/// `nvgpu` has no CTA form, so its loads go through MLIR's own lowering first.
/// Casts tie them to the `nvgpu` ops that stay.
static LogicalResult lowerLoads(ArrayRef<Operation *> Loads,
                                SmallVectorImpl<Operation *> &Copies) {
  MLIRContext *Context = Loads.front()->getContext();
  LLVMTypeConverter Types(Context);
  nvgpu::populateCommonGPUTypeAndAttributeConversions(Types);
  Types.addConversion([&](nvgpu::MBarrierGroupType Group) {
    return Types.convertType(getUnderlyingType(Group));
  });
  Types.addConversion([&](nvgpu::TensorMapDescriptorType) -> Type {
    return LLVM::LLVMPointerType::get(Context);
  });
  RewritePatternSet Patterns(Context);
  populateNVGPUToNVVMConversionPatterns(Types, Patterns);
  ConversionTarget Legal(*Context);
  Legal.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  Legal.addLegalOp<UnrealizedConversionCastOp>();
  Legal.addIllegalOp<nvgpu::TmaAsyncLoadOp>();

  struct Collector : RewriterBase::Listener {
    void notifyOperationInserted(Operation *Op,
                                 OpBuilder::InsertPoint) override {
      if (isa<TensorCopyOp>(Op))
        Made.insert(Op);
    }
    SetVector<Operation *> Made;
  } Listener;
  ConversionConfig Config;
  Config.listener = &Listener;
  if (failed(applyPartialConversion(Loads, Legal, std::move(Patterns), Config)))
    return failure();
  llvm::append_range(Copies, Listener.Made);
  return success();
}

LogicalResult dialects::rewriteToCTAForm(ArrayRef<Operation *> Copies) {
  SmallVector<Operation *> Loads, Rest;
  for (Operation *Op : Copies)
    (isa<nvgpu::TmaAsyncLoadOp>(Op) ? Loads : Rest).push_back(Op);
  if (!Loads.empty() && failed(lowerLoads(Loads, Rest)))
    return failure();
  return success(llvm::all_of(
      Rest, [](Operation *Op) { return succeeded(rewriteCopy(Op)); }));
}

//===----------------------------------------------------------------------===//
// Generic accesses
//===----------------------------------------------------------------------===//

std::optional<AccessSite::Kind> dialects::matchGenericAccess(Operation *Op) {
  using enum AccessSite::Kind;
  using Result = std::optional<AccessSite::Kind>;
  if (!Op->getNumOperands() || Op->getOperand(0).getType() !=
                                   LLVM::LLVMPointerType::get(Op->getContext()))
    return std::nullopt;
  // The ops for ldmatrix and stmatrix take only shared pointers, but their
  // intrinsics are overloaded. An attribute such as `nonnull` would not hold.
  if (auto Call = dyn_cast<LLVM::CallIntrinsicOp>(Op);
      Call && !Call.getArgs().empty() && !Call.getArgAttrs()) {
    StringRef Name = Call.getIntrin();
    if (Name.starts_with("llvm.nvvm.wmma."))
      return Name.contains(".load.")    ? Result(LoadFragment)
             : Name.contains(".store.") ? Result(StoreFragment)
                                        : std::nullopt;
    return llvm::StringSwitch<Result>(Name)
        .StartsWith("llvm.nvvm.ldmatrix.", LoadMatrix)
        .StartsWith("llvm.nvvm.stmatrix.", StoreMatrix)
        .Default(std::nullopt);
  }
  return llvm::StringSwitch<Result>(getName(Op))
      .StartsWith("nvvm.mbarrier.", MBarrier)
      .Case("nvvm.cp.async.mbarrier.arrive", AsyncArrive)
      .Case("nvvm.tcgen05.alloc", TensorAlloc)
      .Case("nvvm.tcgen05.commit", TensorCommit)
      .Case("nvvm.wmma.load", LoadFragment)
      .Case("nvvm.wmma.store", StoreFragment)
      .Default(std::nullopt);
}

void dialects::rewriteToSharedForm(Operation *Access) {
  OpBuilder Builder(Access);
  castDestination(Builder, Access);
}

//===----------------------------------------------------------------------===//
// Drains
//===----------------------------------------------------------------------===//

bool DrainBuilder::hasPlaceholder(Type T) {
  auto Vector = dyn_cast<VectorType>(T);
  return LLVM::isCompatibleType(T) ||
         (Vector ? Vector.getElementType() : T).isSignlessIntOrIndexOrFloat();
}

Value DrainBuilder::createPlaceholder(Type T) {
  if (LLVM::isCompatibleType(T))
    return LLVM::PoisonOp::create(*this, T);
  return arith::ConstantOp::create(*this, getZeroAttr(T));
}

Value DrainBuilder::createShuffle(Value A, Value B, ArrayRef<int32_t> Mask) {
  if (LLVM::isCompatibleType(A.getType()))
    return LLVM::ShuffleVectorOp::create(*this, A, B, Mask);
  return vector::ShuffleOp::create(*this, A, B,
                                   llvm::to_vector_of<int64_t>(Mask));
}

Value DrainBuilder::createExtract(Value Vector, unsigned Lane) {
  if (!LLVM::isCompatibleType(Vector.getType()))
    return vector::ExtractOp::create(*this, Vector, int64_t(Lane));
  return LLVM::ExtractElementOp::create(
      *this, Vector, LLVM::ConstantOp::create(*this, getI32IntegerAttr(Lane)));
}

static SmallVector<int64_t> getRowPosition(Value Vector, unsigned Row) {
  ArrayRef<int64_t> Shape = cast<VectorType>(Vector.getType()).getShape();
  return delinearize(int64_t(Row), computeStrides(Shape.drop_back()));
}

Value DrainBuilder::createExtractRow(Value Vector, unsigned Row) {
  return vector::ExtractOp::create(*this, Vector, getRowPosition(Vector, Row));
}

Value DrainBuilder::createInsertRow(Value Vector, Value Lanes, unsigned Row) {
  return vector::InsertOp::create(*this, Lanes, Vector,
                                  getRowPosition(Vector, Row));
}

Value DrainBuilder::createFreeze(Value V) {
  return LLVM::FreezeOp::create(*this, V);
}

Value DrainBuilder::createInsert(Value Vector, Value Element, unsigned Lane) {
  if (!LLVM::isCompatibleType(Vector.getType()))
    return vector::InsertOp::create(*this, Element, Vector, int64_t(Lane));
  return LLVM::InsertElementOp::create(
      *this, Vector, Element,
      LLVM::ConstantOp::create(*this, getI32IntegerAttr(Lane)));
}

Value DrainBuilder::createOffset(Value Base, uint64_t Offset) {
  if (!Offset)
    return Base;
  if (Base.getType().isIndex())
    return arith::AddIOp::create(
        *this, Base, arith::ConstantOp::create(*this, getIndexAttr(Offset)));
  return LLVM::GEPOp::create(*this, Base.getType(), getI8Type(), Base,
                             ArrayRef<LLVM::GEPArg>{int32_t(Offset)});
}

void DrainBuilder::createWait() {
  NVVM::Tcgen05WaitOp::create(*this, NVVM::Tcgen05WaitKind::LOAD);
}

void DrainBuilder::createFence() {
  NVVM::PMEventOp::create(*this, getI16IntegerAttr(0), IntegerAttr());
}

void DrainBuilder::createPin(Value V) {
  auto Vector = dyn_cast<VectorType>(V.getType());
  Type Element = getElementTypeOrSelf(V);
  if (!Element.isIntOrFloat() || (Vector && Vector.getRank() != 1))
    return;
  uint64_t Bits = getTotal(Vector ? Vector.getShape() : ArrayRef<int64_t>(),
                           Element.getIntOrFloatBitWidth());
  if (!Bits || Bits > UINT16_MAX)
    return;
  bool IsLLVM = LLVM::isCompatibleType(V.getType());
  if ((Bits != 16 && Bits % RegisterBits) ||
      (!IsLLVM && (!Vector || Element.isIndex())))
    return;

  unsigned Count = llvm::divideCeil(Bits, RegisterBits);
  auto Registers = VectorType::get(Count, getIntegerType(Bits / Count));
  if (IsLLVM)
    V = LLVM::BitcastOp::create(*this, Registers, V);
  else
    V = vector::BitCastOp::create(*this, Registers, V);
  OperationState Asm(getLoc(), LLVM::InlineAsmOp::getOperationName());
  for (unsigned Lane : llvm::seq(Count))
    Asm.addOperands(createExtract(V, Lane));
  SmallVector<StringRef> Constraints(Count, Bits == 16 ? "h" : "r");
  Asm.addAttribute("asm_string", getStringAttr(""));
  Asm.addAttribute("constraints", getStringAttr(llvm::join(Constraints, ",")));
  Asm.addAttribute("has_side_effects", getUnitAttr());
  OpBuilder::create(Asm);
}
