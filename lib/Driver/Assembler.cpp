//===- Assembler.cpp - Run ptxas and read what it says --------------------===//

#include "tilefit/Driver/Assembler.h"
#include "Process.h"
#include "tilefit/Driver/Files.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include <cstring>

using namespace llvm;
using namespace tilefit;

const FunctionUsage *Assembly::getUsage(StringRef Name) const {
  auto It = find_if(Functions,
                    [&](const FunctionUsage &U) { return U.Name == Name; });
  return It == Functions.end() ? nullptr : &*It;
}

/// The number in front of \p Unit: 8 in "8 bytes smem". 0 if there is none.
static uint64_t getCount(StringRef Line, StringRef Unit) {
  size_t End = Line.find(Unit);
  if (End == StringRef::npos)
    return 0;
  StringRef Before = Line.take_front(End).rtrim();
  uint64_t Count = 0;
  Before.substr(Before.find_last_not_of("0123456789") + 1)
      .getAsInteger(10, Count);
  return Count;
}

/// The name behind the last \p Intro, with or without quotes.
static StringRef getName(StringRef Line, StringRef Intro) {
  return Line.rsplit(Intro).second.ltrim("' ").take_while(
      [](char C) { return isAlnum(C) || C == '_' || C == '$' || C == '%'; });
}

Assembly tilefit::parseAssemblerLog(std::string Log) {
  Assembly Result{.Log = std::move(Log)};
  for (StringRef Line : split(Result.Log, '\n')) {
    unsigned Code = 0;
    if (StringRef Name = getName(Line, "Function properties for ");
        !Name.empty()) {
      Result.Functions.push_back({Name.str()});
    } else if (!Line.split("(C").second.split(')').first.getAsInteger(10,
                                                                      Code)) {
      Result.Notes.push_back({Code, Line.split(") ").second.trim().str(),
                              getName(Line, " function ").str()});
    } else if (Result.Functions.empty()) {
      continue;
    } else if (Line.contains("bytes spill stores")) {
      Result.Functions.back().SpillStores =
          getCount(Line, "bytes spill stores");
      Result.Functions.back().SpillLoads = getCount(Line, "bytes spill loads");
    } else if (Line.contains(": Used ")) {
      Result.Functions.back().Registers = getCount(Line, "registers");
      Result.Functions.back().StaticShared = getCount(Line, "bytes smem");
      Result.Functions.back().Barriers = getCount(Line, "barriers");
    }
  }
  return Result;
}

Error tilefit::checkWritten(StringRef Binary) {
  using namespace support::endian;
  // The tables of sections and segments come last. These are Elf64_Ehdr's
  // e_phoff, e_phentsize and e_phnum, and then the same for sections.
  auto EndOfTable = [Header = Binary.data()](int Offset, int Size, int Count) {
    return read64le(Header + Offset) +
           uint64_t(read16le(Header + Size)) * read16le(Header + Count);
  };
  bool IsCut = Binary.starts_with("\177ELF\2") &&
               (Binary.size() < 64 || Binary.size() < EndOfTable(32, 54, 56) ||
                Binary.size() < EndOfTable(40, 58, 60));
  if (IsCut)
    return createStringError("there is no room for ptxas's output");
  // Some options make ptxas write no cubin, so ask the disk itself.
  return Binary.empty() ? ScratchFile::create("tmp", "room").takeError()
                        : Error::success();
}

std::optional<Assembler> Assembler::find() {
  std::string Named = getVariable("TILEFIT_PTXAS");
  if (std::optional<std::string> Found =
          expectedToOptional(findCUDATool("ptxas", Named)))
    return Assembler{*Found};
  // A wrong name is reported when it is run.
  return Named.empty() ? std::nullopt : std::optional(Assembler{Named});
}

Expected<Assembly> Assembler::assemble(StringRef PTX, StringRef Arch) const {
  Expected<ScratchFile> Input = ScratchFile::create("ptx", PTX);
  if (!Input)
    return Input.takeError();
  Expected<ScratchFile> Output = ScratchFile::create("cubin");
  if (!Output)
    return Output.takeError();
  Expected<ScratchFile> Log = ScratchFile::create("log");
  if (!Log)
    return Log.takeError();

  Invocation Call{.Program = Program,
                  .Args = {"-v", "-arch", Arch.str(), Input->getPath().str(),
                           "-o", Output->getPath().str()},
                  .In = "/dev/null",
                  .Out = Log->getPath().str(),
                  .Err = Log->getPath().str()};
  if (Error E = Call.limitTime(TimeoutSeconds))
    return E;
  append_range(Call.Args, Flags);
  int Status = 0;
  if (Error E = Call.run().moveInto(Status))
    return E;
  if (Status < 0)
    return createStringError("cannot run '" + Program +
                             "': " + strsignal(-Status));

  Assembly Result = parseAssemblerLog(Log->read());
  Result.Accepted = Status == 0;
  Result.Binary = Output->read();
  if (Result.Accepted)
    if (Error E = checkWritten(Result.Binary))
      return E;
  return Result;
}
