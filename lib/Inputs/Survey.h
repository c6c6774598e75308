//===- Survey.h - Report on the kernels under some paths --------*- C++ -*-===//
//
// docs/report-inputs.md says what is read, and which code a report is of.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_INPUTS_SURVEY_H
#define TILEFIT_LIB_INPUTS_SURVEY_H

#include "Unit.h"
#include "tilefit/Driver/Report.h"

namespace tilefit {

/// Here an entry of Kernels may also be a part of a name.
struct SurveyOptions : ReportOptions {
  /// The user chose Ptxas, so that of an input's own build is not used.
  bool IsPtxasNamed = false;
  /// Leaves out the PTX of a file that has cubins.
  bool PrefersSass = false;
  std::string Nvcc;
  std::vector<std::string> NvccFlags;
};

class SurveyObserver {
public:
  virtual ~SurveyObserver() = default;
  virtual void progress(const llvm::Twine &Step) = 0;
  /// A whole diagnostic about one file. The survey goes on.
  virtual void fail(const llvm::Twine &Message) = 0;
};

/// Fails only if an option is wrong.
llvm::Expected<FitReport> survey(llvm::ArrayRef<std::string> Paths,
                                 const SurveyOptions &Options,
                                 SurveyObserver &Observer);
/// The same, for code that has been read.
llvm::Expected<FitReport> survey(std::string Title,
                                 llvm::ArrayRef<inputs::Unit> Units,
                                 const SurveyOptions &Options,
                                 SurveyObserver &Observer);

} // namespace tilefit

#endif // TILEFIT_LIB_INPUTS_SURVEY_H
