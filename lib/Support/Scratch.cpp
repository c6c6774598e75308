//===- Scratch.cpp - Temporary files and folders --------------------------===//

#include "Scratch.h"
#include "Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include <atomic>
#include <cstdlib>
#include <sys/prctl.h>
#include <unistd.h>

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

std::string tilefit::getTemporaryRoot() {
  SmallString<128> Folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Folder);
  std::ignore = fs::make_absolute(Folder);
  bool IsUsable = fs::is_directory(Folder) && fs::can_write(Folder) &&
                  !Folder.str().contains('\n');
  return IsUsable ? std::string(Folder) : "/tmp";
}

static std::atomic<bool> RemovesOnSignal = true;

void ScratchFile::leaveSignalsAlone() { RemovesOnSignal = false; }

void tilefit::removeUniqueFile(StringRef Path) {
  std::ignore = fs::remove(Path);
  if (RemovesOnSignal)
    sys::DontRemoveFileOnSignal(Path);
}

/// LLVM's own functions would take each `%` in the folder's name for a place to
/// put a random digit.
ErrorOr<std::string> tilefit::makeUniqueFile(StringRef Folder, StringRef Suffix,
                                             unsigned Permissions) {
  std::error_code EC = make_error_code(std::errc::file_exists);
  for (int Try = 0; Try < 16 && EC == std::errc::file_exists; ++Try) {
    SmallString<128> Name, Path(Folder);
    fs::createUniquePath("tilefit-%%%%%%%%%%%%." + Suffix, Name,
                         /*MakeAbsolute=*/false);
    sys::path::append(Path, Name);
    Expected<fs::file_t> File = fs::openNativeFileForWrite(
        Path, fs::CD_CreateNew, fs::OF_None, Permissions);
    if (File) {
      if (RemovesOnSignal)
        sys::RemoveFileOnSignal(Path);
      std::ignore = fs::closeFile(*File);
      return std::string(Path);
    }
    EC = errorToErrorCode(File.takeError());
  }
  return EC;
}

ScratchFile::ScratchFile(std::string Path) : Path(std::move(Path)) {}

ScratchFile::~ScratchFile() {
  if (Descriptor >= 0)
    close(Descriptor);
  else if (!Path.empty())
    removeUniqueFile(Path);
}

/// Another program then reaches the file through /proc, unless this process
/// has changed its user or /proc belongs to another namespace.
void ScratchFile::dropName() {
  int Open = -1;
  if (prctl(PR_GET_DUMPABLE) != 1 || fs::openFileForRead(Path, Open))
    return;
  std::string Link = "/proc/" + itostr(getpid()) + "/fd/" + itostr(Open);
  if (!fs::equivalent(Link, Path)) {
    close(Open);
    return;
  }
  removeUniqueFile(std::exchange(Path, Link));
  Descriptor = Open;
}

Expected<ScratchFile> ScratchFile::create(StringRef Suffix,
                                          StringRef Contents) {
  ErrorOr<std::string> Path = makeUniqueFile(getTemporaryRoot(), Suffix,
                                             fs::owner_read | fs::owner_write);
  std::error_code EC = Path.getError();
  if (!EC) {
    ScratchFile File(*Path);
    if (!RemovesOnSignal)
      File.dropName();
    EC = writeInPlace(File.Path, Contents);
    if (!EC)
      return File;
  }
  return createStringError(EC,
                           "cannot write a temporary file: " + EC.message());
}

std::string ScratchFile::read() const { return readOrEmpty(Path); }

ScratchFolder::~ScratchFolder() {
  if (!Path.empty())
    std::ignore = fs::remove_directories(Path);
}

static Error cannotMakeFolder(std::error_code EC) {
  return createStringError(EC,
                           "cannot make a temporary folder: " + EC.message());
}

Expected<std::string> ScratchFolder::makeRoot() {
  if (!Hold)
    Hold.emplace();
  if (Path.empty()) {
    // createUniqueDirectory would replace each `%` in $TMPDIR too.
    std::string Name = getTemporaryRoot() + "/tilefit-XXXXXX";
    if (!mkdtemp(Name.data()))
      return cannotMakeFolder(errnoAsErrorCode());
    Path = std::move(Name);
  }
  return Path;
}

Expected<std::string> ScratchFolder::makeFolder() {
  if (Error E = makeRoot().takeError())
    return E;
  std::string Folder = Path + "/" + utostr(Count++);
  if (std::error_code EC =
          fs::create_directory(Folder, /*IgnoreExisting=*/false))
    return cannotMakeFolder(EC);
  return Folder;
}

std::string tilefit::readOrEmpty(const Twine &Path) {
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}
