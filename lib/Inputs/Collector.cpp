//===- Collector.cpp - Find the device code under some paths --------------===//

#include "Collector.h"
#include "PTX/IR/Reader.h"
#include "Readers.h"
#include "Support/Files.h"
#include "Support/ParseJSON.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <climits>
#include <set>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;
namespace fs = llvm::sys::fs;

static constexpr unsigned MaxNesting = 4;

Expected<std::unique_ptr<MemoryBuffer>> inputs::mapFile(const Twine &Path) {
  return errorOrToExpected(MemoryBuffer::getFile(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/false));
}

/// The ptxas of the Triton that wrote \p Metadata, which names its libdevice.
static std::string findTritonPtxas(const json::Object &Metadata,
                                   const Unit &U) {
  const json::Array *Libraries = Metadata.getArray("extern_libs");
  if (!Libraries)
    return "";
  // A cubin that does not name its tool is from the older of the two.
  bool IsNewer = !U.Cubins.empty() && U.Cubins[0].Tool == "ptxas-blackwell";
  for (const json::Value &Library : *Libraries) {
    const json::Array *Pair = Library.getAsArray();
    StringRef Path =
        Pair && Pair->size() == 2 ? (*Pair)[1].getAsString().value_or("") : "";
    SmallString<128> Real;
    if (Path.ends_with("/triton/backends/nvidia/lib/libdevice.10.bc") &&
        !fs::real_path(Path.rsplit("/lib/").first + "/bin/ptxas" +
                           (IsNewer ? "-blackwell" : ""),
                       Real) &&
        sys::path::filename(Real).starts_with("ptxas") && fs::can_execute(Real))
      return Real.str().str();
  }
  return "";
}

Expected<bool> inputs::readTritonKernel(Unit &U) {
  std::string Stem = StringRef(U.Name).rsplit('.').first.str();
  if (!fs::is_regular_file(Stem + ".json"))
    return false;
  auto File = expectedToOptional(mapFile(Stem + ".json"));
  std::optional<json::Value> Document;
  if (File)
    Document = expectedToOptional(parseJSON((*File)->getBuffer()));
  const json::Object *Metadata = Document ? Document->getAsObject() : nullptr;
  if (!Metadata || !Metadata->get("num_warps") || !Metadata->get("shared"))
    return false;
  int64_t Warps = Metadata->getInteger("num_warps").value_or(0);
  int64_t Shared = Metadata->getInteger("shared").value_or(-1);
  if (Warps < 1 || Warps > 1024 || Shared < 0)
    return createStringError("its metadata has a bad 'num_warps' or 'shared'");
  U.Threads = Warps * 32;
  U.DynamicShared = Shared;
  U.HasAllTexts = true;

  if (fs::is_regular_file(Stem + ".cubin")) {
    auto Binary = mapFile(Stem + ".cubin");
    if (!Binary)
      return Binary.takeError();
    if (Error E =
            readCubin((*Binary)->getBuffer()).moveInto(U.Cubins.emplace_back()))
      return E;
  }
  if (fs::is_regular_file(Stem + ".ptx")) {
    PTXImage &Image = U.Texts.emplace_back();
    if (Error E = readInput(Stem + ".ptx").moveInto(Image.Text))
      return E;
    Image.Arguments = Metadata->getString("ptx_options").value_or("");
    if (Metadata->getBoolean("enable_fp_fusion") == false)
      Image.Arguments += " --fmad=false";
  }
  U.Ptxas = findTritonPtxas(*Metadata, U);
  return true;
}

namespace {

enum class Format : uint8_t { Other, PTX, Dump, ELF, FatBinary, Archive, Zip };

class Collector {
public:
  Collector(ArrayRef<std::string> Paths, const SurveyOptions &Options,
            SurveyObserver &Observer)
      : Paths(Paths), Options(Options), Observer(Observer) {}
  std::vector<Unit> run();

private:
  void check(StringRef Name, Error E);
  void addFolder(const std::string &Path);
  Error addFile(const std::string &Path, bool IsNamed);
  void addMember(StringRef Parent, StringRef Name, Expected<StringRef> Bytes,
                 unsigned Depth);
  Error addBytes(const std::string &Name, StringRef Bytes, Format Kind,
                 unsigned Depth);
  Error addArchive(const std::string &Name, StringRef Bytes, unsigned Depth);
  bool isAmongInputs(StringRef RealPath) const;

  ArrayRef<std::string> Paths;
  const SurveyOptions &Options;
  SurveyObserver &Observer;
  std::vector<Unit> Units;
  /// A library often has several links to it.
  std::set<fs::UniqueID> Seen;
  Allowance Room;
};

} // namespace

/// A file that the user did not name is passed over unless it looks like code.
static Format identify(StringRef Name, StringRef Start, bool IsNamed) {
  StringRef Extension = sys::path::extension(Name);
  if (Start.starts_with(ELF::ElfMagic))
    return Format::ELF;
  if (isFatBinary(Start))
    return Format::FatBinary;
  if (Start.starts_with(object::ArchiveMagic) ||
      (IsNamed && Start.starts_with(object::ThinArchiveMagic)))
    return Format::Archive;
  // Data sets and checkpoints are zip files too.
  if (Extension == ".whl" ||
      (Start.starts_with("PK\3\4") && (IsNamed || Extension == ".zip")))
    return Format::Zip;
  if (isDump(Start))
    return Format::Dump;
  if (Extension == ".cubin")
    return Format::ELF;
  if (Extension == ".fatbin")
    return Format::FatBinary;
  return IsNamed || Extension == ".ptx" ? Format::PTX : Format::Other;
}

void Collector::check(StringRef Name, Error E) {
  if (E)
    Observer.fail(Location{Name.str()}.str() +
                  ": error: cannot read it: " + toString(std::move(E)));
}

void Collector::addMember(StringRef Parent, StringRef Name,
                          Expected<StringRef> Bytes, unsigned Depth) {
  std::string Whole = (Parent + "(" + Name + ")").str();
  check(Whole, Bytes ? addBytes(Whole, *Bytes, identify(Name, *Bytes, false),
                                Depth + 1)
                     : Bytes.takeError());
}

/// llvm::object::Archive would bring the readers of IR into the tool, with
/// their command-line options and their shared libraries.
Error Collector::addArchive(const std::string &Name, StringRef Bytes,
                            unsigned Depth) {
  if (!Bytes.consume_front(object::ArchiveMagic))
    return createStringError("a thin archive holds no code; name its objects");
  if (Error E = Room.spend(Bytes.size()))
    return E;
  StringRef LongNames;
  while (!Bytes.empty() && !Room.isSpent()) {
    constexpr size_t HeaderSize = sizeof(object::UnixArMemHdrType);
    uint64_t Size = 0, Offset = 0;
    if (Bytes.size() < HeaderSize ||
        Bytes.substr(48, 10).rtrim().getAsInteger(10, Size) ||
        Size > Bytes.size() - HeaderSize)
      return createStringError("the archive is damaged");
    StringRef Member = Bytes.take_front(16).rtrim();
    StringRef Contents = Bytes.substr(HeaderSize, Size);
    Bytes = Bytes.substr(HeaderSize + alignTo(Size, 2));
    if (Member == "//")
      LongNames = Contents;
    else if (!Member.consume_front("/"))
      addMember(Name, Member.rtrim('/'), Contents, Depth);
    else if (to_integer(Member, Offset, 10))
      addMember(Name, LongNames.substr(Offset, PATH_MAX).split("/\n").first,
                Contents, Depth);
  }
  return Error::success();
}

Error Collector::addBytes(const std::string &Name, StringRef Bytes, Format Kind,
                          unsigned Depth) {
  if ((Kind == Format::Archive || Kind == Format::Zip) && Depth == MaxNesting) {
    Room.forfeit();
    return createStringError("archives are nested more than " +
                             Twine(MaxNesting) + " deep");
  }
  if (Kind != Format::Other)
    Observer.progress("reading " + Location{Name}.str());
  // What is read of a file before it fails is still reported.
  Unit U{Name};
  scope_exit Keep([&] {
    if (!U.Cubins.empty() || !U.Texts.empty())
      Units.push_back(std::move(U));
  });
  switch (Kind) {
  case Format::Other:
    return Error::success();
  case Format::Archive:
    return addArchive(Name, Bytes, Depth);
  case Format::Zip:
    return forEachZipMember(
        Bytes, Room,
        [](StringRef Member, StringRef Start) {
          return identify(Member, Start, false) != Format::Other;
        },
        [&](StringRef Member, Expected<StringRef> Contents) {
          addMember(Name, Member, std::move(Contents), Depth);
        });
  case Format::PTX:
    if (Bytes.size() > ptx::MaxTextSize)
      return createStringError(ptx::TooLargeMessage);
    U.Texts.push_back({MemoryBuffer::getMemBufferCopy(Bytes, Name)});
    break;
  case Format::Dump:
    readDump(Bytes, U);
    break;
  case Format::ELF:
    if (!Bytes.starts_with(ELF::ElfMagic))
      return createStringError("it is no cubin");
    return readELF(Bytes, U, Room);
  case Format::FatBinary:
    if (!isFatBinary(Bytes))
      return createStringError("it is no fat binary");
    return readFatBinaries(Bytes, U, Room);
  }
  return Error::success();
}

bool Collector::isAmongInputs(StringRef RealPath) const {
  return any_of(Paths, [&](StringRef Path) {
    SmallString<128> Folder;
    if (fs::real_path(Path, Folder))
      return false;
    if (!fs::is_directory(Folder))
      sys::path::remove_filename(Folder);
    return RealPath.starts_with((Folder.str().rtrim('/') + "/").str());
  });
}

Error Collector::addFile(const std::string &Path, bool IsNamed) {
  Room = {};
  if (Path == "-" || !fs::is_regular_file(Path)) {
    auto Stream = readInput(Path);
    if (!Stream) {
      Observer.fail(toString(Stream.takeError()));
      return Error::success();
    }
    std::string Name = (*Stream)->getBufferIdentifier().str();
    StringRef Bytes = (*Stream)->getBuffer();
    check(Name, addBytes(Name, Bytes, identify(Name, Bytes, true), 0));
    return Error::success();
  }
  auto IsNew = [&](const Twine &File) {
    fs::UniqueID ID;
    return fs::getUniqueID(File, ID) || Seen.insert(ID).second;
  };
  if (!IsNew(Path))
    return Error::success();

  Unit U{Path};
  if (IsNamed && Path.ends_with(".cu")) {
    Observer.progress("compiling " + Location{Path}.str());
    if (Error E = readSource(Options.Nvcc, Options.NvccFlags,
                             Options.Architectures, U))
      return E;
    Units.push_back(std::move(U));
    return Error::success();
  }
  if (Path.ends_with(".ptx") || Path.ends_with(".cubin")) {
    Expected<bool> IsTriton = readTritonKernel(U);
    if (!IsTriton)
      return IsTriton.takeError();
    if (*IsTriton) {
      for (StringRef Extension : {".ptx", ".cubin"})
        IsNew(StringRef(Path).rsplit('.').first + Extension);
      // A program that came with the input is not run.
      if (isAmongInputs(U.Ptxas))
        U.Ptxas.clear();
      Units.push_back(std::move(U));
      return Error::success();
    }
  }
  auto File = mapFile(Path);
  if (!File)
    return File.takeError();
  StringRef Bytes = (*File)->getBuffer();
  return addBytes(Path, Bytes, identify(Path, Bytes, IsNamed), 0);
}

void Collector::addFolder(const std::string &Path) {
  std::vector<std::string> Entries;
  std::error_code EC;
  for (fs::directory_iterator It(Path, EC), End; !EC && It != End;
       It.increment(EC))
    Entries.push_back(It->path());
  check(Path, errorCodeToError(EC));
  sort(Entries);
  for (const std::string &Entry : Entries) {
    if (fs::get_file_type(Entry, /*Follow=*/false) ==
        fs::file_type::directory_file)
      addFolder(Entry);
    else if (fs::is_regular_file(Entry))
      check(Entry, addFile(Entry, /*IsNamed=*/false));
  }
}

std::vector<Unit> Collector::run() {
  for (const std::string &Path : Paths) {
    if (Path != "-" && fs::is_directory(Path))
      addFolder(Path);
    else
      check(Path, addFile(Path, /*IsNamed=*/true));
  }
  return std::move(Units);
}

std::vector<Unit> inputs::collect(ArrayRef<std::string> Paths,
                                  const SurveyOptions &Options,
                                  SurveyObserver &Observer) {
  return Collector(Paths, Options, Observer).run();
}
