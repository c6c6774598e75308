//===- Operations.cpp - Reading ops without their dialects ----------------===//

#include "Operations.h"
#include "LLVM/AddressSpaces.h"
#include "LLVM/Common/Signatures.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Remarks.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"
#include <mutex>

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using namespace llvm::NVPTXAS;

std::string dialects::getKeyword(Attribute Enum) {
  if (!Enum)
    return "";
  std::string Text;
  llvm::raw_string_ostream(Text) << Enum;
  StringRef Inner = StringRef(Text).rtrim('>');
  return Inner.substr(Inner.find_last_of("< ") + 1).str();
}

int64_t dialects::getInteger(Operation *Op, StringRef Name) {
  auto Attr = Op->getAttrOfType<IntegerAttr>(Name);
  return Attr ? Attr.getValue().getLimitedValue(INT64_MAX) : 0;
}

std::optional<uint64_t> dialects::getConstant(Value V) {
  APInt Bits;
  if (!V.getType().isIntOrIndex() || !matchPattern(V, m_ConstantInt(&Bits)))
    return std::nullopt;
  return Bits.tryZExtValue();
}

OperandRange dialects::getSegment(Operation *Op, unsigned Index) {
  ArrayRef<int32_t> Sizes =
      Op->getAttrOfType<DenseI32ArrayAttr>("operandSegmentSizes");
  return Op->getOperands().slice(llvm::sum_of(Sizes.take_front(Index)),
                                 Sizes[Index]);
}

StringRef dialects::getIntrinsicName(Operation *Op) {
  StringRef Name = getName(Op);
  if (Name.starts_with("nvvm.") || Name.consume_front("llvm.intr."))
    return Name;
  if (Name == "llvm.call_intrinsic")
    Name = Op->getAttrOfType<StringAttr>("intrin");
  else if (auto Callee = getOwnAttr<FlatSymbolRefAttr>(Op, "callee");
           Callee && isa<CallOpInterface>(Op))
    Name = Callee.getValue();
  else
    return "";
  return Name.consume_front("llvm.") ? Name : "";
}

bool dialects::hasUnknownSignature(Operation *Op) {
  // An op of the dialect has a verifier.
  StringRef Name = getIntrinsicName(Op);
  if (getDialect(Op) == "nvvm" || !Name.consume_front("nvvm."))
    return false;
  std::string Signature;
  for (Type T : Op->getOperandTypes())
    Signature += isa<LLVM::LLVMPointerType>(T) ? 'p'
                 : T.isF32()                   ? 'f'
                 : T.isInteger()
                     ? common::getIntegerLetter(T.getIntOrFloatBitWidth())
                     : '?';
  return common::isUnknownSignature(Name, Signature);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

std::optional<unsigned> dialects::getAddressSpace(Type T) {
  if (auto Pointer = dyn_cast<LLVM::LLVMPointerType>(T))
    return Pointer.getAddressSpace();
  auto MemRef = dyn_cast<BaseMemRefType>(T);
  if (!MemRef)
    return std::nullopt;
  Attribute Space = MemRef.getMemorySpace();
  if (!Space)
    return ADDRESS_SPACE_GENERIC;
  if (auto Number = dyn_cast<IntegerAttr>(Space))
    return Number.getValue().getLimitedValue(UINT16_MAX);
  if (!llvm::is_contained({"gpu", "nvvm"}, Space.getDialect().getNamespace()))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<unsigned>>(getKeyword(Space))
      .Cases({"generic", "private"}, ADDRESS_SPACE_GENERIC)
      .Case("global", ADDRESS_SPACE_GLOBAL)
      .Cases({"shared", "workgroup"}, ADDRESS_SPACE_SHARED)
      .Case("shared_cluster", ADDRESS_SPACE_SHARED_CLUSTER)
      .Default(std::nullopt);
}

/// A number with no name here is neither shared memory nor the stack.
MemorySpace dialects::getSpace(Type T) {
  return toMemorySpace(getAddressSpace(T).value_or(ADDRESS_SPACE_GENERIC))
      .value_or(MemorySpace::Global);
}

/// Whether a vector transfer does no more than a load or a store.
static bool isPlainTransfer(Operation *Op, unsigned MaxRank) {
  auto InBounds = Op->getAttrOfType<ArrayAttr>("in_bounds");
  unsigned Mask = 3;
  return getSegment(Op, Mask).empty() && InBounds && !InBounds.empty() &&
         InBounds.size() <= MaxRank &&
         llvm::all_of(InBounds.getAsValueRange<BoolAttr>(), llvm::identity()) &&
         Op->getAttrOfType<AffineMapAttr>("permutation_map")
             .getValue()
             .isMinorIdentity();
}

static std::optional<Access> matchAccess(Operation *Op, unsigned MaxRank) {
  bool Writes = isOneOf(Op, {"llvm.store", "memref.store", "vector.store",
                             "vector.transfer_write"});
  if (!Writes && !isOneOf(Op, {"llvm.load", "memref.load", "vector.load",
                               "vector.transfer_read"}))
    return std::nullopt;
  Access A{Writes ? Op->getOperand(0) : Value(Op->getResult(0)), Writes,
           Writes};
  if (getDialect(Op) == "llvm") {
    A.Ordered = Op->hasAttr("volatile_") || getInteger(Op, "ordering");
    return A;
  }

  auto MemRef = dyn_cast<MemRefType>(Op->getOperand(A.Base).getType());
  if (!MemRef ||
      (getName(Op).contains("transfer") && !isPlainTransfer(Op, MaxRank)))
    return std::nullopt;
  A.NumIndices = MemRef.getRank();
  if (A.Data.getType() == MemRef.getElementType())
    return A;
  auto Vector = cast<VectorType>(A.Data.getType());
  if (!Vector.getRank() || Vector.getRank() > std::min(MaxRank, A.NumIndices) ||
      !MemRef.isLastDimUnitStride() ||
      Vector.getElementType() != MemRef.getElementType())
    return std::nullopt;
  return A;
}

std::optional<Access> dialects::getAccess(Operation *Op) {
  return matchAccess(Op, 1);
}

std::optional<Access> dialects::getRowAccess(Operation *Op) {
  return matchAccess(Op, 2);
}

std::optional<int64_t> dialects::getLaneOffset(Operation *Op, const Access &A,
                                               unsigned Lane) {
  auto Vector = cast<VectorType>(A.Data.getType());
  int64_t Columns = Vector.getShape().back(), Elements = Lane % Columns;
  if (int64_t Row = Lane / Columns) {
    SmallVector<int64_t> Strides;
    int64_t Offset = 0;
    if (failed(cast<MemRefType>(Op->getOperand(A.Base).getType())
                   .getStridesAndOffset(Strides, Offset)) ||
        !llvm::isInt<32>(Strides.end()[-2]))
      return std::nullopt;
    Elements += Row * Strides.end()[-2];
  }
  return Elements * (Vector.getElementTypeBitWidth() / 8);
}

//===----------------------------------------------------------------------===//
// Inline asm
//===----------------------------------------------------------------------===//

namespace {
/// The operand groups of `nvvm.inline_ptx`.
enum InlinePTXSegment : uint8_t { ReadOnly, ReadWrite, Predicate };
} // namespace

static StringRef getConstraint(Type T) {
  if (getAddressSpace(T) == ADDRESS_SPACE_SHARED)
    return "r";
  unsigned Bits = T.isIntOrFloat() ? T.getIntOrFloatBitWidth() : 64;
  return Bits == 1 ? "b" : Bits <= 16 ? "h" : Bits == 32 ? "r" : "l";
}

/// Turns `{$w0}`, `{$r0}` and `%0` into LLVM's `$0`.
static std::string numberOperands(StringRef Code, unsigned NumResults) {
  std::string Text;
  while (!Code.empty()) {
    StringRef Rest = Code;
    bool Reads = Rest.consume_front("{$r");
    if (unsigned Index = 0; (Reads || Rest.consume_front("{$w")) &&
                            !Rest.consumeInteger(10, Index) &&
                            Rest.consume_front("}")) {
      Text += "$" + llvm::utostr(Index + (Reads ? NumResults : 0));
      Code = Rest;
      continue;
    }
    bool IsOperand =
        Code[0] == '%' && Code.size() > 1 && llvm::isDigit(Code[1]);
    Text += IsOperand ? '$' : Code[0];
    Code = Code.drop_front();
  }
  return Text;
}

std::optional<InlineAsm> dialects::getInlineAsm(Operation *Op) {
  auto GetText = [&](StringRef Name) {
    return Op->getAttrOfType<StringAttr>(Name).getValue();
  };
  if (getName(Op) == "llvm.inline_asm")
    return InlineAsm{GetText("asm_string").str(), GetText("constraints").str()};
  if (getName(Op) != "nvvm.inline_ptx")
    return std::nullopt;

  SmallVector<std::string> Constraints;
  for (Type T : Op->getResultTypes())
    Constraints.push_back(("=" + getConstraint(T)).str());
  for (Type T : Op->getOperandTypes())
    Constraints.push_back(getConstraint(T).str());
  InlineAsm Asm{numberOperands(GetText("ptxCode"), Op->getNumResults()),
                llvm::join(Constraints, ","),
                getSegment(Op, ReadWrite).empty()};
  if (!getSegment(Op, Predicate).empty()) {
    Asm.Text = "@$" + llvm::utostr(Constraints.size() - 1) + " " + Asm.Text;
    // MLIR leaves the results out when it numbers the predicate.
    Asm.Exact &= !Op->getNumResults();
  }
  return Asm;
}

void dialects::setInlineAsm(Operation *Op, StringRef Text) {
  bool IsPTX = getName(Op) == "nvvm.inline_ptx";
  if (IsPTX && !getSegment(Op, Predicate).empty())
    Text = Text.split(' ').second;
  Op->setAttr(IsPTX ? "ptxCode" : "asm_string",
              StringAttr::get(Op->getContext(), Text));
}

bool dialects::isOverwritten(OpOperand &Use) {
  return getName(Use.getOwner()) == "nvvm.inline_ptx" &&
         llvm::is_contained(getSegment(Use.getOwner(), ReadWrite), Use.get());
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

bool dialects::isFunction(Operation *Op) {
  auto Function = dyn_cast<FunctionOpInterface>(Op);
  return Function ? !Function.isExternal() : getName(Op) == "gpu.launch";
}

bool dialects::isForOtherTarget(Operation *Op) {
  while (Op && getName(Op) != "gpu.module")
    Op = Op->getParentOp();
  auto Targets = Op ? Op->getAttrOfType<ArrayAttr>("targets") : nullptr;
  return Targets && llvm::none_of(Targets, [](Attribute Target) {
           return Target.getDialect().getNamespace() == "nvvm";
         });
}

SmallVector<Operation *> dialects::getModules(Operation *Root) {
  SmallVector<Operation *> Modules;
  Root->walk([&](Operation *Op) {
    if (Op->hasTrait<OpTrait::SymbolTable>() && !isForOtherTarget(Op))
      Modules.push_back(Op);
  });
  return Modules;
}

SmallVector<Operation *> dialects::getFunctions(Operation *Module) {
  SmallVector<Operation *> Functions;
  Module->walk<WalkOrder::PreOrder>([&](Operation *Op) {
    if (Op != Module && Op->hasTrait<OpTrait::SymbolTable>())
      return WalkResult::skip();
    if (isFunction(Op))
      Functions.push_back(Op);
    return WalkResult::advance();
  });
  return Functions;
}

void dialects::forEachOp(Operation *Function,
                         function_ref<void(Operation *)> Visit) {
  Function->getRegion(0).walk<WalkOrder::PreOrder>([&](Operation *Op) {
    Visit(Op);
    return isFunction(Op) ? WalkResult::skip() : WalkResult::advance();
  });
}

StringRef dialects::getFunctionName(Operation *Function) {
  for (Operation *Op = Function; Op; Op = Op->getParentOp())
    if (auto Named = dyn_cast<FunctionOpInterface>(Op))
      return Named.getName();
  return "";
}

bool dialects::isKernel(Operation *Function) {
  return getName(Function) == "gpu.launch" || Function->hasAttr("gpu.kernel") ||
         Function->hasAttr("nvvm.kernel") ||
         getKeyword(Function->getAttr("CConv")) == "ptx_kernelcc";
}

/// The numbers in an attribute, or in one that was imported from LLVM IR.
static SmallVector<unsigned, 3> getSizes(Operation *Function, StringRef Name) {
  if (auto Array = Function->getAttrOfType<DenseI32ArrayAttr>(Name))
    return llvm::to_vector_of<unsigned, 3>(Array.asArrayRef());
  if (unsigned Number = getInteger(Function, Name))
    return {Number};
  SmallVector<unsigned, 3> Sizes;
  if (auto Imported = Function->getAttrOfType<ArrayAttr>("passthrough"))
    for (Attribute Entry : Imported) {
      auto Pair = dyn_cast<ArrayAttr>(Entry);
      if (!Pair || Pair.size() != 2 ||
          !llvm::all_of(Pair, llvm::IsaPred<StringAttr>) ||
          cast<StringAttr>(Pair[0]).getValue() != Name)
        continue;
      for (StringRef Text : llvm::split(cast<StringAttr>(Pair[1]), ','))
        if (Text.trim().getAsInteger(0, Sizes.emplace_back()))
          return {};
    }
  return Sizes;
}

static unsigned getProduct(ArrayRef<unsigned> Sizes) {
  unsigned Product = !Sizes.empty();
  for (unsigned Size : Sizes)
    Product = llvm::SaturatingMultiply(Product, Size);
  return Product;
}

/// The exact size of the CTA, if it is stated. llc drops the launch bounds of a
/// device function, so nothing holds a launch to them.
SmallVector<unsigned, 3> dialects::getBlockSize(Operation *Function) {
  if (getName(Function) == "gpu.launch") {
    SmallVector<unsigned, 3> Sizes;
    for (unsigned Segment : {4, 5, 6})
      Sizes.push_back(
          getConstant(getSegment(Function, Segment).front()).value_or(0));
    return getProduct(Sizes) ? Sizes : SmallVector<unsigned, 3>();
  }
  for (StringRef Name :
       {"nvvm.reqntid", "known_block_size", "gpu.known_block_size"})
    if (SmallVector<unsigned, 3> Sizes = getSizes(Function, Name);
        getProduct(Sizes) && (isKernel(Function) || Name != "nvvm.reqntid"))
      return Sizes;
  return {};
}

bool dialects::isClusterOfOne(Operation *Function) {
  return llvm::any_of(ArrayRef<StringRef>{"nvvm.cluster_dim",
                                          "nvvm.cluster_max_blocks",
                                          "nvvm.maxclusterrank"},
                      [&](StringRef Name) {
                        return getProduct(getSizes(Function, Name)) == 1;
                      });
}

LaunchBounds dialects::getLaunchBounds(Operation *Function) {
  auto Get = [&](StringRef Name) {
    return getProduct(getSizes(Function, Name));
  };
  unsigned Exact = getProduct(getBlockSize(Function));
  return {Get("nvvm.maxnreg"), Exact ? Exact : Get("nvvm.maxntid"),
          Get("nvvm.minctasm")};
}

ThreadShape dialects::getThreadShape(Operation *Function) {
  unsigned Threads = getLaunchBounds(Function).MaxThreads;
  if (SmallVector<unsigned, 3> Sizes = getBlockSize(Function); !Sizes.empty())
    return {Sizes[0], Sizes[0] == Threads};
  return Threads && isKernel(Function) ? ThreadShape{Threads} : ThreadShape();
}

void dialects::emitFinding(Operation *Site, const Finding &Report,
                           ArrayRef<Figure> Figures) {
  auto Emit = Report.Outcome == Finding::Kind::Rewritten ? remark::passed
              : Report.Outcome == Finding::Kind::Note    ? remark::analysis
                                                         : remark::missed;
  // The remark engine takes no lock of its own.
  static std::mutex Lock;
  std::scoped_lock Guard(Lock);
  std::string Text = Report.str();
  auto Remark = Emit(Site->getLoc(), remark::RemarkOpts::name(Report.Code)
                                         .category("tilefit")
                                         .function(getFunctionName(Site)));
  Remark << StringRef(Text);
  // opt-viewer joins the values of all arguments, and shows none of their
  // names.
  for (const Figure &F : Figures)
    Remark << remark::metric("String",
                             (&F == Figures.begin() ? " (" : "") + F.Lead.str())
           << remark::metric(F.Name, F.Value);
  if (!Figures.empty())
    Remark << remark::metric("String", ")");
}
