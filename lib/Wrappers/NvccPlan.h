//===- NvccPlan.h - What nvcc is going to run -------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_WRAPPERS_NVCCPLAN_H
#define TILEFIT_LIB_WRAPPERS_NVCCPLAN_H

#include "Toolchain/PtxasCommand.h"
#include "llvm/Support/Error.h"
#include <map>
#include <optional>

namespace tilefit {

using Words = std::vector<std::string>;

/// Names the private folder, which holds the plan and the links to the steps.
constexpr llvm::StringLiteral NvccFolderVariable = "TILEFIT_NVCC_FOLDER";

/// What `nvcc --dryrun` prints.
struct NvccPlan {
  explicit NvccPlan(llvm::StringRef Log);

  /// A variable, as the profile or else the environment sets it.
  std::string get(const std::string &Name) const;
  /// The program that nvcc would run as \p Tool.
  llvm::Expected<std::string> findTool(llvm::StringRef Tool) const;
  /// How ptxas is run on the file \p PTX: for the newest GPU, if for any.
  std::optional<PtxasCommand> findPtxasCall(llvm::StringRef PTX) const;
  /// A warning for each part of this build that tilefit cannot help.
  Words describeLimits() const;

  std::map<std::string, std::string> Variables;
  /// The arguments of each call.
  std::vector<Words> Cicc, Ptxas, Nvlink;
};

/// The word after \p Flag, or "".
std::string getFlagValue(llvm::ArrayRef<std::string> Args,
                         llvm::StringRef Flag);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_NVCCPLAN_H
