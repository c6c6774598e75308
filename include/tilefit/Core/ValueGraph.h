//===- ValueGraph.h - Integer and address expressions -----------*- C++ -*-===//
//
// An SSA-like graph of the integers and addresses in a program, with no IR
// behind it. Every node has an exact meaning, or says that it has none
// (Opaque), so a client may evaluate it as well as reason about it. A node is
// as wide as its Bits, at most 64, and arithmetic wraps. Cycles pass through
// Phi nodes only.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_CORE_VALUEGRAPH_H
#define TILEFIT_CORE_VALUEGRAPH_H

#include "tilefit/Core/Effects.h"
#include "llvm/ADT/ArrayRef.h"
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
  /// whole
  /// warp reads that lane.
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

/// Why a value is Opaque.
enum class OpaqueSource : uint8_t {
  Instruction,     ///< An operation that the graph does not model.
  SpecialRegister, ///< %ctaid, %ntid, %clock and the like.
  InlineAsm,       ///< Inline asm that could not be read.
  Memory,          ///< An atomic, or another read that is no plain Load.
  Permutation,     ///< An operation that moves its inputs' bits about.
  BitCount,        ///< A count of its input's bits, or the place of one.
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
  /// For an Opaque, Load, Argument or CallResult.
  ValueType Type = ValueType::Bits;
  /// For an Opaque, Load or Argument: every thread of a CTA gets one value.
  bool Uniform = false;
  uint32_t Offset = 0;
  uint64_t Imm = 0;
  llvm::SmallVector<ValueId, 2> Operands;
  /// The adapter's handle on the instruction or variable. May be null.
  const void *Origin = nullptr;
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
  /// \p V, extended or truncated to \p Bits.
  ValueId resize(ValueId V, unsigned Bits, bool Signed = false,
                 const void *Origin = nullptr);

  /// The value of \p V, if it is a Constant.
  std::optional<uint64_t> getConstant(ValueId V) const;

  /// The result of an arithmetic, comparing, resizing or Select node, given
  /// its operands' values zero-extended. Empty for any other node, and for a
  /// division with no defined result.
  std::optional<uint64_t> fold(ValueId V,
                               llvm::ArrayRef<uint64_t> Values) const;

private:
  std::vector<ValueNode> Nodes;
};

} // namespace tilefit

#endif // TILEFIT_CORE_VALUEGRAPH_H
