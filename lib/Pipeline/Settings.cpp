//===- Settings.cpp - The options that every front end takes --------------===//

#include "Settings.h"
#include "Core/Target/Registers.h"
#include "Profile.h"
#include "Support/Process.h"
#include "Toolchain/Nvdisasm.h"
#include "Toolchain/PtxasLog.h"
#include "Toolchain/PtxasRunner.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace tilefit;

static constexpr OptionSpec Specs[] = {
    {"budget", "registers",
     "Fit drains to this many registers; implies --no-measure"},
    {"chunk", "registers", "Load this many at a time: 8, 16, 32, 64 or 128"},
    {"dynamic-smem", "bytes",
     "Launches pass this much, and will pass what the result asks for"},
    {"gpu", "name", "Follow the profile's entries for this GPU"},
    {"limit", "registers",
     "Recompute and park down to this many; implies --no-measure"},
    {"no-drain", "", "Leave drains alone"},
    {"no-fence", "", "Put no scheduling fence between chunks"},
    {"no-localize", "", "Leave copies and other address forms alone"},
    {"no-measure", "", "Trust the pressure model, and never run ptxas"},
    {"no-park", "", "Keep no value in shared memory"},
    {"no-recompute", "", "Compute no value again where it is used"},
    {"nvdisasm", "program", "Read the SASS with this nvdisasm"},
    {"no-split", "", "Leave setmaxnreg's counts alone, and add no entry bound"},
    {"profile", "file", "Follow the recipes that tuning has written here"},
    {"ptxas", "program", "Measure with this ptxas"},
    {"quiet", "", "Print only warnings and errors"},
    {"recipe", "name", "Build each kernel by this recipe"},
    {"strict", "",
     "Call an address local only if its offset's range is proved"},
    {"verbose", "", "Print every finding, unless --quiet is given too"},
};

ArrayRef<OptionSpec> Settings::getSpecs() { return Specs; }

StringRef tilefit::getVersion() { return TILEFIT_VERSION; }

Error Settings::add(StringRef Option) {
  auto [Flag, Value] = Option.split('=');
  const OptionSpec *Spec = find_if(Specs, [Flag](const OptionSpec &S) {
    return Flag.starts_with("--") && Flag.drop_front(2) == S.Name;
  });
  if (Spec == std::end(Specs))
    return createStringError("unknown option '" + Option + "'");
  if (Spec->Value.empty() && Option.contains('='))
    return createStringError(Flag + " takes no value");
  if (!Spec->Value.empty() && Value.empty())
    return createStringError(Flag + " needs a value: " + Flag + "=<" +
                             Spec->Value + ">");
  if (unsigned Count; is_contained({"registers", "bytes"}, Spec->Value) &&
                      !to_integer(Value, Count))
    return createStringError(Flag + " needs a number, not '" + Value + "'");
  Values[Spec->Name] = Value.str();
  return Error::success();
}

Error Settings::addEmbedded(std::vector<std::string> &Args) {
  std::vector<std::string> Options = splitWords(getVariable("TILEFIT_OPTIONS"));
  if (any_of(Options, [](StringRef Option) {
        return Option.split('=').first == "--dynamic-smem";
      }))
    return createStringError("--dynamic-smem describes one file's launches, so "
                             "it cannot be in TILEFIT_OPTIONS");
  erase_if(Args, [&](StringRef Arg) {
    if (!Arg.consume_front("--tilefit-"))
      return false;
    Options.push_back("--" + Arg.str());
    return true;
  });
  for (StringRef Option : Options)
    if (Error E = add(Option))
      return E;
  return getPassOptions().takeError();
}

StringRef Settings::get(StringRef Name) const {
  auto It = Values.find(Name);
  return It == Values.end() ? StringRef() : It->second;
}

static unsigned toCount(StringRef Text) {
  unsigned Count = 0;
  return to_integer(Text, Count) ? Count : 0;
}

bool Settings::wantsMeasuring() const {
  // ptxas would measure against the kernel's own budget.
  return !isOn("no-measure") && !toCount(get("budget")) &&
         !toCount(get("limit"));
}

Expected<OptimizeOptions> Settings::getPassOptions() const {
  constexpr unsigned LeastLimit = 16;
  OptimizeOptions Options{.Localize = !isOn("no-localize"),
                          .Split = !isOn("no-split"),
                          .Drain = !isOn("no-drain"),
                          .Recompute = !isOn("no-recompute"),
                          .Park = !isOn("no-park"),
                          .RegisterLimit = toCount(get("limit")),
                          .ForLocalize = {.Strict = isOn("strict")},
                          .ForDrains = {.Budget = toCount(get("budget")),
                                        .ChunkWidth = toCount(get("chunk")),
                                        .Fence = !isOn("no-fence")}};
  if (isOn("dynamic-smem"))
    Options.DynamicShared = toCount(get("dynamic-smem"));
  if (isOn("limit") && (Options.RegisterLimit < LeastLimit ||
                        Options.RegisterLimit > MaxRegistersPerThread))
    return createStringError("--limit must be from 16 to 255, not " +
                             get("limit"));
  if (isOn("recipe")) {
    Expected<Recipe> R = Recipe::parse(get("recipe"));
    if (!R)
      return R.takeError();
    Options.GetRecipes = [Own = *R](StringRef) { return RecipeMap{{"", Own}}; };
  }
  if (Error E = Options.ForDrains.verify())
    return E;
  if (std::string Jobs = getVariable("TILEFIT_JOBS");
      !Jobs.empty() && !(to_integer(Jobs, Options.Jobs, 10) && Options.Jobs))
    return createStringError("TILEFIT_JOBS is not a positive number");
  return Options;
}

std::string Settings::getProfilePath() const {
  if (isOn("profile"))
    return get("profile") == "off" ? "" : get("profile").str();
  // Tuning writes the file once it has something to say.
  std::string Path = getVariable("TILEFIT_PROFILE");
  return Path != "off" && sys::fs::exists(Path) ? Path : "";
}

Error Settings::followProfile(StringRef Ptxas, OptimizeOptions &Options) const {
  std::string Path = getProfilePath();
  if (Path.empty() || Options.GetRecipes)
    return Error::success();
  Expected<Profile> Read = Profile::read(Path);
  if (!Read)
    return Read.takeError();
  Options.GetRecipes = [Own = std::move(*Read), Program = Ptxas.str(),
                        GPU = get("gpu").str()](StringRef PTX) {
    return Own.find(PTX, Program, GPU);
  };
  return Error::success();
}

/// PTX does not say whether it was compiled with -rdc, but ptxas can tell.
static Expected<Assembly> assembleAsNeeded(PtxasRunner &Ptxas, StringRef PTX,
                                           StringRef Target,
                                           std::vector<std::string> Flags) {
  unsigned Timeout = Assembler().TimeoutSeconds;
  Expected<Assembly> Whole = Ptxas.assemble(PTX, Target, Flags, Timeout);
  if (!Whole || none_of(findComplaints(Whole->Log),
                        [](const Complaint &C) { return C.asksForLinking(); }))
    return Whole;
  Flags.emplace_back("-c");
  return Ptxas.assemble(PTX, Target, Flags, Timeout);
}

Expected<OptimizeOptions>
Settings::getOptimizeOptions(ArrayRef<std::string> PtxasFlags) const {
  Expected<OptimizeOptions> Options = getPassOptions();
  if (!Options)
    return Options;
  std::optional<Assembler> Ptxas = Assembler::find();
  if (isOn("ptxas"))
    if (Error E = Assembler::find(get("ptxas")).moveInto(Ptxas))
      return E;
  if (!Ptxas || !wantsMeasuring())
    return Options;
  if (Error E = findNvdisasm(get("nvdisasm"), Ptxas->Program)
                    .moveInto(Options->Nvdisasm))
    return E;
  if (Error E = followProfile(Ptxas->Program, *Options))
    return E;
  Options->Measure = [Runner = std::make_shared<PtxasRunner>(Ptxas->Program),
                      Own = PtxasFlags.vec()](StringRef PTX, StringRef Target,
                                              ArrayRef<std::string> More) {
    std::vector<std::string> Flags = Own;
    append_range(Flags, More);
    return assembleAsNeeded(*Runner, PTX, Target, std::move(Flags));
  };
  if (!PtxasFlags.empty())
    PtxasCommand::parse(PtxasFlags, Ptxas->Program).adapt(*Options);
  return Options;
}

std::string Settings::str() const {
  SmallVector<std::string> Options;
  for (const auto &[Name, Value] : Values)
    if (Name != "ptxas") {
      raw_string_ostream OS(Options.emplace_back());
      sys::printArg(OS, "--" + Name.str() + (Value.empty() ? "" : "=") + Value,
                    /*Quote=*/false);
    }
  return join(Options, " ");
}
