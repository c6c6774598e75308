//===- Assembler.cpp - Run ptxas on a text --------------------------------===//

#include "tilefit/Driver/Assembler.h"
#include "PtxasRunner.h"
#include "Support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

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
  return PtxasRunner(Program).assemble(PTX, Arch, Flags, TimeoutSeconds);
}
