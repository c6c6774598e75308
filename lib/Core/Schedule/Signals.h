//===- Signals.h - Plain stores that another warp may wait for --*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_SIGNALS_H
#define TILEFIT_LIB_CORE_SCHEDULE_SIGNALS_H

#include "Runs.h"

namespace tilefit::drain {

class SignalFinder {
public:
  explicit SignalFinder(const DrainFunction &F);

  /// Makes a release of each store in \p Units that may be a signal.
  void markSignals(llvm::MutableArrayRef<Unit> Units) const;

private:
  const DrainFunction &F;
  /// Where the function looks for the stores of other threads.
  llvm::SmallVector<MemorySpace, 2> Polled;
  /// A caller or a callee may look as well.
  bool WaitsOutOfSight = false;
};

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_SIGNALS_H
