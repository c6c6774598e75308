//===- Cache.h - Runs of ptxas, kept on disk --------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_CACHE_H
#define TILEFIT_LIB_TOOLCHAIN_CACHE_H

#include "PtxasRunner.h"

namespace tilefit {

/// A folder of bounded size that concurrent builds share. Whatever goes wrong
/// with it, or with an entry, is a miss. Thread-safe.
class PtxasCache {
public:
  /// The cache for \p Program, in $TILEFIT_CACHE or the user's cache folder.
  /// There is none for a wrapper, since what that runs may change unseen.
  /// The program itself has \p Banner in it.
  static std::optional<PtxasCache>
  open(llvm::StringRef Program,
       llvm::StringRef Banner = "Ptx optimizing assembler");

  /// The part that holds the records of Wrappers/Ledger.h.
  static std::optional<PtxasCache> openForRecords();

  /// Whether \p Flags are known to read and write no further file.
  static bool covers(llvm::ArrayRef<std::string> Flags);

  std::optional<PtxasRun> load(llvm::StringRef Key) const;
  /// \p Run must have succeeded.
  void store(llvm::StringRef Key, const PtxasRun &Run) const;

private:
  std::string getPath(llvm::StringRef Key) const;

  std::string Folder;
  /// A digest of the program.
  std::string Identity;
};

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_CACHE_H
