//===- Executor.h - Run a function on terms ---------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_EXECUTOR_H
#define TILEFIT_LIB_PTX_VERIFY_EXECUTOR_H

#include "Registers.h"
#include "Trace.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallString.h"

namespace tilefit::ptx::verify {

class Executor {
public:
  Executor(const Module &M, Trace &Into, Terms &All, bool IgnoresSetmaxnreg,
           SpareMemory Spare);
  void run();

private:
  struct Loop {
    unsigned Header;
    PathId Entry;
    TermId Value;
    /// What each register holds as a trip begins.
    llvm::SmallVector<std::pair<const Symbol *, TermId>> Carried;
    llvm::SmallVector<PathId, 1> Repeats;
    llvm::SmallVector<unsigned, 1> Latches;
    /// By the node that they lead to.
    llvm::SmallMapVector<unsigned, llvm::SmallVector<PathId, 1>, 2> Exits;
  };
  /// An instruction, as the key and the operands of a term.
  struct Operation {
    llvm::SmallString<96> Key;
    llvm::SmallVector<TermId, 8> Operands;
  };

  // Trace.cpp
  void beginLoop(unsigned Place);
  void endLoop();
  void branch();
  llvm::SmallVector<TermId, 2> getTests(const Statement &Branch);
  void route(PathId P, unsigned To);
  Event &addEvent(Event::Kind What, TermId Value, const Statement *Source);

  // Operations.cpp
  void findNames();
  void execute(const Statement &S);
  bool executeMove(const Statement &S);
  bool executeIdiom(const Statement &S);
  bool executeTensorLoad(const Statement &S);
  TermId executeEffect(const Statement &S, const InstructionInfo &Info,
                       Event::Kind What);
  TermId executePure(const Statement &S, const InstructionInfo &Info);
  std::optional<Event::Kind> classify(const Statement &S,
                                      const InstructionInfo &Info) const;
  bool endsStretch(const Statement &S) const;
  void addMnemonic(const Statement &S, const llvm::StringRef *Omitted,
                   Operation &Op);
  void addOperand(const Operand &O, bool IsRead, Operation &Op);
  TermId getName(const Operand &Name, bool WithOffset);
  TermId getGuard(const Statement &S);
  TermId convert(Term::Role Direction, TermId Address, const Statement &S);
  void define(const Statement &S, const Symbol &Reg, TermId Value, bool Whole,
              TermId Guard);
  bool touchesAsync(llvm::ArrayRef<Operand> Operands) const;

  const Module &M;
  const Function &F;
  Trace &Into;
  Terms &All;
  bool IgnoresSetmaxnreg;
  Paths Ways;
  Registers State;
  std::vector<InstructionInfo> &Infos;
  std::optional<Idioms> Moves;
  TermId True;

  /// Where execution is.
  unsigned Node = 0;
  PathId Path = 0;
  llvm::SmallVector<Loop> Loops;
  /// The paths that have arrived at each node.
  std::vector<llvm::SmallVector<PathId, 2>> Arrivals;
  /// Counts the places across which ptxas fuses no multiply and add.
  unsigned Stretch = 1;
  /// A pragma that speaks of the next instruction.
  std::string Pragmas;

  llvm::DenseMap<const Symbol *, TermId> Variables;
  /// The registers that a wgmma may use after it has been issued, and the
  /// number of wgmma instructions so far.
  llvm::BitVector AsyncRegisters;
  unsigned AsyncEpoch = 0;
};

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_EXECUTOR_H
