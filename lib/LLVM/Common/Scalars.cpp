//===- Scalars.cpp - A node for each scalar in a value --------------------===//

#include "Scalars.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/DerivedTypes.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::common;

static constexpr unsigned MaxScalars = 64;

static ValueType getKind(Type *Ty) {
  if (!Ty->isPointerTy())
    return ValueType::Bits;
  return Ty->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED
             ? ValueType::SharedPointer
             : ValueType::Pointer;
}

std::vector<Scalar> common::findScalars(Type *Ty, const DataLayout &DL) {
  if (!Ty->isSized() || Ty->isScalableTy())
    return {};
  std::vector<Scalar> Found;
  SmallVector<std::pair<Type *, uint32_t>> Worklist{{Ty, 0}};
  for (unsigned Visits = 0; !Worklist.empty(); ++Visits) {
    auto [Part, Offset] = Worklist.pop_back_val();
    if (Visits > 4 * MaxScalars)
      return {};
    if (auto *Struct = dyn_cast<StructType>(Part)) {
      const StructLayout *Fields = DL.getStructLayout(Struct);
      for (unsigned I : reverse(seq(Struct->getNumElements())))
        Worklist.emplace_back(Struct->getElementType(I),
                              Offset + uint32_t(Fields->getElementOffset(I)));
    } else if (Part->isArrayTy() || Part->isVectorTy()) {
      Type *Element = Part->getContainedType(0);
      uint64_t Count = Part->isArrayTy()
                           ? Part->getArrayNumElements()
                           : cast<FixedVectorType>(Part)->getNumElements();
      uint64_t Stride = DL.getTypeAllocSize(Element);
      if (Count > MaxScalars ||
          (Part->isVectorTy() && DL.getTypeSizeInBits(Element) != 8 * Stride))
        return {};
      for (uint64_t I : reverse(seq(Count)))
        Worklist.emplace_back(Element, Offset + I * Stride);
    } else if (uint64_t Bits = DL.getTypeSizeInBits(Part);
               (Part->isIntOrPtrTy() || Part->isFloatingPointTy()) &&
               Bits <= 64 && Found.size() != MaxScalars) {
      Found.push_back({unsigned(Bits), Offset, getKind(Part)});
    } else {
      return {};
    }
  }
  return Found;
}

Nodes common::addForEachScalar(ValueGraph &Graph, Shape Scalars,
                               const ValueNode &Model) {
  if (Scalars.empty()) {
    if (Model.Op != ValueOp::Opaque && Model.Op != ValueOp::Phi)
      return {Graph.addOpaque(64, OpaqueSource::Memory, Model.Origin,
                              Model.Operands)};
    ValueNode Blob = Model;
    Blob.Bits = 64;
    return {Graph.add(std::move(Blob))};
  }
  Nodes Result;
  for (auto [Bits, Offset, Kind] : Scalars) {
    ValueNode N = Model;
    N.Bits = Bits;
    N.Type = Kind;
    if (N.Op == ValueOp::Load)
      N.Operands[0] = addOffset(Graph, N.Operands[0], Offset, N.Origin);
    else if (N.Op == ValueOp::Argument || N.Op == ValueOp::CallResult)
      N.Offset = Offset;
    Result.push_back(Graph.add(std::move(N)));
  }
  return Result;
}

Nodes common::addOpaque(ValueGraph &Graph, ArrayRef<Shape> Results,
                        OpaqueSource Source, const void *Origin,
                        ArrayRef<ValueId> Inputs) {
  ValueNode Model{.Source = Source, .Origin = Origin};
  // One node in between keeps many inputs and many outputs linear.
  if (Inputs.size() > 1 && (Results.size() != 1 || Results[0].size() > 1))
    Model.Operands = {Graph.addOpaque(64, Source, Origin, Inputs)};
  else
    Model.Operands.assign(Inputs);
  Nodes All;
  for (Shape Scalars : Results)
    append_range(All, addForEachScalar(Graph, Scalars, Model));
  return All;
}

ValueId common::addOffset(ValueGraph &Graph, ValueId Address, uint64_t Offset,
                          const void *Origin) {
  unsigned Bits = Graph[Address].Bits;
  return Offset ? Graph.add(ValueOp::Add, Bits,
                            {Address, Graph.addConstant(Bits, Offset)}, Origin)
                : Address;
}

ValueId common::addSpaceCast(ValueGraph &Graph, ValueId Address,
                             ValueType Source, MemorySpace From, MemorySpace To,
                             unsigned Bits, const void *Origin) {
  auto AddGeneric = [&](unsigned Width) {
    ValueId V = Graph.add(ValueOp::ToGeneric, Width, Address, Origin, 0, From);
    Graph[V].Type = Source;
    return V;
  };
  // llc casts from the CTA's window to the cluster's by way of generic.
  if (From == To && Source == ValueType::SharedPointer)
    return Graph.add(ValueOp::FromGeneric, Bits, AddGeneric(64), Origin, 0, To);
  if (From == To)
    return Graph.resize(Address, Bits, /*Signed=*/false, Origin);
  if (To == MemorySpace::Generic)
    return AddGeneric(Bits);
  if (From == MemorySpace::Generic)
    return Graph.add(ValueOp::FromGeneric, Bits, Address, Origin, 0, To);
  return Graph.addOpaque(Bits, OpaqueSource::Instruction, Origin, Address);
}

void common::describeStore(AddressFunction &Into, ValueId Address,
                           Shape Scalars, ArrayRef<ValueId> Parts) {
  for (auto [Part, Field] : zip(Parts, Scalars))
    Into.Steps.push_back(
        Step::store(addOffset(Into.Graph, Address, Field.Offset), Part));
  if (Scalars.empty()) {
    Into.Steps.push_back(Step::expose(Address));
    Into.Steps.push_back(Step::leak(Parts.front(), Address));
  }
}
