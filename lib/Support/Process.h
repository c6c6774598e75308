//===- Process.h - Find and run NVIDIA's tools ------------------*- C++ -*-===//
//
// llvm::sys::ExecuteAndWait times out through alarm(), which threads cannot
// share, and does not say which signal ended a program. Hence this file.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_SUPPORT_PROCESS_H
#define TILEFIT_LIB_SUPPORT_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <map>
#include <string>
#include <vector>

namespace tilefit {

/// An environment variable, or "" if it is not set.
std::string getVariable(llvm::StringRef Name);

/// Splits \p Text as a shell would, without expanding anything.
std::vector<std::string> splitWords(llvm::StringRef Text);

/// The program \p Named if that is not empty, or else the first \p Tool on
/// PATH, under $CUDA_HOME or $CUDA_PATH, or under /usr/local/cuda. It is never
/// tilefit's stand-in, nor a wrapper through which this process was reached,
/// nor a link to \p Except.
llvm::Expected<std::string> findCUDATool(llvm::StringRef Tool,
                                         llvm::StringRef Named,
                                         llvm::StringRef Except = "");

/// Whether NVIDIA's \p Tool takes the word that follows \p Args for a flag's
/// value. The tool itself is asked, since it may be newer than tilefit.
bool expectsValue(llvm::StringRef Tool, llvm::ArrayRef<std::string> Args);

/// Whether tilefit started this process, by way of a copy or a wrapper that it
/// took for NVIDIA's tool. Such a process only hands the call on.
bool isCalledByTileFit();

std::string getOwnPath();

struct Invocation {
  std::string Program;
  std::vector<std::string> Args;
  /// Files for the standard streams; an empty name leaves the stream as it is.
  std::string In, Out, Err;
  /// Changes to the environment.
  std::map<std::string, std::string> Variables;
  /// 0 for no limit.
  unsigned TimeoutSeconds = 0;
  /// It is meant to run tilefit, which must then do its work.
  bool CallsBack = false;

  /// Sets the limit to $TILEFIT_TIMEOUT, or else to \p DefaultSeconds.
  llvm::Error limitTime(unsigned DefaultSeconds);
  /// The exit status, or minus the signal that ended it. Thread-safe.
  /// \p Started gets the process's id.
  llvm::Expected<int> run(int *Started = nullptr) const;
  /// What it prints on standard output, whatever its exit status.
  llvm::Expected<std::string> read() const;
  /// Becomes the program, with this process's streams. Returns only on failure.
  llvm::Error exec() const;
};

} // namespace tilefit

#endif // TILEFIT_LIB_SUPPORT_PROCESS_H
