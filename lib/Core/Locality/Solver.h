//===- Solver.h - The provenance solver -------------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_SOLVER_H
#define TILEFIT_LIB_CORE_LOCALITY_SOLVER_H

#include "Contexts.h"
#include "Core/Analysis/RangeAnalysis.h"
#include "StackObject.h"
#include <array>
#include <deque>

namespace tilefit::locality {

class Solver {
public:
  Solver(const AddressProgram &Program, const LocalizeOptions &Options);

  const AddressProgram &getProgram() const { return Program; }
  llvm::ArrayRef<Context> getContexts() const { return Contexts; }
  llvm::ArrayRef<unsigned> getContextsOf(unsigned Function) const {
    return Shapes[Function].Contexts;
  }
  /// Why an offset needs a range in context \p C, if it does.
  PeerSign getSign(unsigned C) const { return Signs[C]; }
  /// Whether \p V is a local address of the kind \p Wanted in context \p C,
  /// wherever the node \p When is true. With \p AnyMemory, the address would
  /// also be valid outside shared memory.
  Proof prove(unsigned C, ValueId V, Provenance::Kind Wanted,
              ValueId When = NoValue, bool AnyMemory = false) const;

private:
  /// What all contexts of one function share.
  struct Shape {
    /// For each node, the nodes and then the steps that use it.
    std::vector<llvm::SmallVector<uint32_t, 2>> Users;
    llvm::DenseMap<ValueId, ValueId> Forwarded;
    std::vector<unsigned> Contexts;
    /// Made when it is first needed.
    mutable std::unique_ptr<RangeAnalysis> Ranges;
  };

  /// What a kernel has done that belies the types of unseen values.
  struct Suspicion {
    bool LeaksPeer = false;
    /// It keeps a local address in shared memory, and it uses a peer's memory.
    /// Both together can hand that address from one CTA to another.
    bool SharesAddress = false, VisitsPeer = false;
    bool operator==(const Suspicion &) const = default;
  };

  // Solver.cpp
  void buildShape(unsigned Function);
  void solve();
  void drain();
  bool updateSuspicions();
  void enqueue(Task T);
  void update(unsigned C, ValueId V, const Provenance &New);
  bool merge(Provenance &Into, const Provenance &From, NodeRef At);
  Provenance evaluate(unsigned C, ValueId V);
  Provenance evaluateChoice(unsigned C, ValueId V,
                            llvm::ArrayRef<ValueId> Arms);
  Provenance evaluateOpaque(unsigned C, ValueId V);
  Provenance evaluateArithmetic(unsigned C, ValueId V);
  Provenance getUnseen(unsigned C, ValueId V, Obstacle Why,
                       bool BelieveType = true) const;

  // Offsets.cpp
  const RangeAnalysis &getRanges(unsigned C) const;
  std::optional<Provenance> findByRange(unsigned C, ValueId V,
                                        ValueId When = NoValue) const;
  Provenance improveByRange(unsigned C, ValueId V, Provenance Plain);
  Provenance getBounded(unsigned C, ValueId V) const;

  // Memory.cpp
  unsigned getVariable(unsigned C, const void *Origin);
  unsigned getParameter(unsigned C, uint64_t Index);
  Provenance read(unsigned C, ValueId V, unsigned Object, const Place &Where,
                  unsigned Bits);
  Provenance evaluateLoad(unsigned C, ValueId V);
  Provenance evaluateShuffle(unsigned C, ValueId V);
  void write(unsigned C, unsigned Object, const Place &Where,
             const Provenance &Value);
  void copy(unsigned C, Task Reader, const Provenance &To,
            const Provenance &From, uint32_t Bytes);
  void execute(unsigned C, const Step &S, Task Self);
  void executeCall(unsigned C, unsigned Index, Task Self);
  void expose(const Provenance &Address);
  void leak(unsigned C, const Provenance &Value);
  void publish(unsigned C, const Provenance &Address, const Provenance &Value);
  void visit(unsigned C, const Provenance &Address);
  void settleEscapes();

  // Fields.cpp
  static ValueId getSource(const Shape &S, ValueId V);
  static llvm::SmallVector<ValueId> getFieldInputs(const ValueGraph &G,
                                                   const Shape &S, ValueId V);
  static std::optional<unsigned> getTakenHalf(const ValueGraph &G, ValueId V);
  std::optional<Provenance> findFields(unsigned C, ValueId V, Task Reader);
  std::optional<std::array<Provenance, 2>> findHalves(unsigned C,
                                                      ValueId V) const;
  std::optional<Provenance> evaluateHalf(unsigned C, ValueId V);
  void store(unsigned C, Task Self, const Provenance &To, ValueId V);

  const AddressFunction &getFunction(unsigned C) const {
    return Program.Functions[Contexts[C].Function];
  }
  const Shape &getShape(unsigned C) const {
    return Shapes[Contexts[C].Function];
  }
  NodeRef getRef(unsigned C, ValueId V) const {
    return {Contexts[C].Function, V};
  }
  bool isIsolated(unsigned C) const { return Signs[C] == PeerSign::None; }
  const Provenance &get(unsigned C, ValueId V) const { return States[C][V]; }
  /// The index of the context's kernel in Seen and Suspicions. The last one
  /// stands for any kernel.
  unsigned getRoot(unsigned C) const {
    return std::min<size_t>(Contexts[C].Kernel, Program.Functions.size());
  }

  const AddressProgram &Program;
  std::vector<Context> Contexts;
  std::vector<PeerSign> Signs;
  std::vector<Shape> Shapes;
  std::vector<std::vector<Provenance>> States;

  /// Context C's tasks start at FirstTask[C]: its nodes, then its steps.
  std::vector<Task> FirstTask;
  std::deque<Task> Worklist;
  std::vector<bool> Queued;

  std::deque<StackObject> Objects;
  std::vector<unsigned> Owners;
  llvm::DenseMap<std::pair<unsigned, const void *>, unsigned> Variables;
  llvm::DenseMap<std::pair<unsigned, uint64_t>, unsigned> Parameters;
  std::vector<unsigned> NewlyEscaped;
  /// The nodes whose states rest on a base, by context and base.
  llvm::DenseMap<std::pair<unsigned, ValueId>, llvm::SetVector<ValueId>> Based;
  /// What the shuffles of one kernel and mode are given, and their tasks.
  struct Exchange {
    Provenance Value;
    llvm::SetVector<Task> Takers;
  };
  llvm::DenseMap<std::pair<unsigned, unsigned>, Exchange> Exchanges;
  /// For each kernel: lanes may shuffle in code that is not among its contexts.
  std::vector<bool> RunsAny;

  /// What each kernel has done so far, and what the current round assumes.
  std::vector<Suspicion> Seen, Suspicions;
};

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_SOLVER_H
