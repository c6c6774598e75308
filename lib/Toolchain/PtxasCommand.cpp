//===- PtxasCommand.cpp - What a ptxas command line asks for --------------===//

#include "PtxasCommand.h"
#include "Pipeline/Optimize.h"
#include "Support/Process.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace tilefit;

/// Ends a cycle of option files.
static constexpr unsigned MaxOptionFiles = 64;

/// Puts the words of \p Path on top of \p Pending. A pipe is not read, since
/// ptxas could not read it again.
static bool pushOptionFile(StringRef Path, std::vector<std::string> &Pending) {
  if (!sys::fs::is_regular_file(Path))
    return false;
  auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return false;
  std::vector<std::string> Words = splitWords((*File)->getBuffer());
  append_range(Pending, reverse(Words));
  return true;
}

/// A number is a flag's value, even if a file has that name.
static bool isInput(StringRef Arg) {
  if (Arg.starts_with('-'))
    return Arg == "-";
  return !all_of(Arg, isDigit) && sys::fs::exists(Arg) &&
         !sys::fs::is_directory(Arg);
}

/// Whether \p Next is the value of \p Arg, and could pass for something else.
static bool isAmbiguousValue(StringRef Arg, StringRef Next, StringRef Ptxas) {
  if (Ptxas.empty() || !Arg.starts_with('-') || Arg.contains('=') ||
      (!Next.starts_with('-') && !isInput(Next)))
    return false;
  // The everyday flags are not worth a run of ptxas.
  static constexpr StringLiteral Complete[] = {
      "-O0", "-O1", "-O2", "-O3", "-c", "-g", "-m64", "-v", "-lineinfo"};
  return !is_contained(Complete, Arg) && expectsValue(Ptxas, Arg.str());
}

PtxasCommand PtxasCommand::parse(ArrayRef<std::string> Args, StringRef Ptxas) {
  PtxasCommand Command;
  std::vector<std::string> Pending(Args.rbegin(), Args.rend());
  auto Pop = [&] {
    std::string Arg = std::move(Pending.back());
    Pending.pop_back();
    return Arg;
  };
  unsigned OptionFiles = 0;
  while (!Pending.empty() && !Command.IsOpaque) {
    std::string Arg = Pop();
    auto Is = [Name = StringRef(Arg).split('=').first](auto... Spellings) {
      return ((Name == Spellings) || ...);
    };
    auto TakeValue = [&]() -> std::string {
      if (size_t Equals = Arg.find('='); Equals != std::string::npos)
        return Arg.substr(Equals + 1);
      Command.IsOpaque |= Pending.empty();
      return Pending.empty() ? "" : Pop();
    };

    if (Is("-o", "--output-file")) {
      Command.Output = TakeValue();
    } else if (Is("-arch", "--gpu-name")) {
      Command.Arch = TakeValue();
    } else if (Is("-optf", "--options-file")) {
      std::string List = TakeValue();
      for (StringRef Path : reverse(to_vector(split(List, ','))))
        Command.IsOpaque |=
            ++OptionFiles > MaxOptionFiles || !pushOptionFile(Path, Pending);
    } else if (Is("-maxrregcount", "--maxrregcount")) {
      std::string Count = TakeValue();
      if (!to_integer(Count, Command.MaxRegisters))
        Command.MaxRegisters = 0;
      Command.Flags.push_back("--maxrregcount=" + Count);
    } else if (isInput(Arg)) {
      Command.Inputs.push_back(Arg);
    } else {
      Command.Verbose |= Is("-v", "--verbose");
      Command.Debug |= Is("-g", "--device-debug");
      Command.Relocatable |= Is("-c", "--compile-only");
      Command.OverridesBounds |=
          Is("-override-directive-values", "--override-directive-values");
      Command.Version |= Is("-V", "--version");
      Command.IsOpaque |= Is("-V", "--version", "-h", "--help", "-version-ls",
                             "--list-version", "-ias", "--input-as-string");
      Command.Flags.push_back(Arg);
      if (!Command.IsOpaque && !Pending.empty() &&
          isAmbiguousValue(Arg, Pending.back(), Ptxas))
        Command.Flags.push_back(Pop());
    }
  }
  Command.IsOpaque |= Command.Inputs.empty();
  return Command;
}

std::vector<std::string> PtxasCommand::spell() const {
  std::vector<std::string> Args;
  if (!Arch.empty())
    Args.push_back("-arch=" + Arch);
  append_range(Args, Flags);
  append_range(Args, Inputs);
  if (!Output.empty())
    Args.insert(Args.end(), {"-o", Output});
  return Args;
}

void PtxasCommand::adapt(OptimizeOptions &Passes) const {
  Passes.ForDrains.DefaultMaxRegisters = MaxRegisters;
  // In a debug build ptxas keeps values in memory whatever their order. And the
  // proofs that stores are disjoint rest on the text's bound on threads.
  Passes.Drain &= !Debug && !OverridesBounds;
  Passes.Recompute &= !Debug && !OverridesBounds;
  Passes.Park &= !Debug && !OverridesBounds;
  // So does the proof that a setmaxnreg may take effect.
  Passes.Localize &= !OverridesBounds;
  // Only measuring shows that a function still fits the kernels of other files.
  Passes.Localize &= !(Debug && Relocatable);
  // In debug and relocatable code ptxas ignores it, whatever its counts.
  Passes.Split &= !OverridesBounds && !Debug && !Relocatable;
  Passes.FlagsStateBounds = MaxRegisters || any_of(Flags, [](StringRef Flag) {
                              return Flag.contains("-minnctapersm");
                            });
  // A debug build's figures say nothing, and its cubin holds its own path.
  if (Debug)
    Passes.Measure = nullptr;
}
