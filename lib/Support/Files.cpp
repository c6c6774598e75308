//===- Files.cpp - Files that are written whole or not at all -------------===//

#include "Files.h"
#include "PTX/IR/Reader.h"
#include "Scratch.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"
#include <filesystem>

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

static Error fail(StringRef Path, StringRef Verb, const Twine &Why) {
  return createStringError(Path + ": error: cannot " + Verb + " it: " + Why);
}

/// A file is refused by its size, and a stream as soon as it is too long.
static Error readAll(fs::file_t File, SmallVectorImpl<char> &Text) {
  fs::file_status Status;
  uint64_t Size = fs::status(File, Status) ? 0 : Status.getSize();
  constexpr size_t Step = 1 << 16;
  while (Size <= ptx::MaxTextSize) {
    size_t Done = Text.size(), Count = 0;
    Text.resize_for_overwrite(Size + Step);
    if (Error E = fs::readNativeFile(File, MutableArrayRef(Text).slice(Done))
                      .moveInto(Count))
      return E;
    Text.truncate(Done + Count);
    if (Count == 0)
      return Error::success();
    Size = Text.size();
  }
  return createStringError(ptx::TooLargeMessage);
}

Expected<std::unique_ptr<MemoryBuffer>> tilefit::readInput(StringRef Path) {
  bool IsStandard = Path == "-";
  StringRef Name = IsStandard ? "<stdin>" : Path;
  Expected<fs::file_t> File =
      IsStandard ? fs::getStdinHandle() : fs::openNativeFileForRead(Path);
  if (!File)
    return fail(Name, "read", toString(File.takeError()));
  SmallVector<char, 0> Text;
  Error E = readAll(*File, Text);
  if (!IsStandard)
    std::ignore = fs::closeFile(*File);
  if (E)
    return fail(Name, "read", toString(std::move(E)));
  return std::make_unique<SmallVectorMemoryBuffer>(std::move(Text), Name);
}

/// Takes the stream's error, which would otherwise be fatal.
static std::error_code write(StringRef Path, StringRef Contents,
                             fs::OpenFlags Flags = fs::OF_None) {
  std::error_code EC;
  raw_fd_ostream OS(Path, EC, Flags);
  if (EC)
    return EC;
  OS << Contents;
  // A network file system may report a full disk only at the close.
  Path == "-" ? OS.flush() : OS.close();
  EC = OS.error();
  OS.clear_error();
  return EC;
}

std::error_code tilefit::writeInPlace(StringRef Path, StringRef Contents) {
  std::error_code EC = write(Path, Contents);
  // A build tool would take the truncated file for an up-to-date one.
  if (EC && Path != "-" && fs::can_write(Path) &&
      fs::get_file_type(Path, /*Follow=*/false) == fs::file_type::regular_file)
    std::ignore = fs::remove(Path);
  return EC;
}

/// The file that writing to \p Path reaches, even if it does not exist yet.
static ErrorOr<std::string> followLinks(std::filesystem::path Path) {
  constexpr int MaxLinks = 40; // As in Linux.
  for (int Links = 0; Links <= MaxLinks; ++Links) {
    std::error_code NoLink;
    std::filesystem::path Next = std::filesystem::read_symlink(Path, NoLink);
    if (NoLink)
      return Path.string();
    Path = Path.parent_path() / Next;
  }
  return make_error_code(std::errc::too_many_symbolic_link_levels);
}

static std::error_code writeAndRename(StringRef Path, StringRef Contents) {
  ErrorOr<std::string> Followed = followLinks(Path.str());
  if (!Followed)
    return Followed.getError();
  StringRef Target = *Followed;
  ErrorOr<std::string> Temp = makeUniqueFile(
      sys::path::parent_path(Target), "tmp", fs::all_read | fs::all_write);
  if (!Temp)
    return Temp.getError();
  scope_exit Cleanup([&] { removeUniqueFile(*Temp); });
  if (std::error_code EC = write(*Temp, Contents))
    return EC;
  if (ErrorOr<fs::perms> Permissions = fs::getPermissions(Target))
    std::ignore = fs::setPermissions(*Temp, *Permissions);
  return fs::rename(*Temp, Target);
}

Error tilefit::writeOutput(StringRef Path, StringRef Contents) {
  // A device, a pipe or a file that the caller has opened cannot be replaced.
  bool IsStream = Path == "-" || Path.starts_with("/dev/std") ||
                  Path.starts_with("/dev/fd/") ||
                  Path.starts_with("/proc/self/fd/") ||
                  (fs::exists(Path) && !fs::is_regular_file(Path));
  if (std::error_code EC = IsStream ? write(Path, Contents, fs::OF_Append)
                                    : writeAndRename(Path, Contents))
    return fail(Path == "-" ? "<stdout>" : Path, "write", EC.message());
  return Error::success();
}
