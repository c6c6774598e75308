//===- Collector.h - Find the device code under some paths ------*- C++ -*-===//

#ifndef TILEFIT_LIB_INPUTS_COLLECTOR_H
#define TILEFIT_LIB_INPUTS_COLLECTOR_H

#include "Survey.h"
#include "Unit.h"

namespace tilefit::inputs {

/// Reads all that it can, and tells \p Observer of the rest.
std::vector<Unit> collect(llvm::ArrayRef<std::string> Paths,
                          const SurveyOptions &Options,
                          SurveyObserver &Observer);

} // namespace tilefit::inputs

#endif // TILEFIT_LIB_INPUTS_COLLECTOR_H
