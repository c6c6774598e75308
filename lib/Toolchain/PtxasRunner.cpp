//===- PtxasRunner.cpp - Run ptxas on texts -------------------------------===//

#include "PtxasRunner.h"
#include "Cache.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "Support/Scratch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <cstring>

using namespace llvm;
using namespace tilefit;

Expected<int> PtxasRun::replay(const PtxasCommand &Command) const {
  outs() << Out;
  outs().flush();
  errs() << Err;
  // The caller may hold the file open, so it is not replaced by another.
  if (!Binary.empty())
    if (std::error_code EC = writeInPlace(Command.getOutput(), Binary))
      return createStringError("cannot write '" + Command.getOutput() +
                               "': " + EC.message());
  return Status;
}

std::string PtxasRequest::getKey() const {
  BLAKE3 Hash;
  auto Add = [&](StringRef Part) {
    Hash.update(utostr(Part.size()) + ":");
    Hash.update(Part);
  };
  Add(Command.Arch);
  for_each(Command.Flags, Add);
  for (const Source &In : Sources) {
    Add(In.Text);
    // ptxas puts the time and size of each source file into the line table.
    for (StringRef Rest : drop_begin(split(In.Text, ".file"))) {
      sys::fs::file_status File;
      if (!sys::fs::status(Rest.split('"').second.split('"').first, File))
        Add(itostr(sys::toTimeT(File.getLastModificationTime())) + " " +
            utostr(File.getSize()));
    }
  }
  return toHex(Hash.final());
}

namespace {

/// The temporary files of one run.
class Workspace {
public:
  explicit Workspace(bool KeepsNames) : KeepsNames(KeepsNames) {}

  Error add(StringRef Name, StringRef Contents, std::string &Path) {
    if (!KeepsNames) {
      Expected<ScratchFile> File =
          ScratchFile::create(Name.rsplit('.').second, Contents);
      if (!File)
        return File.takeError();
      Path = Files.emplace_back(std::move(*File)).getPath();
      return Error::success();
    }
    if (Error E = Scratch.makeFolder().moveInto(Path))
      return E;
    Path += "/" + Name.str();
    if (std::error_code EC = writeInPlace(Path, Contents))
      return createStringError("cannot write '" + Path + "': " + EC.message());
    return Error::success();
  }

private:
  bool KeepsNames;
  std::vector<ScratchFile> Files;
  ScratchFolder Scratch;
};

} // namespace

PtxasRunner::PtxasRunner(std::string Program) : Program(std::move(Program)) {}

PtxasRunner::~PtxasRunner() = default;

Expected<PtxasRun> PtxasRunner::execute(const PtxasRequest &Request,
                                        bool InPlainASCII) const {
  PtxasCommand Command = Request.Command;
  // With -g the cubin holds the file's name, though not its folder.
  bool KeepsNames = !is_contained(Command.Inputs, Unnamed);
  Workspace Files(KeepsNames);
  for (auto [In, Path] : zip(Request.Sources, Command.Inputs)) {
    bool Converts = In.HasOddBytes && InPlainASCII;
    if (In.IsOnDisk && !Converts)
      continue;
    std::string Name = KeepsNames ? sys::path::filename(Path).str() : "in.ptx";
    if (Error E = Files.add(
            Name, Converts ? StringRef(toPlainASCII(In.Text)) : In.Text, Path))
      return E;
  }
  bool KeepsBinary = !Request.InPlace && !Command.isVirtual();
  if (KeepsBinary)
    if (Error E = Files.add("out.cubin", "", Command.Output))
      return E;

  Invocation Call{Program, Command.spell(), "/dev/null"};
  for (std::string *Stream : {&Call.Out, &Call.Err})
    if (Error E = Files.add("ptxas.log", "", *Stream))
      return E;
  if (Request.TimeoutSeconds)
    if (Error E = Call.limitTime(*Request.TimeoutSeconds))
      return E;
  PtxasRun Run;
  if (Error E = Call.run().moveInto(Run.Status))
    return E;
  Run.Out = readOrEmpty(Call.Out);
  Run.Err = readOrEmpty(Call.Err);
  if (KeepsBinary)
    Run.Binary = readOrEmpty(Command.Output);
  if (Run.Status == 0 && !Request.InPlace)
    if (Error E = checkWritten(Run.Binary))
      return E;
  // The temporary name means nothing to a user, and differs in each run.
  for (auto [Path, Name] : zip(Command.Inputs, Request.Command.Inputs))
    Run.Err = join(split(Run.Err, Path), Name);
  return Run;
}

const PtxasCache *PtxasRunner::getCache(const PtxasRequest &Request) {
  // A file that could not be read has no text to go by.
  if (Request.InPlace || !PtxasCache::covers(Request.Command.Flags) ||
      any_of(Request.Sources, [](auto &In) { return In.Text.empty(); }))
    return nullptr;
  std::call_once(CacheOpened, [&] {
    if (std::optional<PtxasCache> Opened = PtxasCache::open(Program))
      Cache = std::make_unique<PtxasCache>(std::move(*Opened));
  });
  return Cache.get();
}

std::optional<PtxasRun> PtxasRunner::lookup(const PtxasRequest &Request) {
  std::string Key = Request.getKey();
  std::scoped_lock Lock(RunsLock);
  auto Known = Runs.find(Key);
  return Known == Runs.end() ? std::nullopt : std::optional(Known->second);
}

Expected<PtxasRun> PtxasRunner::run(const PtxasRequest &Request) {
  if (std::optional<PtxasRun> Known = lookup(Request))
    return std::move(*Known);
  std::string Key = Request.getKey();
  const PtxasCache *Disk = getCache(Request);
  std::optional<PtxasRun> Run = Disk ? Disk->load(Key) : std::nullopt;
  if (!Run) {
    if (Error E = execute(Request, /*InPlainASCII=*/false).moveInto(Run))
      return E;
    // A ptxas that takes a path as it is written makes the better debug info.
    if (Run->Status > 0 &&
        any_of(Request.Sources, [](auto &In) { return In.HasOddBytes; }))
      if (Error E = execute(Request, /*InPlainASCII=*/true).moveInto(Run))
        return E;
    // The next file with this text may have another name.
    auto IsLogged = [&](StringRef Name) {
      return StringRef(Run->Err).contains(Name);
    };
    // And this one may have changed before ptxas read it.
    auto IsAsRead = [](const PtxasRequest::Source &In, StringRef Path) {
      return !In.IsOnDisk || readOrEmpty(Path) == In.Text;
    };
    if (Disk && Run->Status == 0 && none_of(Request.Command.Inputs, IsLogged) &&
        std::ranges::equal(Request.Sources, Request.Command.Inputs, IsAsRead))
      Disk->store(Key, *Run);
  }
  if (!Request.InPlace && Run->Status >= 0) {
    std::scoped_lock Lock(RunsLock);
    Runs[Key] = *Run;
  }
  return std::move(*Run);
}

Expected<Assembly> PtxasRunner::assemble(const PtxasRequest &Request) {
  Expected<PtxasRun> Run = run(Request);
  if (!Run)
    return Run.takeError();
  if (Run->Status < 0)
    return createStringError("cannot run '" + Program +
                             "': " + strsignal(-Run->Status));
  Assembly Result = parseAssemblerLog(Run->Out + Run->Err);
  Result.Accepted = Run->Status == 0;
  Result.Binary = std::move(Run->Binary);
  return Result;
}

Expected<Assembly> PtxasRunner::assemble(StringRef PTX, StringRef Arch,
                                         ArrayRef<std::string> Flags,
                                         unsigned TimeoutSeconds) {
  std::string Text = toPlainASCII(PTX);
  PtxasRequest Request{.Command = {.Flags = {"-v"},
                                   .Inputs = {Unnamed.str()},
                                   .Arch = Arch.str()},
                       .Sources = {{Text}},
                       .TimeoutSeconds = TimeoutSeconds};
  append_range(Request.Command.Flags, Flags);
  return assemble(Request);
}
