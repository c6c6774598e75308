//===- Profile.h - The recipes that tuning has chosen -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_PIPELINE_PROFILE_H
#define TILEFIT_LIB_PIPELINE_PROFILE_H

#include "Recipe.h"
#include <vector>

namespace tilefit {

/// A digest of \p PTX without its comments, line tables, debug sections and
/// initial data, so that it is the same in any folder.
std::string getProfileKey(llvm::StringRef PTX);

/// The Python package writes these files; docs/tuning.md has the format.
class Profile {
public:
  /// Fails, naming the file, if it is damaged or of a later release.
  static llvm::Expected<Profile> read(llvm::StringRef Path);

  /// The recipes for \p PTX under the program \p Ptxas. With no \p GPU, only
  /// those on which all GPUs agree.
  RecipeMap find(llvm::StringRef PTX, llvm::StringRef Ptxas,
                 llvm::StringRef GPU) const;

private:
  struct Entry {
    std::string Key, Kernel, GPU, Ptxas, Recipe;
  };
  std::vector<Entry> Entries;
};

} // namespace tilefit

#endif // TILEFIT_LIB_PIPELINE_PROFILE_H
