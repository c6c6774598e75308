//===- CallLowering.cpp - Calls, intrinsics and asm as nodes --------------===//

#include "LLVM/Common/Intrinsics.h"
#include "Localize/ValueBuilder.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace mlir;
using namespace tilefit;
using namespace tilefit::dialects;
using common::Nodes;

bool ValueBuilder::isPlainCall(Operation *Op) {
  return isa<CallOpInterface>(Op) && getIntrinsicName(Op).empty();
}

bool ValueBuilder::isFamiliar(Operation *Op) {
  return llvm::is_contained<StringRef>({"arith", "cf", "gpu", "index", "llvm",
                                        "math", "memref", "nvgpu", "nvvm",
                                        "vector"},
                                       getDialect(Op)) &&
         !Op->getNumRegions();
}

/// Several results lie side by side, as Addresses.cpp stores them.
Nodes ValueBuilder::lowerCall(Operation *Op) {
  Nodes Result;
  uint32_t Offset = 0;
  for (Type T : Op->getResultTypes()) {
    for (ValueId Part : addForEachScalar(T, {.Op = ValueOp::CallResult,
                                             .Imm = CallNumbers.at(Op),
                                             .Origin = Op})) {
      Graph[Part].Offset += Offset;
      Result.push_back(Part);
    }
    Offset += Types.getSize(T);
  }
  return Result;
}

/// The special register that \p Op reads, as NVVM names it, or nothing.
static std::string getSpecialRegister(Operation *Op) {
  if (StringRef Name = getIntrinsicName(Op);
      Name.consume_front("nvvm.read.ptx.sreg."))
    return Name.str();
  StringRef Base = llvm::StringSwitch<StringRef>(getName(Op))
                       .Case("gpu.thread_id", "tid.")
                       .Case("gpu.lane_id", "laneid")
                       .Case("gpu.block_id", "ctaid.")
                       .Case("gpu.block_dim", "ntid.")
                       .Case("gpu.grid_dim", "nctaid.")
                       .Case("gpu.cluster_id", "clusterid.")
                       .Case("gpu.cluster_block_id", "cluster.ctaid.")
                       .Default("");
  return Base.empty() ? "" : Base.str() + getKeyword(Op->getAttr("dimension"));
}

/// Special registers, mapa and shuffles.
Nodes ValueBuilder::lowerGPU(Operation *Op) {
  Type T = Op->getResult(0).getType();
  if (std::string Register = getSpecialRegister(Op); !Register.empty()) {
    ValueNode Model = common::describeSpecialRegister(Register);
    Model.Origin = Op;
    return addForEachScalar(T, Model);
  }
  StringRef Name = getIntrinsicName(Op);
  if (Name.starts_with("nvvm.mapa"))
    return addForEachScalar(T,
                            {.Op = ValueOp::MapToPeer,
                             .Operands = llvm::to_vector<2>(lookupOperands(Op)),
                             .Origin = Op});

  bool IsNVVM = Name.starts_with("nvvm.shfl.sync") && !hasUnknownSignature(Op);
  if (!IsNVVM && !isOneOf(Op, {"gpu.shuffle", "gpu.subgroup_broadcast"}))
    return {};
  Nodes Data = lookup(Op->getOperand(IsNVVM));
  // A flag may follow the value.
  Nodes Result = addOpaque(Op, OpaqueSource::Instruction, {});
  if (Data.size() != 1 || Graph[Data[0]].Bits != Graph[Result[0]].Bits)
    return {};
  bool ByIndex = Name.contains("idx") || getName(Op).ends_with("broadcast") ||
                 getKeyword(Op->getAttr(IsNVVM ? "kind" : "mode")) == "idx";
  std::optional<uint64_t> Lane;
  if (IsNVVM && ByIndex && getConstant(Op->getOperand(0)) == UINT32_MAX &&
      getConstant(Op->getOperand(3)) == 31U)
    Lane = getConstant(Op->getOperand(2));
  Result[0] = Graph.addShuffle(Data[0], ByIndex, Lane, Op);
  return Result;
}

/// Whether \p Op, which is no intrinsic, can give a result far larger than any
/// of its operands' coefficients.
static bool permutesBits(Operation *Op) {
  if (getDialect(Op) == "vector" || Op->hasTrait<OpTrait::ConstantLike>())
    return getName(Op).ends_with("bitcast") ||
           getElementTypeOrSelf(Op->getResult(0)).isIntOrIndex();
  StringRef Name = getName(Op);
  return Name.ends_with("bitcast") || Name.contains(".fpto") ||
         Name == "math.ipowi" ||
         (Name.contains("mul") && Op->getNumResults() > 1);
}

Nodes ValueBuilder::lowerUnmodelled(Operation *Op) {
  StringRef Name = getIntrinsicName(Op);
  Nodes Inputs = lookupOperands(Op);
  if (Name.starts_with("nvvm.getctarank"))
    Inputs.push_back(Graph.add(ValueOp::ClusterRank, 32, {}, Op));
  else if (isFamiliar(Op) && !isMemoryEffectFree(Op) &&
           llvm::any_of(Op->getOperandTypes(), getAddressSpace))
    // What is read from memory does not derive from its address.
    return addOpaque(Op, OpaqueSource::Memory, {});

  // An op from elsewhere may hide a constant or the cluster rank.
  bool Permutes = !isFamiliar(Op) || hasUnknownSignature(Op) || hasBlob(Op) ||
                  permutesBits(Op) || common::permutesBits(Name);
  return addOpaque(
      Op, Permutes ? OpaqueSource::Permutation : OpaqueSource::Instruction,
      Inputs);
}

/// In PTX a variable's name is its address within its own space.
ValueId ValueBuilder::findVariable(StringRef Name) {
  Operation *Global = Symbols.lookupNearestSymbolFrom(
      Function, StringAttr::get(Function->getContext(), Name));
  if (!isOneOf(Global, {"llvm.mlir.global"}) ||
      getInteger(Global, "addr_space") != llvm::NVPTXAS::ADDRESS_SPACE_SHARED)
    return NoValue;
  return Graph.add(ValueOp::Symbol, 64, {}, Global,
                   std::max<int64_t>(getInteger(Global, "alignment"), 1),
                   MemorySpace::Shared);
}

Nodes ValueBuilder::lowerAsm(Operation *Op, const InlineAsm &Text) {
  common::AsmCall Use{.Origin = Op,
                      .Text = Text.Text,
                      .Constraints = Text.Constraints,
                      .Exact = Text.Exact,
                      .Results = getResultShapes(Op)};
  for (Value Operand : Op->getOperands())
    Use.Arguments.push_back(lookup(Operand));
  return Asm.lower(Use);
}

void ValueBuilder::describeAsm(Operation *Op, AddressFunction &Into) {
  for (Value Operand : Op->getOperands())
    getAll(Operand);
  if (Op->getNumResults())
    getAll(Op->getResult(0));
  else
    lowerOp(Op);
  Asm.describe(Op, Into);
}
