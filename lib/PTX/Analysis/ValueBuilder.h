//===- ValueBuilder.h - PTX values as graph nodes ---------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_VALUEBUILDER_H
#define TILEFIT_LIB_PTX_ANALYSIS_VALUEBUILDER_H

#include "Core/Analysis/PathConditions.h"
#include "PTX/IR/Module.h"
#include <functional>
#include <memory>

namespace tilefit::ptx {

struct ControlFlow;
struct InstructionInfo;
class FunctionAnalyses;
class ReachingDefs;

/// What surrounds a piece of inline asm.
struct AsmContext {
  struct Binding {
    /// NoValue for an operand that is only an output.
    ValueId Initial = NoValue;
    unsigned Bits = 64;
  };
  /// By operand number.
  llvm::SmallVector<Binding, 8> Operands;
  /// The address of the module's variable of this name, or NoValue.
  std::function<ValueId(llvm::StringRef)> FindVariable;
  /// Stands for every statement as the Origin of a node.
  const void *Origin = nullptr;
};

/// Adds nodes for a function's registers to a graph, as they are asked for.
/// The Origin of a Symbol node is the Symbol, and of any other the Statement.
class ValueBuilder {
public:
  ValueBuilder(const Module &M, const Function &F, ValueGraph &Graph,
               const AsmContext *Asm = nullptr);
  /// Shares \p Analyses, which must not be updated while this is in use.
  ValueBuilder(const Module &M, FunctionAnalyses &Analyses, ValueGraph &Graph);
  ~ValueBuilder();

  /// The value of \p O, an operand of \p S or an element of one, whenever \p S
  /// executes. That of `[%r1+4]` is the sum. With \p Bits, it has that width.
  ValueId getOperand(const Statement &S, const Operand &O, unsigned Bits = 0);
  /// What \p Reg holds just before \p S, whether or not \p S executes.
  ValueId getBefore(const Statement &S, const Symbol &Reg);
  /// What \p Reg holds when the function ends.
  ValueId getAtExit(const Symbol &Reg);
  /// What the instruction \p S computes, in the order of its results.
  llvm::SmallVector<ValueId, 2> getResults(const Statement &S);
  /// A node that is true whenever \p S executes, or NoValue.
  ValueId getCondition(const Statement &S);
  /// Records the ways into each phi that has been added.
  void describeEdges();

  const ControlFlow &getControlFlow() const;
  /// describe(S), worked out once.
  const InstructionInfo &getInfo(const Statement &S) const;
  const void *getOrigin(const Statement &S) const {
    return Asm ? Asm->Origin : &S;
  }

private:
  friend class InstructionLowering;

  struct PendingPhi {
    ValueId Node;
    const Symbol *Reg;
    unsigned Block;
  };

  void numberWritesAndCalls();
  unsigned getIndex(const Statement &S) const { return &S - F.Body.data(); }
  unsigned getWidth(const Symbol &Reg) const;

  // These expect the statements that they depend on to be lowered.
  ValueId read(const Statement &S, const Operand &O, unsigned Bits);
  ValueId readName(const Statement &S, const Operand &O, unsigned Bits);
  ValueId readRegister(const Statement &S, const Symbol &Reg);
  ValueId readRegister(const Symbol &Reg, unsigned Block, unsigned Index);
  ValueId getInitial(const Symbol &Reg);
  ValueId getVariable(const Symbol &Variable, unsigned Bits);
  ValueId getUndeclared(const Statement &S, llvm::StringRef Name);
  ValueId getUnknown(const Statement &S, unsigned Bits,
                     llvm::ArrayRef<ValueId> Inputs);
  void define(const Statement &S, const Symbol &Reg, ValueId V);
  /// What Body[\p Index] leaves in \p Reg.
  ValueId &getWritten(const Symbol &Reg, unsigned Index);

  void require(const Symbol &Reg, unsigned Block, unsigned Index);
  void requireInputs(unsigned Index);
  void lowerRequired();
  void finishPhis();

  // Conditions.cpp
  using Conditions = PathConditions<unsigned>;
  Conditions &getConditions();
  Conditions::Step getEdge(unsigned From, unsigned To);

  const Module &M;
  const Function &F;
  ValueGraph &Graph;
  const AsmContext *Asm;
  std::unique_ptr<FunctionAnalyses> OwnAnalyses;
  FunctionAnalyses &Analyses;
  ReachingDefs *Defs = nullptr;

  std::vector<unsigned> Required;
  std::vector<PendingPhi> PendingPhis, AllPhis;
  std::optional<Conditions> Paths;
  /// By statement; empty until it is lowered.
  std::vector<llvm::SmallVector<ValueId, 2>> Results;
  /// By the number that Defs gives each write.
  std::vector<ValueId> Written;
  /// By register and block.
  llvm::DenseMap<std::pair<const Symbol *, unsigned>, ValueId> Phis;
  llvm::DenseMap<const Symbol *, ValueId> Initials;
  llvm::DenseMap<llvm::StringRef, ValueId> UniformRegisters;
  /// The ordinal of each call among the function's calls.
  llvm::DenseMap<const Statement *, unsigned> CallNumbers;
};

/// Whether inline asm declares a register outside its own braces, where other
/// pieces of asm can reach it.
bool sharesRegisters(const Function &Asm);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_VALUEBUILDER_H
