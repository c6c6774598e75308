//===- Assembler.cpp - Run ptxas on a text --------------------------------===//

#include "tilefit/Driver/Assembler.h"
#include "Support/Files.h"
#include "Support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include <cstring>

using namespace llvm;
using namespace tilefit;

const FunctionUsage *Assembly::getUsage(StringRef Name) const {
  auto It = find_if(Functions,
                    [&](const FunctionUsage &U) { return U.Name == Name; });
  return It == Functions.end() ? nullptr : &*It;
}

std::optional<Assembler> Assembler::find() {
  std::string Named = getVariable("TILEFIT_PTXAS");
  if (std::optional<Assembler> Found = expectedToOptional(find(Named)))
    return Found;
  // A wrong name is reported when it is run.
  return Named.empty() ? std::nullopt : std::optional(Assembler{Named});
}

Expected<Assembler> Assembler::find(StringRef Named) {
  Expected<std::string> Found = findCUDATool("ptxas", Named);
  if (!Found)
    return Found.takeError();
  return Assembler{*Found};
}

std::string tilefit::toPlainASCII(StringRef PTX) {
  std::string Text;
  raw_string_ostream OS(Text);
  OS.reserveExtraSpace(PTX.size());
  while (true) {
    StringRef Plain = PTX.take_while([](char C) { return C && isASCII(C); });
    OS << Plain;
    PTX = PTX.drop_front(Plain.size());
    if (PTX.empty())
      return Text;
    OS.write_escaped(PTX.front() ? PTX.take_front() : " ");
    PTX = PTX.drop_front();
  }
}

Expected<Assembly> Assembler::assemble(StringRef PTX, StringRef Arch) const {
  Expected<ScratchFile> Input = ScratchFile::create("ptx", toPlainASCII(PTX));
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

  // The temporary name means nothing to a user, and differs in each run.
  std::string Said = Log->read();
  Assembly Result =
      parseAssemblerLog(join(split(Said, Input->getPath()), "<input>"));
  Result.Accepted = Status == 0;
  Result.Binary = Output->read();
  if (Result.Accepted)
    if (Error E = checkWritten(Result.Binary))
      return E;
  return Result;
}
