//===- PtxasRunner.h - Run ptxas on texts -----------------------*- C++ -*-===//

#ifndef TILEFIT_LIB_TOOLCHAIN_PTXASRUNNER_H
#define TILEFIT_LIB_TOOLCHAIN_PTXASRUNNER_H

#include "PtxasCommand.h"
#include "tilefit/Driver/Assembler.h"
#include "llvm/ADT/StringMap.h"
#include <memory>
#include <mutex>

namespace tilefit {

class PtxasCache;

/// All that a run of ptxas left.
struct PtxasRun {
  /// As Invocation::run gives it.
  int Status = 0;
  std::string Out, Err;
  /// Empty if ptxas wrote none, or wrote straight to the command's output.
  std::string Binary;

  /// Acts as if \p Command had just run and done this. Gives its status.
  llvm::Expected<int> replay(const PtxasCommand &Command) const;
};

struct PtxasRequest {
  struct Source {
    llvm::StringRef Text;
    /// ptxas can read the text from the file that the command names.
    bool IsOnDisk = false;
    /// It is PTX, but has bytes that only some versions of ptxas take.
    bool HasOddBytes = false;
  };

  /// An input that is PtxasRunner::Unnamed may go into a file of any name.
  PtxasCommand Command;
  /// One for each of its inputs.
  llvm::SmallVector<Source, 1> Sources;
  /// ptxas writes the command's own output, so the run cannot be reused.
  bool InPlace = false;
  /// Unless $TILEFIT_TIMEOUT gives another. Without one, nothing limits it.
  std::optional<unsigned> TimeoutSeconds;

  /// Equal for two requests only if ptxas makes the same of them.
  std::string getKey() const;
};

/// The one place where tilefit runs ptxas on a text of its own. It repeats no
/// run that it, or the cache on disk, remembers. Thread-safe.
class PtxasRunner {
public:
  static constexpr llvm::StringLiteral Unnamed = "<input>";

  explicit PtxasRunner(std::string Program);
  ~PtxasRunner();

  llvm::StringRef getProgram() const { return Program; }

  /// Fails only if ptxas cannot be started, hangs or has no room.
  llvm::Expected<PtxasRun> run(const PtxasRequest &Request);
  /// An earlier result of run().
  std::optional<PtxasRun> lookup(const PtxasRequest &Request);

  /// Runs a request that has -v, and reads the log. Fails if ptxas crashes too.
  llvm::Expected<Assembly> assemble(const PtxasRequest &Request);
  llvm::Expected<Assembly> assemble(llvm::StringRef PTX, llvm::StringRef Arch,
                                    llvm::ArrayRef<std::string> Flags,
                                    unsigned TimeoutSeconds);

private:
  llvm::Expected<PtxasRun> execute(const PtxasRequest &Request,
                                   bool InPlainASCII) const;
  const PtxasCache *getCache(const PtxasRequest &Request);

  std::string Program;
  std::once_flag CacheOpened;
  std::unique_ptr<PtxasCache> Cache;
  std::mutex RunsLock;
  llvm::StringMap<PtxasRun> Runs;
};

} // namespace tilefit

#endif // TILEFIT_LIB_TOOLCHAIN_PTXASRUNNER_H
