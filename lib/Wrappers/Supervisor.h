//===- Supervisor.h - Run a command and pass all through --------*- C++ -*-===//

#ifndef TILEFIT_LIB_WRAPPERS_SUPERVISOR_H
#define TILEFIT_LIB_WRAPPERS_SUPERVISOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tilefit {

/// Runs \p Command, and gives its exit status or minus the signal that ended
/// it. It gets this process's files, signal mask and dispositions, and each
/// signal once. Of those files, only standard error and \p Kept, which may
/// be a name such as /dev/stdout, stay open here.
///
/// If this process is killed, so is the command, and \p Folder is removed. The
/// process must have one thread, and no signal handlers yet.
llvm::Expected<int> supervise(llvm::ArrayRef<std::string> Command,
                              llvm::StringRef Folder, llvm::StringRef Kept);

/// Ends this process as the command ended.
[[noreturn]] void exitLike(int Status);

} // namespace tilefit

#endif // TILEFIT_LIB_WRAPPERS_SUPERVISOR_H
