//===- RunInputs.cpp - The device code that a run has seen ----------------===//

#include "RunInputs.h"
#include "Readers.h"
#include "Support/Scratch.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;

namespace {

class RunReader {
public:
  explicit RunReader(bool WantsUnits) : WantsUnits(WantsUnits) {}

  void addBuilt(StringRef Digest, const std::string &Path);
  void addCode(const std::string &Path, bool IsStock);
  void addGroup(StringRef Digest);

  RunContents Contents;

private:
  void add(const Record &Module);
  void add(Cubin Image, bool IsStock);
  Unit &addUnit();

  bool WantsUnits;
  StringSet<> Seen;
};

} // namespace

/// The files are gone when the report is read, so they get numbers.
Unit &RunReader::addUnit() {
  return Contents.Units.emplace_back(
      Unit{"module-" + std::to_string(Contents.Units.size() + 1)});
}

void RunReader::add(const Record &Module) {
  append_range(Contents.Kernels, Module.Kernels);
  if (!WantsUnits || Module.Kernels.empty() || Module.PTX.empty())
    return;
  Unit &U = addUnit();
  U.Texts.push_back(
      {MemoryBuffer::getMemBufferCopy(Module.PTX, U.Name + ".ptx"),
       Module.Arguments});
  U.DynamicShared = Module.DynamicShared;
  U.GPU = Module.Arch;
  if (sys::fs::can_execute(Module.Ptxas))
    U.Ptxas = Module.Ptxas;
}

void RunReader::addBuilt(StringRef Digest, const std::string &Path) {
  if (std::optional<Record> Module = Record::parse(readOrEmpty(Path));
      Module && Seen.insert(Digest).second)
    add(*Module);
}

void RunReader::add(Cubin Image, bool IsStock) {
  std::optional<Record> Module = Record::parse(recall(Image.Digest));
  if (!Module) {
    Module.emplace();
    for (const CubinKernel &K : Image.Kernels)
      Module->Kernels.push_back({K.Name});
    if (IsStock)
      remember(Image.Digest, Module->print(/*WithPTX=*/false));
    else
      Contents.NumUnknown += Image.Kernels.size();
  }
  add(*Module);
  if (WantsUnits && Module->PTX.empty())
    addUnit().Cubins.push_back(std::move(Image));
}

void RunReader::addCode(const std::string &Path, bool IsStock) {
  auto File = expectedToOptional(mapFile(Path));
  StringRef Bytes = File ? (*File)->getBuffer() : "";
  Unit U;
  Allowance Room;
  // A program may remove its caches before it ends.
  consumeError(isFatBinary(Bytes) ? readFatBinaries(Bytes, U, Room)
                                  : readELF(Bytes, U, Room));
  if (U.Cubins.empty())
    readEmbeddedCubins(Bytes, U);
  for (Cubin &Image : U.Cubins)
    if (!Image.Kernels.empty() && Seen.insert(Image.Digest).second)
      add(std::move(Image), IsStock);
}

void RunReader::addGroup(StringRef Digest) {
  std::string Group = recall(("group-" + Digest).str());
  Contents.HasLostSome |= Group.empty();
  for (StringRef Member : split(Group, '\n')) {
    if (Member.empty() || !Seen.insert(Member).second)
      continue;
    if (std::optional<Record> Module = Record::parse(recall(Member)))
      add(*Module);
    else
      Contents.HasLostSome = true;
  }
}

RunContents inputs::readRun(StringRef Folder, bool WantsUnits) {
  std::vector<std::string> Paths;
  std::error_code EC;
  for (sys::fs::directory_iterator File(Folder, EC), End; !EC && File != End;
       File.increment(EC))
    Paths.push_back(File->path());
  sort(Paths);

  // A module may be there in several ways, and the first says the most.
  RunReader Reader(WantsUnits);
  for (StringRef Kind : {"built-", "stock-", "cached-", "group-", "recall-"})
    for (const std::string &Path : Paths) {
      StringRef Name = sys::path::filename(Path);
      if (!Name.consume_front(Kind))
        continue;
      if (Kind == "built-")
        Reader.addBuilt(Name, Path);
      else if (Kind == "group-")
        remember((Kind + Name).str(), readOrEmpty(Path) + "\n");
      else if (Kind == "recall-")
        Reader.addGroup(Name);
      else
        Reader.addCode(Path, Kind == "stock-");
    }
  return std::move(Reader.Contents);
}
