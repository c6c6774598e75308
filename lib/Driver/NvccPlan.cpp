//===- NvccPlan.cpp - What nvcc is going to run ---------------------------===//

#include "NvccPlan.h"
#include "Process.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tilefit;

std::string tilefit::getFlagValue(ArrayRef<std::string> Args, StringRef Flag) {
  const std::string *At = find(Args, Flag);
  return Args.end() - At < 2 ? "" : At[1];
}

NvccPlan::NvccPlan(StringRef Log) {
  for (StringRef Line : split(Log, '\n')) {
    if (!Line.consume_front("#$ "))
      continue;
    StringRef Name =
        Line.take_while([](char C) { return isAlnum(C) || C == '_'; });
    if (Line.substr(Name.size()).starts_with('=')) {
      Variables[Name.str()] = Line.substr(Name.size() + 1);
      continue;
    }
    Words Call = splitWords(Line);
    // With --threads each step's output is redirected.
    Call.erase(find(Call, ">"), Call.end());
    StringRef Tool = Call.empty() ? "" : sys::path::filename(Call.front());
    if (std::vector<Words> *Calls = Tool == "cicc"     ? &Cicc
                                    : Tool == "ptxas"  ? &Ptxas
                                    : Tool == "nvlink" ? &Nvlink
                                                       : nullptr)
      Calls->emplace_back(Call.begin() + 1, Call.end());
  }
}

std::string NvccPlan::get(const std::string &Name) const {
  auto It = Variables.find(Name);
  return It == Variables.end() ? getVariable(Name) : It->second;
}

Expected<std::string> NvccPlan::findTool(StringRef Tool) const {
  std::string Path = get("CICC_PATH") + ":" + get("PATH");
  SmallVector<StringRef> Folders(split(Path, ':'));
  erase_if(Folders, [](StringRef Folder) {
    return Folder.empty() || Folder == getVariable(NvccFolderVariable);
  });
  if (ErrorOr<std::string> Found = sys::findProgramByName(Tool, Folders))
    return *Found;
  return createStringError("cannot find nvcc's " + Tool);
}

std::optional<PtxasCommand> NvccPlan::findPtxasCall(StringRef PTX) const {
  auto Rank = [](const PtxasCommand &Command) {
    return std::tuple(
        !Command.isVirtual(),
        Architecture::parse(Command.Arch).value_or(Architecture()).SM,
        Command.Arch);
  };
  std::optional<PtxasCommand> Found;
  for (Words Call : Ptxas) {
    if (!is_contained(Call, PTX))
      continue;
    // The dry run's files do not exist, so they would not count as inputs.
    replace(Call, PTX.str(), std::string("-"));
    PtxasCommand Command = PtxasCommand::parse(Call);
    // With --threads the calls have no order.
    if (!Found || Rank(Command) > Rank(*Found))
      Found = std::move(Command);
  }
  return Found;
}
