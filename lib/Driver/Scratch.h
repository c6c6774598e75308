//===- Scratch.h - Room for the files of NVIDIA's tools ---------*- C++ -*-===//

#ifndef TILEFIT_LIB_DRIVER_SCRATCH_H
#define TILEFIT_LIB_DRIVER_SCRATCH_H

#include "Interrupts.h"
#include "llvm/Support/Error.h"
#include <optional>
#include <string>

namespace tilefit {

/// A temporary folder, made on first use, that goes away with this object.
class ScratchFolder {
public:
  ~ScratchFolder();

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

#endif // TILEFIT_LIB_DRIVER_SCRATCH_H
