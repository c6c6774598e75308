//===- RegisterWeights.h - What each PTX register takes ---------*- C++ -*-===//
//
// A guess at what ptxas will do. No rule of legality may depend on it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_REGISTERWEIGHTS_H
#define TILEFIT_LIB_PTX_ANALYSIS_REGISTERWEIGHTS_H

#include "Core/Analysis/RegisterPressure.h"

namespace tilefit::ptx {

class FunctionAnalyses;

/// By register, with no uniform ones yet. A constant or a kernel's parameter
/// weighs nothing, since ptxas uses it in place.
std::vector<RegisterPressure> weighRegisters(FunctionAnalyses &Analyses);

/// Moves the weight of each integer that a warp computes from uniform values
/// alone, under uniform branches, to the uniform class.
void separateUniformRegisters(FunctionAnalyses &Analyses,
                              llvm::MutableArrayRef<RegisterPressure> Weights);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_REGISTERWEIGHTS_H
