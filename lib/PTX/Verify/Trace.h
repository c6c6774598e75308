//===- Trace.h - What a function does, in order -----------------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_VERIFY_TRACE_H
#define TILEFIT_LIB_PTX_VERIFY_TRACE_H

#include "Idioms.h"
#include "Layout.h"
#include "PTX/IR/Instructions.h"
#include "Paths.h"

namespace tilefit::ptx::verify {

/// Something that a thread does besides computing.
struct Event {
  enum class Kind : uint8_t {
    // Anchors, which keep their order.
    Anchor,
    LoopBegin,
    LoopEnd,
    // The rest may move; see Ordering.cpp.
    Load,
    Store,
    /// A tcgen05.ld, or one repeat of one that may be split.
    TensorLoad,
    /// A write of a register that a wgmma uses.
    AsyncWrite,
  };

  Kind What = Kind::Anchor;
  /// Its operands are its condition, its guard, and all that it reads.
  TermId Value = NoTerm;
  /// Null for the end of the function.
  const Statement *Source = nullptr;
  Effect Effects = Effect::None;
  PathId Path = 0;
  unsigned Node = 0;
  /// How many anchors come before it.
  unsigned Gap = 0;
  /// The first register that it writes, which helps to find its partner.
  llvm::StringRef Hint;
  /// The state space that Localize may change, which Value leaves out. For a
  /// generic access, Value has the shared address, and this the one as given.
  llvm::StringRef Form;
  TermId GenericAddress = NoTerm;

  bool isAnchor() const { return What <= Kind::LoopEnd; }
};

struct Trace {
  const Function *F = nullptr;
  ControlFlow CFG;
  Layout Blocks;
  std::vector<Event> Events;
  /// The indices of the events that are anchors.
  std::vector<unsigned> Anchors;
  /// The condition under which each node runs.
  std::vector<TermId> Conditions;
  std::vector<InstructionInfo> Infos;

  const InstructionInfo &getInfo(const Statement &S) const {
    return Infos[&S - F->Body.data()];
  }
  llvm::ArrayRef<Statement> getStatements(unsigned Node) const;
  const Event &getAnchor(unsigned I) const { return Events[Anchors[I]]; }
};

/// Executes \p F on terms. Empty if its control flow cannot be followed. With
/// \p IgnoresSetmaxnreg, that instruction is no more than a fence.
std::optional<Trace> execute(const Module &M, const Function &F, Terms &All,
                             bool IgnoresSetmaxnreg, SpareMemory Spare = {});

} // namespace tilefit::ptx::verify

#endif // TILEFIT_LIB_PTX_VERIFY_TRACE_H
