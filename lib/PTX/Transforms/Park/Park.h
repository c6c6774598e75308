//===- Park.h - Keep idle values in spare shared memory ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_TRANSFORMS_PARK_PARK_H
#define TILEFIT_LIB_PTX_TRANSFORMS_PARK_PARK_H

#include "PTX/Analysis/Eviction.h"
#include "PTX/Transforms/PassResult.h"

namespace tilefit::ptx {

struct ParkOptions {
  PressureLimit Limit;
  /// The dynamic shared memory that the kernel uses, and the most that it may.
  uint64_t LaunchSize = 0, MaxLaunchSize = 0;
};

/// By function: whether an instruction of \p M names it.
llvm::BitVector findNamedFunctions(const Module &M);

/// Why \p F must not ask for more shared memory. Empty if it may.
llvm::StringRef findParkingObstacle(const Module &M, const Function &F,
                                    bool IsNamed);

/// No less than the static shared memory that ptxas will give \p F.
uint64_t boundStaticShared(const Module &M, const Function &F);

/// Edits the view of \p E, a kernel of \p M with no obstacle, which \p Analyses
/// are of. Empty if nothing changes.
std::optional<SiteFinding> parkValues(const Module &M, Editor &E,
                                      FunctionAnalyses &Analyses,
                                      const ParkOptions &Options);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_TRANSFORMS_PARK_PARK_H
