//===- Warpgroups.h - Which warpgroups may run a statement ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_WARPGROUPS_H
#define TILEFIT_LIB_PTX_ANALYSIS_WARPGROUPS_H

#include "PTX/IR/Module.h"

namespace tilefit::ptx {

/// For each statement of \p F, a mask whose bit N is clear if warpgroup N is
/// known not to run it.
std::vector<uint8_t> findWarpgroups(const Module &M, const Function &F);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_WARPGROUPS_H
