//===- Check.cpp - The pass tilefit-check ---------------------------------===//

#include "PTX/Analysis/Check.h"
#include "Core/Analysis/ThreadValues.h"
#include "Core/Target/DynamicShared.h"
#include "Dialects.h"
#include "Localize/Addresses.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tilefit/MLIR/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace tilefit {
#define GEN_PASS_DEF_TILEFITCHECK
#include "tilefit/MLIR/Passes.h.inc"
} // namespace tilefit

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using Kind = CheckOp::Kind;

/// The conditions under which \p Op runs, each with the value that it needs.
static SmallVector<std::pair<Value, bool>> getGuards(Operation *Op,
                                                     Operation *Function) {
  SmallVector<std::pair<Value, bool>> Guards;
  llvm::SmallPtrSet<Block *, 8> Seen;
  for (Block *At = Op->getBlock(); At && Seen.insert(At).second;) {
    Operation *Parent = At->getParentOp();
    if (Block *Above = At->getSinglePredecessor()) {
      if (Operation *Branch = Above->getTerminator();
          isOneOf(Branch, {"cf.cond_br", "llvm.cond_br"}))
        Guards.emplace_back(Branch->getOperand(0),
                            Branch->getSuccessor(0) == At);
      At = Above;
      continue;
    }
    if (isOneOf(Parent, {"scf.if"}))
      Guards.emplace_back(Parent->getOperand(0),
                          At->getParent()->getRegionNumber() == 0);
    At = Parent == Function ? nullptr : Parent->getBlock();
  }
  return Guards;
}

namespace {

class Describer {
public:
  Describer(Operation *Module, ArrayRef<Operation *> Functions)
      : Types(Module) {
    for (auto [Index, Function] : llvm::enumerate(Functions))
      Indices[Function] = Index;
  }
  CheckFunction describe(Operation *Function);

private:
  void describeOp(Operation *Op, std::vector<CheckOp> &Ops);
  void describeShared(Operation *Op, std::string Name, Type T,
                      std::vector<CheckOp> &Ops);
  void findWarpgroups(Operation *Kernel, std::vector<CheckOp> &Ops);

  Layout Types;
  SymbolTableCollection Symbols;
  llvm::DenseMap<Operation *, unsigned> Indices;
  unsigned NumUnnamed = 0;
};

} // namespace

/// \p T is the variable's type, or a memref of it.
void Describer::describeShared(Operation *Op, std::string Name, Type T,
                               std::vector<CheckOp> &Ops) {
  uint64_t Bytes = Types.getSize(T);
  if (auto MemRef = dyn_cast<MemRefType>(getUnderlyingType(T)))
    Bytes = MemRef.hasStaticShape() && getSpace(MemRef) == MemorySpace::Shared
                ? getTotal(MemRef.getShape(),
                           Types.getSize(MemRef.getElementType()))
                : 0;
  if (Bytes)
    Ops.push_back({Kind::SharedVariable, Op,
                   Name.empty() ? "unnamed" + llvm::utostr(NumUnnamed++)
                                : std::move(Name),
                   Bytes});
}

void Describer::describeOp(Operation *Op, std::vector<CheckOp> &Ops) {
  StringRef Mnemonic = getIntrinsicName(Op);
  if (std::optional<InlineAsm> Asm = getInlineAsm(Op)) {
    llvm::append_range(Ops, ptx::describeAsmForChecks(Asm->Text, Op));
  } else if (hasUnknownSignature(Op)) {
    Ops.push_back({Kind::UnknownIntrinsic, Op, ("llvm." + Mnemonic).str()});
  } else if (matchClusterCopy(Op)) {
    Ops.push_back({Kind::ClusterCopy, Op});
  } else if (Mnemonic == "nvvm.setmaxregister") {
    Ops.push_back(
        {Kind::SetRegisters, Op, "", uint64_t(getInteger(Op, "regCount"))});
  } else if (Mnemonic.starts_with("nvvm.setmaxnreg.")) {
    if (std::optional<uint64_t> Count = getConstant(Op->getOperand(0)))
      Ops.push_back({Kind::SetRegisters, Op, "", *Count});
  } else if (Mnemonic.consume_front("nvvm.")) {
    Ops.push_back({Kind::Instruction, Op, Mnemonic.str()});
  } else if (isOneOf(Op, {"nvgpu.warpgroup.mma"})) {
    Ops.push_back({Kind::Instruction, Op, "wgmma.mma_async"});
  } else if (isOneOf(Op, {"nvgpu.mbarrier.create"})) {
    describeShared(Op, "", Op->getResult(0).getType(), Ops);
  } else if (isOneOf(Op, {"memref.get_global"})) {
    describeShared(
        Op, Op->getAttrOfType<FlatSymbolRefAttr>("name").getValue().str(),
        Op->getResult(0).getType(), Ops);
  } else if (isOneOf(Op, {"llvm.mlir.addressof"})) {
    auto Name = Op->getAttrOfType<FlatSymbolRefAttr>("global_name");
    Operation *Named = Symbols.lookupNearestSymbolFrom(Op, Name);
    if (isOneOf(Named, {"llvm.func"}) && !isKernel(Named))
      Ops.push_back({Kind::FunctionAddress, Op, Name.getValue().str()});
    else if (isOneOf(Named, {"llvm.mlir.global"}) &&
             getSpace(Op->getResult(0).getType()) == MemorySpace::Shared)
      describeShared(Op, Name.getValue().str(),
                     Named->getAttrOfType<TypeAttr>("global_type").getValue(),
                     Ops);
  } else if (ValueBuilder::isPlainCall(Op)) {
    auto Call = cast<CallOpInterface>(Op);
    auto Name = dyn_cast<SymbolRefAttr>(Call.getCallableForCallee());
    if (!Name)
      Ops.push_back({Kind::IndirectCall, Op});
    else if (auto It = Indices.find(Call.resolveCallableInTable(&Symbols));
             It != Indices.end())
      Ops.push_back({Kind::Call, Op, "", It->second});
    // libdevice is linked in before ptxas runs.
    else if (!Name.getLeafReference().getValue().starts_with("__nv"))
      Ops.push_back({Kind::ExternalCall, Op, Name.getLeafReference().str()});
  }
}

void Describer::findWarpgroups(Operation *Kernel, std::vector<CheckOp> &Ops) {
  struct Guard {
    CheckOp *Op;
    ValueId Condition;
    bool Needed;
  };
  SmallVector<Guard> Guards;
  ValueGraph Graph;
  ValueBuilder Builder(Kernel, Graph, Types, Symbols);
  for (CheckOp &Op : Ops)
    if (Op.What == Kind::SetRegisters)
      for (auto [Condition, Needed] : getGuards(getOp(Op.Origin), Kernel))
        Guards.push_back({&Op, Builder.getAll(Condition).front(), Needed});
  for (unsigned Group : llvm::seq(MaxWarpgroups)) {
    ThreadValues Values(Graph, Group);
    for (auto [Op, Condition, Needed] : Guards)
      if (Values.getCommon(Condition) == uint64_t(!Needed))
        Op->Warpgroups &= ~(1U << Group);
  }
}

CheckFunction Describer::describe(Operation *Function) {
  CheckFunction Result{.Origin = Function,
                       .Bounds = getLaunchBounds(Function),
                       .RequiresThreads = Function->hasAttr("nvvm.reqntid"),
                       .IsKernel = isKernel(Function)};
  // Attributions follow the parameters.
  auto Declared = dyn_cast<FunctionOpInterface>(Function);
  if (isKernel(Function))
    for (Value Arg :
         llvm::drop_begin(Function->getRegion(0).getArguments(),
                          Declared ? Declared.getNumArguments() : 0))
      if (isa<MemRefType>(Arg.getType()))
        describeShared(Function, "", Arg.getType(), Result.Ops);
  forEachOp(Function, [&](Operation *Op) { describeOp(Op, Result.Ops); });
  if (isKernel(Function))
    findWarpgroups(Function, Result.Ops);
  return Result;
}

/// Whether \p Op stands for dynamic shared memory: as a shared variable does
/// that has no size, or that another module would have to define.
static bool isDynamicShared(Operation *Op, Layout &Types) {
  if (auto Global = getOwnAttr<TypeAttr>(Op, "global_type"))
    return getInteger(Op, "addr_space") ==
               llvm::NVPTXAS::ADDRESS_SPACE_SHARED &&
           (!Types.getSize(Global.getValue()) ||
            (getKeyword(Op->getAttr("linkage")) == "external" &&
             !Op->hasAttr("value") && Op->getRegion(0).empty()));
  if (!isOneOf(Op, {"memref.global"}))
    return isOneOf(Op, {"gpu.dynamic_shared_memory"});
  auto MemRef = cast<MemRefType>(getOwnAttr<TypeAttr>(Op, "type").getValue());
  return getSpace(MemRef) == MemorySpace::Shared &&
         llvm::is_contained(MemRef.getShape(), 0);
}

/// \p Functions has an entry for each of getFunctions(\p Module).
static void findDynamicExtents(Operation *Module,
                               MutableArrayRef<CheckFunction> Functions) {
  Layout Types(Module);
  llvm::SmallPtrSet<const void *, 2> Arrays;
  Module->walk([&](Operation *Op) {
    if (isDynamicShared(Op, Types))
      Arrays.insert(Op);
  });
  if (Arrays.empty())
    return;
  ModuleAddresses Addresses(Module, "", "");
  for (auto [Body, Summary] :
       llvm::zip_equal(Addresses.Program.Functions, Functions))
    Summary.DynamicExtent =
        findDynamicExtent(Body, Arrays, Summary.Bounds.MaxThreads);
}

/// The dynamic shared bytes that \p Kernel gets, if it is a launch that says.
static std::optional<uint64_t> getLaunchedBytes(Operation *Kernel) {
  if (!isOneOf(Kernel, {"gpu.launch"}))
    return std::nullopt;
  constexpr unsigned DynamicSharedMemorySize = 10;
  OperandRange Size = getSegment(Kernel, DynamicSharedMemorySize);
  return Size.empty() ? std::nullopt : getConstant(Size.front());
}

namespace {

struct Check : tilefit::impl::TileFitCheckBase<Check> {
  using TileFitCheckBase::TileFitCheckBase;

  bool canScheduleOn(RegisteredOperationName Name) const override {
    return Name.hasTrait<OpTrait::SymbolTable>();
  }

  void check(Operation *Module) {
    SmallVector<Operation *> Functions = getFunctions(Module);
    if (llvm::none_of(Functions, isKernel))
      return;
    Describer Ops(Module, Functions);
    std::vector<CheckFunction> Described;
    for (Operation *Function : Functions)
      Described.push_back(Ops.describe(Function));
    std::optional<uint64_t> Stated;
    if (DynamicShared >= 0)
      Stated = DynamicShared.getValue();
    else
      findDynamicExtents(Module, Described);

    for (auto [Index, Kernel] : llvm::enumerate(Functions)) {
      if (!isKernel(Kernel))
        continue;
      SmallVector<StringRef, 1> Chips = getTarget(Kernel, Chip, "").Chips;
      if (Chips.empty())
        Chips.emplace_back();
      for (StringRef Name : Chips)
        for (const CheckFinding &Found : checkKernel(
                 Described, Index,
                 {.Arch = Architecture::parse(Name).value_or(Architecture()),
                  .Threads = Threads,
                  .DynamicShared = Stated ? Stated : getLaunchedBytes(Kernel)}))
          emitFinding(getOp(Found.Origin), Found.Report);
    }
  }

  void runOnOperation() override {
    for (Operation *Module : getModules(getOperation()))
      check(Module);
    markAllAnalysesPreserved();
  }
};

} // namespace
