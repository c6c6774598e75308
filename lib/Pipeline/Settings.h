//===- Settings.h - The options that every front end takes ------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_SETTINGS_H
#define TILEFIT_LIB_PIPELINE_SETTINGS_H

#include "Optimize.h"
#include "llvm/ADT/ArrayRef.h"
#include <map>

namespace tilefit {

struct OptionSpec {
  llvm::StringRef Name;
  /// What its value is, or empty for a switch.
  llvm::StringRef Value;
  llvm::StringRef Help;
};

/// Options as a user gave them. Errors are bare clauses, with no "error:".
class Settings {
public:
  static llvm::ArrayRef<OptionSpec> getSpecs();

  /// Takes "--name" or "--name=value". A later value replaces an earlier one.
  llvm::Error add(llvm::StringRef Option);
  /// Takes the options in $TILEFIT_OPTIONS, and then moves each
  /// "--tilefit-name[=value]" out of \p Args, which are for another tool.
  llvm::Error addEmbedded(std::vector<std::string> &Args);

  bool isOn(llvm::StringRef Name) const { return Values.contains(Name); }
  /// Empty if the option is not given.
  llvm::StringRef get(llvm::StringRef Name) const;
  /// Whether rewrites are to be judged by ptxas, where there is one.
  bool wantsMeasuring() const;

  /// The options of the passes, without a way to measure.
  llvm::Expected<OptimizeOptions> getPassOptions() const;
  /// The same, measuring with the ptxas that is named or found, if any.
  llvm::Expected<OptimizeOptions>
  getOptimizeOptions(llvm::ArrayRef<std::string> PtxasFlags = {}) const;

  /// Empty if no profile is named.
  std::string getProfilePath() const;
  /// Makes \p Options follow that profile, under the program \p Ptxas.
  llvm::Error followProfile(llvm::StringRef Ptxas,
                            OptimizeOptions &Options) const;

  /// All options but --ptxas, in a fixed order.
  std::string str() const;

private:
  std::map<llvm::StringRef, std::string> Values;
};

/// "0.1.0", followed by a NUL.
llvm::StringRef getVersion();

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_SETTINGS_H
