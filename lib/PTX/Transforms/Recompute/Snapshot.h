//===- Snapshot.h - The pressure that ptxas will meet -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_SNAPSHOT_H
#define TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_SNAPSHOT_H

#include "Program.h"

namespace tilefit::ptx::recompute {

/// The ops of a program that are not dead, numbered by their place in it.
class Snapshot {
public:
  explicit Snapshot(const Program &P);
  Snapshot(const Snapshot &) = delete;

  /// The places, in order, of the ops that read \p V.
  llvm::ArrayRef<unsigned> getUsers(unsigned V) const {
    return {Users.data() + FirstUser[V], Users.data() + FirstUser[V + 1]};
  }

  std::vector<CFGBlock> Blocks;
  /// The op at each place, and the place of each op, or None.
  std::vector<unsigned> Order, Places;
  std::optional<Liveness> Live;
  /// By value: ptxas is free to schedule it next to its use, so it is left out
  /// of the pressure.
  llvm::BitVector IsTransient;
  /// The weight, as General, of what is live after each place.
  std::vector<RegisterPressure> Pressure;

private:
  std::vector<unsigned> Operands, FirstOperand, Users, FirstUser;
};

struct Estimate {
  /// By statement: the weight of what is live after it.
  std::vector<unsigned> Pressure;
  /// By register: it counts in that, and under no other name.
  llvm::BitVector IsHeld;
};
Estimate estimatePressure(FunctionAnalyses &Analyses);

} // namespace tilefit::ptx::recompute

#endif // TILEFIT_LIB_PTX_TRANSFORMS_RECOMPUTE_SNAPSHOT_H
