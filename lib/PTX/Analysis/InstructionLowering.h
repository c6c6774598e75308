//===- InstructionLowering.h - One instruction's nodes ----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_INSTRUCTIONLOWERING_H
#define TILEFIT_LIB_PTX_ANALYSIS_INSTRUCTIONLOWERING_H

#include "PTX/IR/Instructions.h"
#include "ValueBuilder.h"

namespace tilefit::ptx {

/// Whether \p Sym is a register that no one node describes exactly.
inline bool isCompoundRegister(const Symbol &Sym) {
  return Sym.isRegister() && (Sym.IsVector || Sym.Bits > 64);
}

/// Gives an instruction its exact meaning, or else Opaque results. The
/// instructions that it reads from must have been lowered.
class InstructionLowering {
public:
  InstructionLowering(ValueBuilder &Builder, const Statement &S);

  /// Defines the registers that the instruction writes, and returns its
  /// results.
  llvm::SmallVector<ValueId, 2> run();

private:
  using Values = llvm::SmallVector<ValueId, 2>;

  // Each of these gives up by returning nothing, or NoValue.
  Values lower();
  Values lowerLoad();
  Values lowerMove();
  Values lowerCompare();
  Values lowerCall();
  ValueId lowerScalar();
  ValueId lowerMultiply();
  ValueId lowerBitField();
  ValueId lowerLookupTable();
  ValueId lowerPermute();
  ValueId lowerShuffle();
  Values lowerOpaque();

  ValueId get(unsigned I, unsigned Width);
  ValueId get(unsigned I) { return get(I, Bits); }
  ValueId constant(uint64_t Value) { return Graph.addConstant(Bits, Value); }
  /// A node as wide as \p A.
  ValueId make(ValueOp Op, ValueId A, ValueId B) {
    return Graph.add(Op, Graph[A].Bits, {A, B}, Origin);
  }
  /// Whether this is \p Opcode with \p Count operands.
  bool is(llvm::StringRef Opcode, unsigned Count) const {
    return S.Opcode == Opcode && S.Operands.size() == Count;
  }

  ValueBuilder &Builder;
  ValueGraph &Graph;
  const Statement &S;
  InstructionInfo Info;
  const void *Origin;
  /// What the results are written to.
  llvm::ArrayRef<Operand> Targets;
  llvm::SmallVector<llvm::StringRef, 2> Types;
  /// Of the first type.
  unsigned Bits = 0;
  bool Signed = false;
};

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_INSTRUCTIONLOWERING_H
