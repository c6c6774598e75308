//===- Files.cpp - Files that are written whole or not at all -------------===//

#include "tilefit/Driver/Files.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include <atomic>

using namespace llvm;
using namespace tilefit;

static Error fail(StringRef Path, StringRef Verb, std::error_code EC) {
  return createStringError(EC, Path + ": error: cannot " + Verb +
                                   " it: " + EC.message());
}

Expected<std::unique_ptr<MemoryBuffer>> tilefit::readInput(StringRef Path) {
  auto Buffer = Path == "-"
                    ? MemoryBuffer::getSTDIN()
                    : MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false,
                                            /*IsVolatile=*/true);
  if (!Buffer)
    return fail(Path, "read", Buffer.getError());
  return std::move(*Buffer);
}

/// Takes the stream's error, which would otherwise be fatal.
static std::error_code writeAll(raw_fd_ostream &OS, StringRef Contents) {
  OS << Contents;
  OS.flush();
  std::error_code EC = OS.error();
  OS.clear_error();
  return EC;
}

std::error_code tilefit::writeInPlace(StringRef Path, StringRef Contents) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC);
  return EC ? EC : writeAll(OS, Contents);
}

static std::error_code writeAndRename(StringRef Path, StringRef Contents) {
  // Write through a link rather than over it.
  SmallString<128> Target;
  if (sys::fs::real_path(Path, Target))
    Target = Path;
  Expected<sys::fs::TempFile> Temp =
      sys::fs::TempFile::create(Target + ".%%%%%%.tmp");
  if (!Temp)
    return errorToErrorCode(Temp.takeError());
  if (ErrorOr<sys::fs::perms> Permissions = sys::fs::getPermissions(Target))
    std::ignore = sys::fs::setPermissions(Temp->FD, *Permissions);
  raw_fd_ostream OS(Temp->FD, /*shouldClose=*/false);
  if (std::error_code EC = writeAll(OS, Contents)) {
    consumeError(Temp->discard());
    return EC;
  }
  return errorToErrorCode(Temp->keep(Target));
}

Error tilefit::writeOutput(StringRef Path, StringRef Contents) {
  // A device or a pipe cannot be replaced.
  bool InPlace =
      Path == "-" || (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path));
  std::error_code EC =
      InPlace ? writeInPlace(Path, Contents) : writeAndRename(Path, Contents);
  return EC ? fail(Path, "write", EC) : Error::success();
}

static std::atomic<bool> RemovesOnSignal = true;

void ScratchFile::leaveSignalsAlone() { RemovesOnSignal = false; }

ScratchFile::ScratchFile(std::string Path) : Path(std::move(Path)) {
  if (RemovesOnSignal)
    sys::RemoveFileOnSignal(this->Path);
}

ScratchFile::~ScratchFile() {
  if (Path.empty())
    return;
  std::ignore = sys::fs::remove(Path);
  if (RemovesOnSignal)
    sys::DontRemoveFileOnSignal(Path);
}

Expected<ScratchFile> ScratchFile::create(StringRef Suffix,
                                          StringRef Contents) {
  SmallString<128> Path;
  std::error_code EC = sys::fs::createTemporaryFile("tilefit", Suffix, Path);
  if (!EC) {
    ScratchFile File(Path.str().str());
    EC = writeInPlace(Path, Contents);
    if (!EC)
      return File;
  }
  return createStringError(EC,
                           "cannot write a temporary file: " + EC.message());
}

std::string ScratchFile::read() const {
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}
