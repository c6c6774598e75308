//===- Addresses.cpp - Describing MLIR to the solver ----------------------===//

#include "Localize/Addresses.h"
#include "Dialects.h"
#include "LLVM/Common/PeerSigns.h"
#include "Localize/Conditions.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;

bool dialects::mayBeClusterCopy(Operation *Op) {
  std::optional<InlineAsm> Asm = getInlineAsm(Op);
  return Asm ? common::mayHaveClusterCopy(Asm->Text)
             : matchClusterCopy(Op).has_value();
}

static std::string getLinkage(Operation *Function) {
  Attribute Linkage = Function->getAttr("linkage");
  return getKeyword(Linkage ? Linkage : Function->getAttr("llvm.linkage"));
}

/// Whether a direct call is sure to run this body with the arguments it shows.
static bool isFollowed(Operation *Function) {
  return !llvm::is_contained<StringRef>(
      {"weak", "linkonce", "common", "extern_weak"}, getLinkage(Function));
}

/// Whether an attribute of \p Op, or one imported from LLVM, names a cluster.
static bool hasClusterAttribute(Operation *Op) {
  bool Found = llvm::any_of(Op->getAttrs(), [](NamedAttribute Attr) {
    return Attr.getName().strref().contains("cluster");
  });
  if (Attribute Imported = Op->getAttr("passthrough"))
    Imported.walk(
        [&](StringAttr Word) { Found |= Word.strref().contains("cluster"); });
  return Found;
}

/// The sign that \p Op gives, which is no copy, call or inline asm.
static PeerSign getPeerSign(Operation *Op) {
  StringRef Name = getIntrinsicName(Op);
  PeerSign Sign = common::getPeerSign(Name.empty() ? getName(Op) : Name);
  if (!Op->getNumRegions() && isMemoryEffectFree(Op))
    return Sign;
  if (!ValueBuilder::isFamiliar(Op) && Sign == PeerSign::None &&
      !llvm::is_contained<StringRef>({"affine", "func", "scf"}, getDialect(Op)))
    return PeerSign::UnseenCode;
  auto IsIn = [&](unsigned Space) {
    return llvm::any_of(Op->getOperandTypes(),
                        [&](Type T) { return getAddressSpace(T) == Space; });
  };
  if (IsIn(llvm::NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER) ||
      getKeyword(Op->getAttr("scope")) == "cluster" ||
      getKeyword(Op->getAttr("group")) == "cta_2" ||
      getOwnAttr<StringAttr>(Op, "syncscope") ==
          StringAttr::get(Op->getContext(), "cluster") ||
      (Name == "nvvm.tcgen05.commit" && Op->getNumOperands() > 1))
    return PeerSign::Cluster;
  std::optional<Access> A = getAccess(Op);
  if ((A && A->Ordered) || Op->getAttrOfType<BoolAttr>("isVolatile") ==
                               BoolAttr::get(Op->getContext(), true))
    Sign = PeerSign::GlobalSync;
  bool StaysInCTA = Sign == PeerSign::GlobalSync && Name.empty() &&
                    IsIn(llvm::NVPTXAS::ADDRESS_SPACE_SHARED) &&
                    !IsIn(llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL) &&
                    !IsIn(llvm::NVPTXAS::ADDRESS_SPACE_GENERIC);
  return StaysInCTA ? PeerSign::None : Sign;
}

static void describeHeader(Operation *Function, AddressFunction &Into) {
  std::string Linkage = getLinkage(Function);
  bool IsLaunch = !isa<FunctionOpInterface>(Function);
  // LLVM goes by the linkage alone.
  bool Private = getDialect(Function) != "llvm" && !IsLaunch &&
                 SymbolTable::getSymbolVisibility(Function) ==
                     SymbolTable::Visibility::Private;
  Into.Name = getFunctionName(Function);
  Into.IsKernel = isKernel(Function);
  Into.ClusterOfOne = Into.IsKernel && isClusterOfOne(Function);
  constexpr unsigned LaunchClusterSizeX = 7;
  if (IsLaunch ? !getSegment(Function, LaunchClusterSizeX).empty()
               : hasClusterAttribute(Function))
    Into.Sign = PeerSign::Cluster;
  if (!Into.IsKernel)
    Into.Graph.noteBranch();
  Into.Visible = !Private && Linkage != "internal" && Linkage != "private";
  Into.AddressTaken = !isFollowed(Function);
  Into.Discardable = Linkage == "linkonce_odr" && !Into.IsKernel;
  // Two functions may share neither an attribution nor their debug information.
  auto Scope = Function->getLoc()->findInstanceOf<FusedLoc>();
  Into.Cloneable = !IsLaunch && !(Scope && Scope.getMetadata()) &&
                   cast<FunctionOpInterface>(Function).getNumArguments() ==
                       Function->getRegion(0).getNumArguments();
}

namespace {

class BodyDescriber {
public:
  BodyDescriber(Operation *Function, AddressFunction &Into, Layout &Types,
                SymbolTableCollection &Symbols,
                const DenseMap<Operation *, unsigned> &Indices)
      : Function(Function), Into(Into), Types(Types), Symbols(Symbols),
        Indices(Indices), Builder(Function, Into.Graph, Types, Symbols) {}

  void run();

private:
  void leak(Value V, ValueId To = NoValue);
  void describe(Operation *Op);
  void describeStore(ValueId Address, Value Data);
  void describeCall(CallOpInterface Call);
  bool describeTransfer(Operation *Op);
  void describeOther(Operation *Op);

  Operation *Function;
  AddressFunction &Into;
  Layout &Types;
  SymbolTableCollection &Symbols;
  const DenseMap<Operation *, unsigned> &Indices;
  ValueBuilder Builder;
};

} // namespace

void BodyDescriber::leak(Value V, ValueId To) {
  for (ValueId Part : Builder.getAll(V))
    Into.Steps.push_back(Step::leak(Part, To));
}

void BodyDescriber::describeStore(ValueId Address, Value Data) {
  common::describeStore(Into, Address, Types.getScalars(Data.getType()),
                        Builder.getAll(Data));
}

void BodyDescriber::describeCall(CallOpInterface Call) {
  CallSite Site;
  Site.Origin = Call.getOperation();
  FunctionOpInterface Callee;
  Operation *Target = Call.resolveCallableInTable(&Symbols);
  Site.MaySynchronize = !Target || Indices.contains(Target) ||
                        !isReportingFunction(getFunctionName(Target));
  if (Indices.contains(Target) && isFollowed(Target)) {
    Callee = cast<FunctionOpInterface>(Target);
    if (llvm::equal(Callee.getArgumentTypes(),
                    Call.getArgOperands().getTypes()))
      Site.Callee = Indices.at(Target);
  }
  for (auto [Number, Operand] : llvm::enumerate(Call.getArgOperands())) {
    unsigned Param = Number;
    common::Shape Scalars = Types.getScalars(Operand.getType());
    TypeAttr ByValue;
    if (Site.Callee != CallSite::Unknown)
      ByValue = Callee.getArgAttrOfType<TypeAttr>(Param, "llvm.byval");
    if (Scalars.empty()) {
      leak(Operand);
    } else if (ByValue) {
      uint64_t Bytes = Types.getSize(ByValue.getValue());
      Site.Arguments.push_back(
          {Param, 0, Builder.getAddress(Operand),
           uint32_t(std::clamp<uint64_t>(Bytes, 1, INT32_MAX))});
    } else {
      for (auto [Part, Scalar] : llvm::zip(Builder.getAll(Operand), Scalars))
        Site.Arguments.push_back({Param, Scalar.Offset, Part, 0});
    }
  }
  Into.addCall(std::move(Site));
}

/// Returns false unless \p Op copies or fills a known number of bytes.
bool BodyDescriber::describeTransfer(Operation *Op) {
  bool Fills = getName(Op) == "llvm.intr.memset";
  if (!Fills && !isOneOf(Op, {"llvm.intr.memcpy", "llvm.intr.memmove"}))
    return false;
  uint64_t Bytes = getConstant(Op->getOperand(2)).value_or(0);
  if (!Bytes || Bytes >= INT32_MAX)
    return false;
  Into.Steps.push_back(Step::copy(
      Builder.getAddress(Op->getOperand(0)),
      Fills ? NoValue : Builder.getAddress(Op->getOperand(1)), Bytes));
  return true;
}

void BodyDescriber::describeOther(Operation *Op) {
  // A condition or a bound is only compared.
  bool Steers = isa<BranchOpInterface, RegionBranchOpInterface>(Op) ||
                getName(Op) == "scf.condition";
  if (Steers || Op->hasTrait<OpTrait::IsTerminator>()) {
    for (OpOperand &Use : Op->getOpOperands()) {
      Type T = Use.get().getType();
      if (!Builder.isForwarded(Use) &&
          !(Steers && T.isIntOrIndex() && ValueBuilder::isFamiliar(Op)) &&
          !(Steers && getDialect(Op) == "scf"))
        leak(Use.get());
    }
    return;
  }

  StringRef Intrinsic = getIntrinsicName(Op);
  if (Intrinsic == "assume" || Intrinsic.starts_with("lifetime.") ||
      Intrinsic.starts_with("dbg.") ||
      (!Op->getNumRegions() && isMemoryEffectFree(Op)))
    return;
  // An op from elsewhere may write through what another op was given.
  if (!ValueBuilder::isFamiliar(Op))
    Into.Steps.push_back(Step::merge());
  // NVIDIA's ops take pointers to use them, never to store them, and keep
  // nothing if they take none.
  bool IsTarget = Intrinsic.starts_with("nvvm.") || getDialect(Op) == "nvgpu";
  auto IsAddress = [](Type T) {
    return getAddressSpace(getUnderlyingType(T)).has_value();
  };
  if (IsTarget && llvm::none_of(Op->getOperandTypes(), IsAddress))
    return;
  // An op may write its values through its first pointer, as an atomic does.
  unsigned Index = 0;
  while (Index != Op->getNumOperands() &&
         !IsAddress(Op->getOperand(Index).getType()))
    ++Index;
  if (Index != Op->getNumOperands()) {
    ValueId To = Builder.getAddress(Op->getOperand(Index));
    for (OpOperand &Use : Op->getOpOperands())
      if (Use.getOperandNumber() != Index &&
          !isa<MemRefType>(Use.get().getType()) &&
          (!IsTarget || Use.get().getType().isIntOrIndex()))
        leak(Use.get(), To);
  }
  bool Accesses = IsTarget || isOneOf(Op, {"llvm.atomicrmw", "llvm.cmpxchg"});
  for (OpOperand &Use : Op->getOpOperands())
    if (Accesses && IsAddress(Use.get().getType()) &&
        (IsTarget || Use.getOperandNumber() == 0))
      Into.Steps.push_back(Step::expose(Builder.getAddress(Use.get())));
    else if (!IsTarget || !Types.getScalars(Use.get().getType()).empty())
      leak(Use.get());
}

void BodyDescriber::describe(Operation *Op) {
  Into.Cloneable &=
      !isOneOf(Op, {"nvgpu.mbarrier.create", "llvm.blocktag", "gpu.launch"});
  if (std::optional<ClusterCopy> Copy = matchClusterCopy(Op);
      Copy && Copy->UnknownSignature) {
    Into.Copies.push_back(
        {.Readable = false, .Origin = Op, .UnknownForm = true});
  } else if (Copy) {
    SmallVector<Value, 1> Index;
    if (Copy->BarrierIndex)
      Index.push_back(Copy->BarrierIndex);
    Into.Copies.push_back({Builder.getAddress(Copy->Destination),
                           Builder.getAddress(Copy->Barrier, Index),
                           Copy->Multicast, Copy->CTAPair, /*Readable=*/true,
                           Op});
  } else if (!getInlineAsm(Op) && !ValueBuilder::isPlainCall(Op)) {
    Into.noteSign(getPeerSign(Op));
  }
  if (std::optional<AccessSite::Kind> What = matchGenericAccess(Op))
    Into.Accesses.push_back({*What, Builder.getAddress(Op->getOperand(0)), Op});
  if (Op->getNumRegions() || Op->getNumSuccessors())
    Into.Graph.noteBranch();
  if (Builder.isModelled(Op))
    return;

  if (getInlineAsm(Op)) {
    Builder.describeAsm(Op, Into);
  } else if (ValueBuilder::isPlainCall(Op)) {
    describeCall(cast<CallOpInterface>(Op));
  } else if (std::optional<Access> A = getAccess(Op)) {
    if (A->Writes)
      return describeStore(Builder.getAddress(Op, *A), A->Data);
    for (ValueId Part : Builder.getAll(A->Data))
      if (Into.Graph[Part].Op == ValueOp::Load)
        Into.Steps.push_back(Step::load(Part));
  } else if (Op->getParentOp() == Function &&
             isOneOf(Op, {"func.return", "gpu.return", "llvm.return"})) {
    uint64_t Offset = 0;
    for (Value Result : Op->getOperands()) {
      ValueId Slot = Into.Graph.add(ValueOp::ParamAddress, 64, {}, nullptr,
                                    ValueNode::ResultSlot);
      describeStore(common::addOffset(Into.Graph, Slot, Offset), Result);
      Offset += Types.getSize(Result.getType());
    }
  } else if (!describeTransfer(Op)) {
    describeOther(Op);
  }
}

void BodyDescriber::run() {
  Conditions Paths(Function, Builder, Into.Graph);
  forEachOp(Function, [&](Operation *Op) {
    Block *Parent = Op->getBlock();
    Operation *Previous = Op->getPrevNode();
    if (Previous ? Previous->getNumRegions() != 0
                 : Parent->isEntryBlock() ||
                       Parent->getUniquePredecessor() != Parent->getPrevNode())
      Into.Steps.push_back(Step::merge());
    Into.addSites([&] { describe(Op); }, [&] { return Paths.get(Op); });
    if (Op->getNumRegions() && !isFunction(Op))
      Paths.describeEdges(Op);
  });
  Paths.describeEdges(Function);
}

/// Marks the functions that are named other than as a callee: by another op,
/// or in the text of inline asm.
static void findTakenAddresses(Operation *Module,
                               ArrayRef<Operation *> Functions,
                               AddressProgram &Program) {
  llvm::StringMap<AddressFunction *> ByName;
  for (auto [Op, Function] : llvm::zip(Functions, Program.Functions))
    if (isa<FunctionOpInterface>(Op))
      ByName[Function.Name] = &Function;
  auto Mark = [&](StringRef Name) {
    if (AddressFunction *Function = ByName.lookup(Name))
      Function->AddressTaken = true;
  };

  llvm::DenseSet<const void *> Followed;
  for (const AddressFunction &Function : Program.Functions)
    for (const CallSite &Call : Function.Calls)
      if (Call.Callee != CallSite::Unknown)
        Followed.insert(Call.Origin);
  Module->walk([&](Operation *Op) {
    if (std::optional<InlineAsm> Asm = getInlineAsm(Op)) {
      if (common::mayNameFunction(Asm->Text))
        common::forEachWord(Asm->Text, Mark);
    } else if (!Followed.contains(Op)) {
      Op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr Ref) {
        Mark(Ref.getRootReference());
        return WalkResult::skip();
      });
    }
  });
  if (auto Lines = Module->getAttrOfType<ArrayAttr>("llvm.module_asm"))
    Lines.walk([&](StringAttr Line) { common::forEachWord(Line, Mark); });
}

ModuleAddresses::ModuleAddresses(Operation *Module, StringRef Chip,
                                 StringRef Features)
    : Functions(getFunctions(Module)) {
  DenseMap<Operation *, unsigned> Indices;
  DenseMap<Attribute, unsigned> ComdatSizes;
  for (auto [Index, Function] : llvm::enumerate(Functions))
    Indices[Function] = Index;
  Module->walk([&](Operation *Op) {
    if (Attribute Comdat = Op->getAttr("comdat"))
      ++ComdatSizes[Comdat];
  });

  Layout Types(Module);
  SymbolTableCollection Symbols;
  Program.Functions.resize(Functions.size());
  for (auto [Function, Into] : llvm::zip(Functions, Program.Functions)) {
    describeHeader(Function, Into);
    Into.Discardable &= ComdatSizes.lookup(Function->getAttr("comdat")) <= 1;
    Target Least = getTarget(Function, Chip, Features);
    Into.SM = Least.SM;
    Into.PTXVersion = Least.PTXVersion;
    BodyDescriber(Function, Into, Types, Symbols, Indices).run();
    // Those in inline asm are left to the LLVM pass, and need no clone.
    llvm::erase_if(Into.Accesses, [](const AccessSite &Access) {
      return !matchGenericAccess(getOp(Access.Origin));
    });
  }
  findTakenAddresses(Module, Functions, Program);
}
