//===- RunInputs.cpp - The device code that a run has seen ----------------===//

#include "RunInputs.h"
#include "Collector.h"
#include "Support/Scratch.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;

namespace {

/// A program may remove its caches before it ends.
class Indifferent final : public SurveyObserver {
  void progress(const Twine &) override {}
  void fail(const Twine &) override {}
};

class RunReader {
public:
  explicit RunReader(bool WantsUnits) : WantsUnits(WantsUnits) {}

  void addBuilt(StringRef Digest, const std::string &Path);
  void addCode(const std::string &Path, bool IsStock);

  RunContents Contents;

private:
  void add(const Record &Module);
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
  if (!WantsUnits || Module.Kernels.empty())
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

void RunReader::addCode(const std::string &Path, bool IsStock) {
  Indifferent Observer;
  SurveyOptions Options;
  Options.PrefersSass = true;
  for (Unit &File : collect(Path, Options, Observer))
    for (Cubin &Image : File.Cubins) {
      if (Image.Kernels.empty() || !Seen.insert(Image.Digest).second)
        continue;
      if (std::optional<Record> Module = findRecord(Image.Digest)) {
        add(*Module);
        continue;
      }
      for (const CubinKernel &K : Image.Kernels)
        Contents.Kernels.push_back({K.Name});
      Contents.NumUnknown += IsStock ? 0 : Image.Kernels.size();
      if (WantsUnits)
        addUnit().Cubins.push_back(std::move(Image));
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
  for (StringRef Kind : {"built-", "stock-", "cached-"})
    for (const std::string &Path : Paths) {
      StringRef Name = sys::path::filename(Path);
      if (!Name.consume_front(Kind))
        continue;
      if (Kind == "built-")
        Reader.addBuilt(Name, Path);
      else
        Reader.addCode(Path, Kind == "stock-");
    }
  return std::move(Reader.Contents);
}
