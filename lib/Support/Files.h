//===- Files.h - Files that are written whole or not at all -----*- C++ -*-===//

#ifndef TILEFIT_LIB_SUPPORT_FILES_H
#define TILEFIT_LIB_SUPPORT_FILES_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include <string>

namespace tilefit {

/// Reads \p Path, or standard input for "-", into memory of its own, so that
/// the file may be replaced while the buffer lives. Refuses more than
/// ptx::MaxTextSize bytes.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInput(llvm::StringRef Path);

/// Replaces \p Path, or writes to standard output for "-". On failure an
/// existing file stays as it was.
llvm::Error writeOutput(llvm::StringRef Path, llvm::StringRef Contents);

/// Overwrites \p Path, so that those who hold it open see \p Contents. A file
/// that is only partly written is removed.
std::error_code writeInPlace(llvm::StringRef Path, llvm::StringRef Contents);

/// A temporary file that goes away with this object, or on a fatal signal.
class ScratchFile {
public:
  static llvm::Expected<ScratchFile> create(llvm::StringRef Suffix,
                                            llvm::StringRef Contents = "");
  ScratchFile(ScratchFile &&Other) noexcept
      : Path(std::exchange(Other.Path, {})),
        Descriptor(std::exchange(Other.Descriptor, -1)) {}
  ScratchFile &operator=(ScratchFile &&) = delete;
  ~ScratchFile();

  /// From now on no signal handler is installed, as befits a library. Where
  /// the system allows it the files have no name, and so go with the process.
  static void leaveSignalsAlone();

  llvm::StringRef getPath() const { return Path; }
  /// What it holds now; nothing if it is gone.
  std::string read() const;

private:
  explicit ScratchFile(std::string Path);
  void dropName();

  std::string Path;
  /// Keeps a file that has no name, and is -1 for any other.
  int Descriptor = -1;
};

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_FILES_H
