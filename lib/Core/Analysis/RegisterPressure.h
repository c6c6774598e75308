//===- RegisterPressure.h - Registers in use, and on offer ------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_REGISTERPRESSURE_H
#define TILEFIT_LIB_CORE_ANALYSIS_REGISTERPRESSURE_H

#include "Liveness.h"
#include "llvm/Support/MathExtras.h"

namespace tilefit {

/// A count of registers by class: those that are live at some point, or the
/// weight of one variable.
struct RegisterPressure {
  /// Predicates beyond the few real ones are packed into general registers.
  static constexpr unsigned PackedPredicateBits = 4;

  unsigned General = 0;
  /// Values that ptxas may keep once for the whole warp.
  unsigned Uniform = 0;
  unsigned Predicates = 0;

  /// The general registers that it takes if the other classes get no room.
  unsigned getTotal() const { return llvm::divideCeil(getTotalBits(), 32); }
  uint64_t getTotalBits() const {
    return 32 * (uint64_t(General) + Uniform) +
           PackedPredicateBits * uint64_t(Predicates);
  }
  RegisterPressure &operator+=(const RegisterPressure &Other);
  RegisterPressure &operator-=(const RegisterPressure &Other);
  bool operator==(const RegisterPressure &) const = default;
};

/// What is live after each op, given each variable's weight. That is for the
/// order as written: ptxas schedules for itself, and may need more or fewer.
std::vector<RegisterPressure>
trackPressure(Liveness &Live, llvm::ArrayRef<RegisterPressure> Weights);

/// The registers that a thread may use at each point: the least on any path.
class RegisterBudgets {
public:
  /// A setmaxnreg.
  struct Change {
    unsigned Op = 0, Count = 0;
  };

  /// \p Blocks must outlive this, and \p Changes are in order. Code that is not
  /// reachable starts with \p AtEntry too.
  RegisterBudgets(llvm::ArrayRef<CFGBlock> Blocks, unsigned AtEntry,
                  std::vector<Change> Changes);

  unsigned get(ProgramPoint Point) const;

private:
  llvm::ArrayRef<CFGBlock> Blocks;
  std::vector<Change> Changes;
  std::vector<unsigned> AtBegin;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_REGISTERPRESSURE_H
