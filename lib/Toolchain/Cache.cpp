//===- Cache.cpp - Runs of ptxas, kept on disk ----------------------------===//
//
// An entry is "CHECKSUM OUT-SIZE ERR-SIZE ", the two streams and the cubin. It
// is renamed into place whole. llvm::localCache would install signal handlers,
// and treats some failures as fatal, so only LLVM's pruning is used.
//
//===----------------------------------------------------------------------===//

#include "Cache.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Support/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace tilefit;
namespace fs = llvm::sys::fs;

static constexpr uint64_t MaxBytes = 1 << 30, MaxEntries = 20'000;

static std::string getChecksum(StringRef Bytes) {
  return utohexstr(xxh3_64bits(Bytes));
}

/// A digest of \p Program; empty if it is a mere wrapper. Reading it takes
/// 10 ms, so a note in \p Folder keeps the digest while the file is untouched.
static std::string identify(StringRef Program, StringRef Banner,
                            StringRef Folder) {
  struct stat Status;
  if (stat(Program.str().c_str(), &Status) != 0)
    return "";
  std::string Stamp =
      formatv("{0} {1} {2} {3}.{4} ", Status.st_dev, Status.st_ino,
              Status.st_size, Status.st_ctim.tv_sec, Status.st_ctim.tv_nsec);
  std::string Path = (Folder + "/ptxas-" + getChecksum(Program)).str();
  auto MakeNote = [&](StringRef Digest) {
    return Digest.str() + " " + getChecksum(Stamp + Digest.str());
  };
  std::string Note = readOrEmpty(Path);
  if (StringRef Digest = StringRef(Note).split(' ').first;
      Note == MakeNote(Digest))
    return Digest.str();

  auto File = MemoryBuffer::getFile(Program, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  StringRef Image = File ? (*File)->getBuffer() : "";
  // A copy of tilefit-ptxas has the banners too.
  if (!Image.starts_with(ELF::ElfMagic) || !Image.contains(Banner) ||
      Image.contains("TILEFIT_CACHE"))
    return "";
  std::string Digest = getChecksum(Image);
  if (!fs::create_directories(Folder, /*IgnoreExisting=*/true, fs::owner_all))
    consumeError(writeOutput(Path, MakeNote(Digest)));
  return Digest;
}

std::optional<PtxasCache> PtxasCache::openForRecords() {
  SmallString<128> Folder(getVariable("TILEFIT_CACHE"));
  if (Folder == "off")
    return std::nullopt;
  if (Folder.empty()) {
    if (!sys::path::cache_directory(Folder))
      return std::nullopt;
    sys::path::append(Folder, "tilefit");
  }
  PtxasCache Cache;
  Cache.Folder = Folder.str();
  Cache.Identity = "record";
  return Cache;
}

std::optional<PtxasCache> PtxasCache::open(StringRef Program,
                                           StringRef Banner) {
  std::optional<PtxasCache> Cache = openForRecords();
  if (Cache)
    Cache->Identity = identify(Program, Banner, Cache->Folder);
  return Cache && !Cache->Identity.empty() ? Cache : std::nullopt;
}

bool PtxasCache::covers(ArrayRef<std::string> Flags) {
  // Not -g, with which the cubin names its input.
  static constexpr StringLiteral Known[] = {"O0",
                                            "O1",
                                            "O2",
                                            "O3",
                                            "c",
                                            "compile-only",
                                            "entry",
                                            "false",
                                            "fmad",
                                            "generate-line-info",
                                            "lineinfo",
                                            "m64",
                                            "maxrregcount",
                                            "opt-level",
                                            "regAllocOptLevel",
                                            "register-usage-level",
                                            "suppress-debug-info",
                                            "true",
                                            "v",
                                            "verbose",
                                            "warn-on-spills",
                                            "warn-spills",
                                            "Werror"};
  return all_of(Flags, [](StringRef Flag) {
    return all_of(Flag, isDigit) ||
           is_contained(Known, Flag.ltrim('-').split('=').first);
  });
}

/// pruneCache touches only files with this prefix.
std::string PtxasCache::getPath(StringRef Key) const {
  return Folder + "/llvmcache-" + Identity + "-" + Key.str();
}

std::optional<PtxasRun> PtxasCache::load(StringRef Key) const {
  std::string Entry = readOrEmpty(getPath(Key));
  auto [Checksum, Rest] = StringRef(Entry).split(' ');
  size_t Out = 0, Err = 0;
  if (Checksum != getChecksum(Rest) || Rest.consumeInteger(10, Out) ||
      !Rest.consume_front(" ") || Rest.consumeInteger(10, Err) ||
      !Rest.consume_front(" "))
    return std::nullopt;
  return PtxasRun{.Out = Rest.substr(0, Out).str(),
                  .Err = Rest.substr(Out, Err).str(),
                  .Binary = Rest.substr(Out + Err).str()};
}

void PtxasCache::store(StringRef Key, const PtxasRun &Run) const {
  int Open = -1;
  if (fs::create_directories(Folder, /*IgnoreExisting=*/true, fs::owner_all) ||
      fs::openFileForRead(Folder, Open))
    return;
  std::string Rest = utostr(Run.Out.size()) + " " + utostr(Run.Err.size()) +
                     " " + Run.Out + Run.Err + Run.Binary;
  consumeError(writeOutput(getPath(Key), getChecksum(Rest) + " " + Rest));
  // pruneCache aborts where the disk's size is unknown. By this name it is
  // known even if the folder is removed meanwhile.
  if (std::string Held = "/proc/self/fd/" + itostr(Open); fs::disk_space(Held))
    pruneCache(Held, {.Interval = std::chrono::minutes(1),
                      .MaxSizePercentageOfAvailableSpace = 10,
                      .MaxSizeBytes = MaxBytes,
                      .MaxSizeFiles = MaxEntries});
  close(Open);
}
