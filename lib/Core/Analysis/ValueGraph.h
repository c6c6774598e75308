//===- ValueGraph.h - Integer and address expressions -----------*- C++ -*-===//
//
// An SSA-like graph of the integers and addresses in a program, with no IR
// behind it. Every node has an exact meaning, or says that it has none
// (Opaque), so a client may evaluate it as well as reason about it. A node is
// as wide as its Bits, at most 64, and arithmetic wraps. Cycles pass through
// Phi nodes only.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_VALUEGRAPH_H
#define TILEFIT_LIB_CORE_ANALYSIS_VALUEGRAPH_H

#include "Core/Target/Effects.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include <optional>
#include <vector>

namespace tilefit {

using ValueId = uint32_t;
inline constexpr ValueId NoValue = ~ValueId(0);

enum class ValueOp : uint8_t {
  // Leaves.
  Constant, ///< Imm.
  Undef,    ///< A value that the program must not rely on.
  /// The address of a variable within Space, aligned to Imm bytes. One variable
  /// has one Origin, but may have several nodes.
  Symbol,
  ThreadId,    ///< %tid in dimension Imm: 0, 1 or 2.
  LaneId,      ///< %laneid.
  ClusterRank, ///< This CTA's place in its cluster, by any measure. Uniform.
  /// Any value at all; Source says why. The operands, if any, are values that
  /// it may depend on.
  Opaque,

  // Two operands as wide as the result, apart from a shift's amount.
  Add,
  Sub,
  Mul,
  MulHiU,
  MulHiS, ///< The upper half of the full product.
  UDiv,
  SDiv,
  URem,
  SRem,
  And,
  Or,
  Xor,
  Shl,
  LShr,
  AShr, ///< An amount of Bits or more shifts everything out.
  UMin,
  UMax,
  SMin,
  SMax,

  // Two operands of one width, and a result of one bit.
  Eq,
  Ne,
  ULt,
  ULe,
  SLt,
  SLe,

  // One operand.
  ZExt,
  SExt,
  Trunc,
  ToGeneric,   ///< An address in Space, as a generic address.
  FromGeneric, ///< A generic address, as an address in Space.

  Select, ///< (condition, if true, if false).
  Phi,    ///< One of its operands, by a choice that the graph does not record.
  /// (value) as some lane of the warp holds it. If Imm is not AnyLane, the
  /// whole warp reads that lane. Offset is 1 for the mode `idx`, else 0.
  Shuffle,
  MapToPeer, ///< mapa: (address, rank).
  Load,      ///< (address): Bits from Space.
  Argument,  ///< The bytes from Offset on of the function's parameter Imm.
  /// The bytes from Offset on of what a call returns. Imm names the call; see
  /// AddressProgram.h.
  CallResult,
  /// The address of the function's own copy of its parameter Imm, or of its
  /// result if Imm is ResultSlot.
  ParamAddress,
};

constexpr bool isComparison(ValueOp Op) {
  return Op >= ValueOp::Eq && Op <= ValueOp::SLe;
}

/// Why a value is Opaque.
enum class OpaqueSource : uint8_t {
  Instruction,     ///< An operation that the graph does not model.
  SpecialRegister, ///< %ctaid, %clock and the like; at most Imm, unless 0.
  InlineAsm,       ///< Inline asm that could not be read.
  Memory,          ///< An atomic, or another read that is no plain Load.
  Permutation,     ///< An operation that moves its inputs' bits about.
  BitCount,        ///< A count of its input's bits, the place of one, or -1.
};

/// What the IR's types say of a value that comes from outside the graph.
enum class ValueType : uint8_t { Bits, Pointer, SharedPointer };

struct ValueNode {
  static constexpr uint64_t AnyLane = ~uint64_t(0);
  static constexpr uint64_t ResultSlot = 1U << 30;

  ValueOp Op = ValueOp::Opaque;
  uint8_t Bits = 0;
  MemorySpace Space = MemorySpace::Generic;
  OpaqueSource Source = OpaqueSource::Instruction;
  /// For an Opaque, Load, Argument or CallResult; for a ToGeneric, that of its
  /// operand.
  ValueType Type = ValueType::Bits;
  /// For an Opaque, Load or Argument: every thread of a CTA gets one value.
  bool Uniform = false;
  uint32_t Offset = 0;
  uint64_t Imm = 0;
  llvm::SmallVector<ValueId, 2> Operands;
  /// The adapter's handle on the instruction or variable. May be null.
  const void *Origin = nullptr;
};

/// The greatest value of a thread's index or the like, if \p N is one.
std::optional<uint64_t> getMaxValue(const ValueNode &N);

/// One way into a Phi.
struct PhiEdge {
  ValueId Value = NoValue;
  /// A node that is true whenever control comes this way, or NoValue.
  ValueId When = NoValue;
  /// The phi's block dominates the place that it comes from.
  bool IsBackEdge = false;
};

struct PhiEdges {
  /// Tells the phis of one block from those of another.
  const void *Block = nullptr;
  llvm::SmallVector<PhiEdge, 2> Edges;
};

class ValueGraph {
public:
  /// Invalidated by adding a node.
  const ValueNode &operator[](ValueId V) const { return Nodes[V]; }
  ValueNode &operator[](ValueId V) { return Nodes[V]; }
  ValueId size() const { return Nodes.size(); }

  ValueId add(ValueNode Node);
  ValueId add(ValueOp Op, unsigned Bits, llvm::ArrayRef<ValueId> Operands = {},
              const void *Origin = nullptr, uint64_t Imm = 0,
              MemorySpace Space = MemorySpace::Generic);
  ValueId addConstant(unsigned Bits, uint64_t Value);
  ValueId addOpaque(unsigned Bits, OpaqueSource Source, const void *Origin,
                    llvm::ArrayRef<ValueId> Inputs = {}, bool Uniform = false);
  /// With a \p Lane, the whole warp reads that one.
  ValueId addShuffle(ValueId V, bool ByIndex, std::optional<uint64_t> Lane,
                     const void *Origin);
  /// \p V, extended or truncated to \p Bits.
  ValueId resize(ValueId V, unsigned Bits, bool Signed = false,
                 const void *Origin = nullptr);

  /// A node that is true if \p Condition equals \p Holds and \p Outer is true.
  /// Either may be NoValue, which says nothing.
  ValueId addCondition(ValueId Condition, bool Holds, ValueId Outer);

  /// Records every way into \p Phi. The operands are not changed.
  void setEdges(ValueId Phi, PhiEdges Ways) { Edges[Phi] = std::move(Ways); }
  /// Null unless \p V is a Phi whose ways in were recorded.
  const PhiEdges *getEdges(ValueId V) const;

  /// Threads may have parted by the time they get to the nodes still to come.
  void noteBranch() { FirstAfterBranch = std::min(FirstAfterBranch, size()); }
  bool isBeforeBranches(ValueId V) const { return V < FirstAfterBranch; }

  /// The value of \p V, if it is a Constant.
  std::optional<uint64_t> getConstant(ValueId V) const;

  /// The result of an arithmetic, comparing, resizing or Select node, given
  /// its operands' values zero-extended. Empty for any other node, and for a
  /// division with no defined result.
  std::optional<uint64_t> fold(ValueId V,
                               llvm::ArrayRef<uint64_t> Values) const;

private:
  std::vector<ValueNode> Nodes;
  llvm::DenseMap<ValueId, PhiEdges> Edges;
  ValueId FirstAfterBranch = NoValue;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_VALUEGRAPH_H
