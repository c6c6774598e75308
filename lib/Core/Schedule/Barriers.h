//===- Barriers.h - Barriers that a whole CTA executes together -*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_SCHEDULE_BARRIERS_H
#define TILEFIT_LIB_CORE_SCHEDULE_BARRIERS_H

#include "DrainModel.h"
#include "llvm/ADT/BitVector.h"

namespace tilefit::drain {

/// The CTABarrier ops at which each thread provably meets all others in the
/// same execution of that very op.
llvm::BitVector findWholeBarriers(const DrainFunction &F);

} // namespace tilefit::drain

#endif // TILEFIT_LIB_CORE_SCHEDULE_BARRIERS_H
