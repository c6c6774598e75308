//===- Scratch.h - Temporary files and folders ------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_SUPPORT_SCRATCH_H
#define TILEFIT_LIB_SUPPORT_SCRATCH_H

#include "Interrupts.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>

namespace tilefit {

/// The absolute path of $TMPDIR, or /tmp if that cannot be used. Python and GCC
/// go on then too, and their caches would keep the code that tilefit left
/// alone.
std::string getTemporaryRoot();

/// Makes an empty file in \p Folder, which a fatal signal removes.
llvm::ErrorOr<std::string> makeUniqueFile(llvm::StringRef Folder,
                                          llvm::StringRef Suffix,
                                          unsigned Permissions);
void removeUniqueFile(llvm::StringRef Path);

/// A temporary folder, made on first use, that goes away with this object.
class ScratchFolder {
public:
  ~ScratchFolder();

  /// This folder itself.
  llvm::Expected<std::string> makeRoot();
  /// A new, empty folder within this one.
  llvm::Expected<std::string> makeFolder();

private:
  std::optional<InterruptHold> Hold;
  std::string Path;
  unsigned Count = 0;
};

/// The whole of a file; nothing if it cannot be read.
std::string readOrEmpty(const llvm::Twine &Path);

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_SCRATCH_H
