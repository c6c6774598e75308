//===- Survey.cpp - Report on the kernels under some paths ----------------===//
//
// A file may hold a kernel several times, as cubins and as PTX. For each GPU
// the report is of the version that the driver would load. A cubin gives the
// figures, and the PTX of the same target explains them.
//
//===----------------------------------------------------------------------===//

#include "Survey.h"
#include "Collector.h"
#include "PTX/IR/Module.h"
#include "Pipeline/Locator.h"
#include "Report/Retarget.h"
#include "Report/Wording.h"
#include "SassReport.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include <map>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;

namespace {

/// A kernel as machine code, as PTX, or as both.
struct Version {
  Architecture Arch;
  const Cubin *Image = nullptr;
  const CubinKernel *Sass = nullptr;
  const PTXImage *Text = nullptr;
};

using KernelVersions = MapVector<std::string, std::vector<Version>,
                                 std::map<std::string, unsigned>>;

/// One entry of the report.
struct Job {
  StringRef Name;
  std::string GPU;
  /// Empty if none loads on the GPU.
  Version Code;
  std::optional<KernelReport> OfPTX;
};

} // namespace

/// Those of a build's \p Arguments that bear on the code. They come from the
/// input, so none may name a file.
static std::vector<std::string> getCodeFlags(StringRef Arguments) {
  SmallVector<StringRef> Words;
  SplitString(Arguments, Words);
  std::vector<std::string> Flags;
  for (auto [Index, Word] : enumerate(Words)) {
    auto [Name, Value] = Word.ltrim('-').split('=');
    auto Is = [&](std::initializer_list<StringRef> Names) {
      return Word.starts_with('-') && is_contained(Names, Name);
    };
    if (Is({"O", "opt-level", "maxrregcount", "fmad", "regAllocOptLevel",
            "register-usage-level", "regUsageLevel", "dlcm", "def-load-cache",
            "dscm", "def-store-cache", "Ofc", "Ofast-compile",
            "allow-expensive-optimizations"})) {
      if (Value.empty() && Index + 1 < Words.size())
        Value = Words[Index + 1];
      if (!Value.empty() && all_of(Value, isAlnum))
        Flags.push_back((Word.split('=').first + "=" + Value).str());
    } else if (Value.empty() &&
               Is({"O0", "O1", "O2", "O3", "g", "device-debug", "c",
                   "compile-only", "ewp", "extensible-whole-program"})) {
      Flags.push_back(Word.str());
    }
  }
  return Flags;
}

/// Gives \p Text to the cubins that were made from it, or else adds a version.
static void addText(std::vector<Version> &Versions, const PTXImage &Text,
                    Architecture Arch, bool HasAllTexts) {
  SmallVector<Architecture> Served;
  for (Version &V : Versions) {
    bool IsSource = HasAllTexts ? Arch.compilesFor(V.Arch) : Arch == V.Arch;
    // Two source files may each have a kernel of this name, and come in order.
    if (V.Sass && !V.Text && IsSource && !is_contained(Served, V.Arch)) {
      V.Text = &Text;
      Served.push_back(V.Arch);
    }
  }
  Versions.push_back({Arch, nullptr, nullptr, &Text});
}

static KernelVersions findVersions(const Unit &U, const SurveyOptions &Options,
                                   SurveyObserver &Observer) {
  struct Parsed {
    const PTXImage *Image;
    Architecture Arch;
    std::vector<std::string> Kernels;
  };
  std::vector<Parsed> Texts;
  KernelVersions Kernels;
  for (const PTXImage &Image : U.Texts) {
    if (Options.PrefersSass && !U.Cubins.empty())
      break;
    Location File{Image.Text->getBufferIdentifier().str()};
    Observer.progress("reading " + File.str());
    auto M = readPTX(*Image.Text);
    if (!M) {
      Observer.fail(toString(M.takeError()));
      continue;
    }
    std::optional<Architecture> Arch = Architecture::parse((*M)->Target);
    if (!Arch) {
      Observer.fail(File.str() + ": error: its .target names no architecture");
      continue;
    }
    Texts.push_back({&Image, *Arch});
    for (const ptx::Function &F : (*M)->Functions)
      if (F.IsKernel && F.HasBody)
        Kernels[Texts.back().Kernels.emplace_back(F.Name)];
  }
  for (const Cubin &Image : U.Cubins)
    for (const CubinKernel &K : Image.Kernels)
      Kernels[K.Name].push_back({Image.Arch, &Image, &K});
  // A cubin is made from the newest PTX that suits it.
  sort(Texts, [](const Parsed &A, const Parsed &B) {
    return std::tie(A.Arch.SM, A.Arch.Features, B.Image) >
           std::tie(B.Arch.SM, B.Arch.Features, A.Image);
  });
  for (const Parsed &Text : Texts)
    for (const std::string &Name : Text.Kernels)
      addText(Kernels[Name], *Text.Image, Text.Arch, U.HasAllTexts);
  return Kernels;
}

static bool loadsOn(const Version &V, Architecture GPU) {
  if (!V.Sass)
    return V.Arch.compilesFor(report::chooseTarget(V.Arch, GPU));
  return V.Arch.Features == Architecture::Suffix::Specific
             ? V.Arch.SM == GPU.SM
             : V.Arch.SM / 10 == GPU.SM / 10 && V.Arch.SM <= GPU.SM;
}

/// The versions that \p GPU would load. Failing that, PTX to retarget.
static SmallVector<Version> chooseFor(ArrayRef<Version> Versions,
                                      Architecture GPU) {
  auto Rank = [&](const Version &V) {
    bool Loads = loadsOn(V, GPU);
    return std::tuple(Loads, Loads == bool(V.Sass), V.Arch.SM, V.Arch.Features);
  };
  const Version &Best =
      *max_element(Versions, [&](const Version &A, const Version &B) {
        return Rank(A) < Rank(B);
      });
  if (Best.Sass && !loadsOn(Best, GPU))
    return {Version()};
  return filter_to_vector(
      Versions, [&](const Version &V) { return Rank(V) == Rank(Best); });
}

static void addJobs(StringRef Name, ArrayRef<Version> Versions,
                    ArrayRef<std::string> GPUs, std::vector<Job> &Jobs) {
  size_t First = Jobs.size();
  auto Add = [&](std::string GPU, const Version &V) {
    // Each source file that uses a template has a copy of it.
    if (none_of(drop_begin(Jobs, First), [&](const Job &J) {
          return J.GPU == GPU && V.Sass && J.Code.Sass &&
                 *J.Code.Sass == *V.Sass;
        }))
      Jobs.push_back({Name, std::move(GPU), V});
  };
  for (const std::string &GPU : GPUs)
    for (const Version &V :
         chooseFor(Versions, Architecture::parse(GPU).value_or(Architecture())))
      Add(GPU, V);
  if (!GPUs.empty())
    return;
  for (const Version &V : Versions)
    if (V.Sass || none_of(Versions, [&](const Version &Other) {
          return Other.Sass &&
                 (Other.Text == V.Text || Other.Arch.SM == V.Arch.SM);
        }))
      Add(V.Arch.str(), V);
}

static ReportOptions getOptionsFor(const Unit &U,
                                   const SurveyOptions &Options) {
  ReportOptions Own = static_cast<const ReportOptions &>(Options);
  Own.Threads = Options.Threads ? Options.Threads : U.Threads;
  if (!Own.DynamicShared)
    Own.DynamicShared = U.DynamicShared;
  if (!Options.IsPtxasNamed && !U.Ptxas.empty())
    Own.Ptxas = Assembler{U.Ptxas, Own.Ptxas.value_or(Assembler()).Flags};
  return Own;
}

static void reportTexts(MutableArrayRef<Job> Jobs, const ReportOptions &Options,
                        function_ref<void(size_t)> Begin,
                        SurveyObserver &Observer) {
  using Run = std::pair<const PTXImage *, StringRef>;
  MapVector<Run, SmallVector<Job *>> Runs;
  for (Job &J : Jobs)
    if (J.Code.Text)
      Runs[{J.Code.Text, J.GPU}].push_back(&J);
  SmallPtrSet<const PTXImage *, 4> Failed;
  for (auto &[Key, Members] : Runs) {
    auto [Text, GPU] = Key;
    Begin(Members.size());
    if (Failed.contains(Text))
      continue;
    ReportOptions Own = Options;
    Own.Architectures = {GPU.str()};
    Own.Kernels.clear();
    StringMap<Job *> ByName;
    for (Job *J : Members)
      ByName[Own.Kernels.emplace_back(J->Name)] = J;
    const Cubin *Image = Members.front()->Code.Image;
    if (Own.Ptxas && Own.Ptxas->Flags.empty())
      Own.Ptxas->Flags = getCodeFlags(Image && Image->Tool.starts_with("ptxas")
                                          ? Image->Arguments
                                          : Text->Arguments);
    Expected<FitReport> Report = reportPTX(*Text->Text, Own);
    if (!Report) {
      Observer.fail(toString(Report.takeError()));
      Failed.insert(Text);
      continue;
    }
    for (KernelReport &K : Report->Kernels)
      if (Job *J = ByName.lookup(K.Name))
        J->OfPTX = std::move(K);
  }
}

static std::optional<KernelReport>
finish(Job &J, const Unit &U, bool LeavesOutPTX, const ReportOptions &Options) {
  if (J.OfPTX)
    J.OfPTX->Input = U.Name;
  if (J.Code.Text && !J.Code.Sass)
    return std::move(J.OfPTX);
  KernelReport K{.Name = J.Name.str(), .Arch = J.GPU, .Input = U.Name};
  if (Options.Threads)
    K.Threads = Options.Threads;
  K.DynamicShared = J.OfPTX ? J.OfPTX->DynamicShared : Options.DynamicShared;
  if (!J.Code.Sass) {
    K.IsSassOnly = true;
    // PTX that was left out may yet have the kernel.
    if (!LeavesOutPTX || U.Texts.empty()) {
      K.AsWritten.Fits = false;
      K.AsWritten.Resident = Occupancy();
    }
    K.Findings.push_back({{{Finding::Kind::Warning, "no-code",
                            "the file has no machine code that loads on " +
                                J.GPU + ", and no PTX to report on",
                            "compile the source for " + J.GPU + " as well"},
                           K.Name,
                           {{U.Name}}}});
    return K;
  }
  reportSass(*J.Code.Sass, J.Code.Arch, K);
  return J.OfPTX ? mergeReports(std::move(*J.OfPTX), std::move(K)) : K;
}

/// The names that \p Pattern stands for: whole ones if there are any, and
/// otherwise those that contain it.
static SmallVector<StringRef> match(StringRef Pattern,
                                    const StringSet<> &Names) {
  if (auto It = Names.find(Pattern); It != Names.end())
    return {It->first()};
  SmallVector<StringRef> Whole, Partial;
  for (StringRef Name : Names.keys()) {
    if (report::shortenName(Name, SIZE_MAX) == Pattern)
      Whole.push_back(Name);
    else if (Name.contains(Pattern) ||
             StringRef(report::demangleName(Name)).contains(Pattern))
      Partial.push_back(Name);
  }
  return Whole.empty() ? Partial : Whole;
}

Expected<FitReport> tilefit::survey(ArrayRef<std::string> Paths,
                                    const SurveyOptions &Options,
                                    SurveyObserver &Observer) {
  for (const std::string &Name : Options.Architectures)
    if (!Architecture::parse(Name))
      return createStringError("tilefit: error: '" + Name +
                               "' is no name of an architecture, as sm_86 and "
                               "sm_120a are");
  return survey(Paths.size() == 1 && Paths[0] == "-" ? "<stdin>"
                                                     : join(Paths, " "),
                collect(Paths, Options, Observer), Options, Observer);
}

Expected<FitReport> tilefit::survey(std::string Title, ArrayRef<Unit> Units,
                                    const SurveyOptions &Options,
                                    SurveyObserver &Observer) {
  std::vector<std::string> GPUs;
  for (const std::string &Name : Options.Architectures)
    if (!is_contained(GPUs, Name))
      GPUs.push_back(Name);
  FitReport Report{std::move(Title)};
  std::vector<KernelVersions> Versions;
  StringSet<> Names, Wanted;
  for (const Unit &U : Units)
    Names.insert_range(make_first_range(
        Versions.emplace_back(findVersions(U, Options, Observer))));
  for (const std::string &Pattern : Options.Kernels) {
    SmallVector<StringRef> Matches = match(Pattern, Names);
    if (Matches.empty())
      return createStringError(Location{Report.File}.str() +
                               ": error: it has no kernel named '" + Pattern +
                               "', in whole or in part");
    Wanted.insert_range(Matches);
  }

  std::vector<std::vector<Job>> Jobs(Units.size());
  size_t Done = 0, Total = 0;
  for (auto [U, Kernels, Own] : zip(Units, Versions, Jobs)) {
    for (const auto &[Name, Known] : Kernels)
      if (Options.Kernels.empty() || Wanted.contains(Name))
        addJobs(Name, Known, U.GPU.empty() ? ArrayRef(GPUs) : ArrayRef(U.GPU),
                Own);
    Total += count_if(Own, [](const Job &J) { return J.Code.Text; });
  }
  for (auto [U, Own] : zip(Units, Jobs)) {
    ReportOptions UnitOptions = getOptionsFor(U, Options);
    auto Begin = [&](size_t Count) {
      Observer.progress(Twine(Done) + " of " + Twine(Total) +
                        " kernels, assembling " + Location{U.Name}.str());
      Done += Count;
    };
    reportTexts(Own, UnitOptions, Begin, Observer);
    for (Job &J : Own)
      if (std::optional<KernelReport> K =
              finish(J, U, Options.PrefersSass, UnitOptions))
        Report.Kernels.push_back(std::move(*K));
  }
  return Report;
}
