//===- NvidiaTools.cpp - Get device code from cuobjdump and nvcc ----------===//

#include "Readers.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Support/Scratch.h"
#include "Toolchain/Nvdisasm.h"
#include "tilefit/Driver/Assembler.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::support;
using namespace tilefit;
using namespace tilefit::inputs;
namespace fs = llvm::sys::fs;

namespace {

struct FatHeader {
  ulittle32_t Magic;
  ulittle16_t Version, HeaderSize;
  ulittle64_t Size;
};

struct ImageHeader {
  ulittle32_t Kind, HeaderSize;
  ulittle64_t Size;
  char Target[16];
  /// The offset and the length of the source's name.
  ulittle64_t Name;
  char Flags[16];
  ulittle64_t UnpackedSize;
};

} // namespace

/// Runs a tool whose output goes to \p Folder, and gives what it prints.
static Expected<std::string> runTool(StringRef Tool, Invocation Call,
                                     const std::string &Folder) {
  Call.In = "/dev/null";
  Call.Out = Call.Err = Folder + "/log";
  Call.Variables["TMPDIR"] = Folder;
  if (Error E = Call.limitTime(Assembler().TimeoutSeconds))
    return E;
  Expected<int> Status = Call.run();
  if (!Status)
    return Status.takeError();
  std::string Log = readOrEmpty(Call.Out);
  if (*Status == 0)
    return Log;
  std::string Message = Tool.str() + " ends with status " + itostr(*Status);
  for (StringRef Line : split(StringRef(Log).trim(), '\n'))
    if (!Line.starts_with("Extracting "))
      Message += "\n" + Line.str();
  return createStringError(Message);
}

/// \p Arguments has those of ptxas for each PTX file, by its name.
static Error readImages(StringRef Folder, Unit &U,
                        const StringMap<StringRef> &Arguments = {}) {
  std::vector<std::string> Paths;
  std::error_code EC;
  for (fs::directory_iterator It(Folder, EC), End; !EC && It != End;
       It.increment(EC))
    if (It->path().ends_with(".ptx") || It->path().ends_with(".cubin"))
      Paths.push_back(It->path());
  sort(Paths,
       [](StringRef A, StringRef B) { return A.compare_numeric(B) < 0; });
  for (StringRef Path : Paths) {
    auto File = mapFile(Path);
    if (!File)
      return File.takeError();
    StringRef Bytes = (*File)->getBuffer(), Name = sys::path::filename(Path);
    if (Name.ends_with(".ptx"))
      U.Texts.push_back(
          {MemoryBuffer::getMemBufferCopy(Bytes, U.Name + "(" + Name + ")"),
           Arguments.lookup(Name).str()});
    else if (Error E = readCubin(Bytes).moveInto(U.Cubins.emplace_back()))
      return E;
  }
  return errorCodeToError(EC);
}

bool inputs::isFatBinary(StringRef Bytes) {
  return Bytes.starts_with("\x50\xed\x55\xba");
}

/// Reads the cubins that lie in the fat binaries as they are, and copies the
/// other images for cuobjdump. They lose the names of their sources, as it
/// would name its files after those, and write one over another.
static Error sortImages(StringRef Bytes, Unit &U, Allowance &Room,
                        raw_ostream &OS) {
  auto Take = []<typename Header>(StringRef &From, Header &Fields,
                                  StringRef &Extra, StringRef &Body) {
    if (From.size() < sizeof(Header))
      return false;
    std::memcpy(&Fields, From.bytes_begin(), sizeof(Header));
    if (Fields.HeaderSize < sizeof(Header) || Fields.HeaderSize > From.size() ||
        Fields.Size > From.size() - Fields.HeaderSize)
      return false;
    Extra = From.slice(sizeof(Header), Fields.HeaderSize);
    Body = From.substr(Fields.HeaderSize, Fields.Size);
    From = From.drop_front(Fields.HeaderSize + Fields.Size);
    return true;
  };
  while (!(Bytes = Bytes.ltrim('\0')).empty()) {
    FatHeader Fat;
    StringRef Extra, Images, Body;
    if (!isFatBinary(Bytes) || !Take(Bytes, Fat, Extra, Images))
      return createStringError("a fat binary is damaged");
    while (!Images.empty()) {
      ImageHeader Image;
      if (!Take(Images, Image, Extra, Body))
        return createStringError("a fat binary is damaged");
      if (Error E = Room.spend(std::max(Image.Size, Image.UnpackedSize)))
        return E;
      if (Body.starts_with(ELF::ElfMagic)) {
        if (Error E = readCubin(Body).moveInto(U.Cubins.emplace_back()))
          return E;
        continue;
      }
      Image.Name = 0;
      Fat.HeaderSize = sizeof(Fat);
      Fat.Size = Image.HeaderSize + Image.Size;
      OS.write(reinterpret_cast<char *>(&Fat), sizeof(Fat));
      OS.write(reinterpret_cast<char *>(&Image), sizeof(Image))
          << Extra << Body;
    }
  }
  return Error::success();
}

Error inputs::readFatBinaries(StringRef Bytes, Unit &U, Allowance &Room) {
  ScratchFolder Scratch;
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();
  std::error_code EC;
  raw_fd_ostream OS(*Folder + "/image.fatbin", EC);
  if (EC)
    return createStringError("cannot write a temporary file: " + EC.message());
  Error Copied = sortImages(Bytes, U, Room, OS);
  bool IsEmpty = OS.tell() == 0;
  OS.close();
  EC = OS.error();
  OS.clear_error();
  if (Copied || IsEmpty)
    return Copied;
  if (EC)
    return createStringError("cannot write a temporary file: " + EC.message());

  Expected<std::string> Cuobjdump = findCuobjdump();
  if (!Cuobjdump)
    return Cuobjdump.takeError();
  SmallString<128> Program(*Cuobjdump);
  std::ignore = fs::make_absolute(Program);
  // It extracts only into its working directory.
  Expected<std::string> Log = runTool(
      "cuobjdump",
      {"/bin/sh",
       {"-c", R"(cd "$1" && exec "$0" -xelf all -xptx all image.fatbin)",
        Program.str().str(), *Folder}},
      *Folder);
  if (!Log)
    return Log.takeError();
  StringMap<StringRef> Arguments;
  for (StringRef Line : split(*Log, '\n'))
    if (Line.starts_with("Extracting PTX"))
      Arguments.insert(Line.split(": ").second.split(' '));
  return readImages(*Folder, U, Arguments);
}

static bool beginsPart(StringRef Line) {
  return Line.starts_with("Fatbin ") || Line.starts_with("member ");
}

bool inputs::isDump(StringRef Text) {
  Text = Text.take_front(4096).ltrim();
  return beginsPart(Text) && Text.contains(" code:");
}

void inputs::readDump(StringRef Text, Unit &U) {
  const char *Start = nullptr;
  StringRef Arguments;
  size_t Lines = 0, LinesBefore = 0;
  auto Finish = [&](const char *End) {
    // Blank lines keep the dump's line numbers, as long as that is cheap.
    bool KeepsLines = LinesBefore < 200000;
    if (Start)
      U.Texts.push_back({MemoryBuffer::getMemBufferCopy(
                             std::string(KeepsLines ? LinesBefore : 0, '\n') +
                                 std::string(Start, End),
                             KeepsLines ? U.Name
                                        : U.Name + "(from line " +
                                              utostr(LinesBefore + 1) + ")"),
                         Arguments.str()});
    Start = nullptr;
    Arguments = "";
  };
  for (StringRef Line : split(Text, '\n')) {
    if (beginsPart(Line)) {
      Finish(Line.begin());
    } else if (!Start && Line.starts_with(".version")) {
      Start = Line.begin();
      LinesBefore = Lines;
    } else if (!Start && Line.consume_front("ptxasOptions =")) {
      Arguments = Line;
    }
    ++Lines;
  }
  Finish(Text.end());
}

Error inputs::readSource(StringRef Nvcc, ArrayRef<std::string> NvccFlags,
                         ArrayRef<std::string> Architectures, Unit &U) {
  Invocation Call;
  if (Error E = findCUDATool("nvcc", Nvcc).moveInto(Call.Program))
    return E;
  ScratchFolder Scratch;
  Expected<std::string> Folder = Scratch.makeFolder();
  if (!Folder)
    return Folder.takeError();

  // The flags may be a whole line of a build, with its phase and its outputs.
  bool HasTarget = false;
  for (size_t I = 0; I < NvccFlags.size(); ++I) {
    StringRef Flag = NvccFlags[I], Name = Flag.split('=').first;
    auto Is = [&](std::initializer_list<StringRef> Names) {
      return is_contained(Names, Name);
    };
    HasTarget |=
        Is({"-arch", "--gpu-architecture", "-gencode", "--generate-code"});
    if (Name.starts_with("-X") && Name == Flag && I + 1 < NvccFlags.size())
      append_range(Call.Args, std::array{Flag.str(), NvccFlags[++I]});
    else if (Is({"-o", "--output-file", "-MF", "-MT", "--keep-dir"}))
      I += Name == Flag;
    else if (Is({"-dc", "--device-c"}))
      Call.Args.emplace_back("-rdc=true");
    else if (!Is({"-c", "--compile", "-ptx", "--ptx", "-cubin", "--cubin",
                  "-fatbin", "--fatbin", "-MD", "-MMD"}))
      Call.Args.push_back(Flag.str());
  }
  for (StringRef Name : HasTarget ? ArrayRef<std::string>() : Architectures) {
    Architecture Arch = Architecture::parse(Name).value_or(Architecture());
    // With the suffix, the source may use all that the GPU has.
    if (Arch.SM >= 90 && !Arch.hasSuffix())
      Arch.Features = Architecture::Suffix::Specific;
    Call.Args.push_back("-gencode=arch=compute_" + Arch.str().substr(3) +
                        ",code=" + Arch.str());
  }
  append_range(Call.Args, std::array<std::string, 8>{
                              "-fatbin", "-lineinfo", "--keep", "--keep-dir",
                              *Folder, "-o", *Folder + "/out.fatbin", U.Name});
  if (Error E = runTool("nvcc", Call, *Folder).takeError())
    return E;

  U.HasAllTexts = true;
  if (SmallString<128> Real; !fs::real_path(Call.Program, Real))
    if (std::string Beside = (sys::path::parent_path(Real) + "/ptxas").str();
        fs::can_execute(Beside))
      U.Ptxas = Beside;
  return readImages(*Folder, U);
}
