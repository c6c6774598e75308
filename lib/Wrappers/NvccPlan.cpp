//===- NvccPlan.cpp - What nvcc is going to run ---------------------------===//

#include "NvccPlan.h"
#include "Support/Process.h"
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
  std::string Program = expectedToOptional(findTool("ptxas")).value_or("");
  std::optional<PtxasCommand> Found;
  for (Words Call : Ptxas) {
    // nvcc puts the input after the flags.
    auto Input = std::find(Call.rbegin(), Call.rend(), PTX);
    if (Input == Call.rend())
      continue;
    // The dry run's files do not exist, so they would not count as inputs.
    *Input = "-";
    PtxasCommand Command = PtxasCommand::parse(Call, Program);
    if (!is_contained(Command.Inputs, "-"))
      continue;
    // With --threads the calls have no order.
    if (!Found || Rank(Command) > Rank(*Found))
      Found = std::move(Command);
  }
  return Found;
}

Words NvccPlan::describeLimits() const {
  auto Has = [](ArrayRef<Words> Calls, StringRef Flag) {
    return any_of(Calls, [&](const Words &C) { return is_contained(C, Flag); });
  };
  Words Limits;
  if (Has(Cicc, "-olto") || Has(Cicc, "-lto") || Has(Nvlink, "-dlto"))
    Limits.emplace_back(
        "with LTO the linker generates the device code, and tilefit cannot "
        "fix it; compile the kernels that need tilefit without -dlto");
  else if (Has(Cicc, "--device-c"))
    Limits.emplace_back(
        "with -rdc ptxas ignores setmaxnreg (C7504), and addresses that come "
        "from another file cannot be proved local; compile the kernels that "
        "need either without -rdc");
  if (Has(Ptxas, "-g"))
    Limits.emplace_back(
        "with -G ptxas ignores setmaxnreg (C7505), and drains are left alone; "
        "-lineinfo has neither cost");
  return Limits;
}
