//===- CAPI.cpp - The C API -----------------------------------------------===//

#include "Pipeline/Candidates.h"
#include "Pipeline/Profile.h"
#include "Pipeline/Settings.h"
#include "Support/Files.h"
#include "tilefit-c/TileFit.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tilefit;

struct TileFitResult {
  std::string PTX;
  std::optional<std::string> Error;
  std::vector<TileFitFinding> Findings;
  std::vector<TileFitLaunchSize> LaunchSizes;
  std::vector<TileFitCandidate> Candidates;
  std::vector<std::unique_ptr<TileFitResult>> CandidateResults;
  /// Owns their strings.
  BumpPtrAllocator Storage;
};

static TileFitFinding wrap(const Diagnostic &D, StringSaver Saver) {
  auto Save = [&](StringRef Text) { return Saver.save(Text).data(); };
  auto Place = [&](const Location &At) {
    return TileFitLocation{Save(At.File), At.Line, At.Column};
  };
  std::string Text;
  raw_string_ostream OS(Text);
  D.print(OS);
  return {.Outcome = Save(toString(D.Report.Outcome)),
          .Code = Save(D.Report.Code),
          .Message = Save(D.Report.Message),
          .Remedy = Save(D.Report.Remedy),
          .Function = Save(D.Function),
          .InPTX = Place(D.At.InPTX),
          .InSource = Place(D.At.InSource.value_or(Location())),
          .Text = Save(Text)};
}

/// A copy that ends with a NUL.
static const char *save(StringRef Text, TileFitResult &Owner) {
  return StringSaver(Owner.Storage).save(Text).data();
}

static std::vector<std::string> readList(const char *const *List) {
  std::vector<std::string> Words;
  for (; List && *List; ++List)
    Words.emplace_back(*List);
  return Words;
}

static Expected<OptimizeOptions> readOptions(const char *const *Options,
                                             const char *const *PtxasFlags) {
  Settings Given;
  for (StringRef Option : readList(Options))
    if (Error E = Given.add(Option))
      return E;
  ScratchFile::leaveSignalsAlone();
  return Given.getOptimizeOptions(readList(PtxasFlags));
}

static MemoryBufferRef getInput(const char *PTX, size_t Size,
                                const char *Name) {
  return {PTX ? StringRef(PTX, Size) : "", Name ? Name : "<ptx>"};
}

static TileFitResult *fail(MemoryBufferRef Input, Error Why) {
  return new TileFitResult{Input.getBuffer().str(), toString(std::move(Why))};
}

static std::unique_ptr<TileFitResult> wrap(OptimizeResult Done) {
  auto Result = std::make_unique<TileFitResult>();
  Result->PTX = std::move(Done.PTX);
  for (const Diagnostic &D : Done.Diagnostics)
    Result->Findings.push_back(wrap(D, Result->Storage));
  for (const auto &[Kernel, Bytes] : Done.LaunchSizes)
    Result->LaunchSizes.push_back({save(Kernel, *Result), Bytes});
  return Result;
}

static void addCandidate(Candidate C, TileFitResult &Into) {
  size_t NumFlags = C.Text.PtxasFlags.size();
  const char **Flags = Into.Storage.Allocate<const char *>(NumFlags + 1);
  for (auto [I, Flag] : enumerate(C.Text.PtxasFlags))
    Flags[I] = save(Flag, Into);
  Flags[NumFlags] = nullptr;
  TileFitCandidate &Added = Into.Candidates.emplace_back(TileFitCandidate{
      save(C.RecipeName, Into),
      Into.CandidateResults.emplace_back(wrap(std::move(C.Text))).get(),
      save(C.Assembled.Binary, Into), C.Assembled.Binary.size(), Flags});
  for (const FunctionUsage &Usage : C.Assembled.Functions) {
    Added.Registers = std::max(Added.Registers, Usage.Registers);
    Added.SpillBytes += Usage.SpillStores;
  }
}

const char *tilefitGetVersion() { return getVersion().data(); }

TileFitResult *tilefitOptimizePTX(const char *PTX, size_t Size,
                                  const char *Name,
                                  const char *const *Options) {
  MemoryBufferRef Input = getInput(PTX, Size, Name);
  Expected<OptimizeOptions> Passes = readOptions(Options, nullptr);
  if (!Passes)
    return fail(Input, Passes.takeError());
  Expected<OptimizeResult> Done = optimizePTX(Input, *Passes);
  return Done ? wrap(std::move(*Done)).release()
              : fail(Input, Done.takeError());
}

TileFitResult *tilefitMakeCandidates(const char *PTX, size_t Size,
                                     const char *Name,
                                     const char *const *Options,
                                     const char *const *PtxasFlags,
                                     const char *const *Recipes) {
  MemoryBufferRef Input = getInput(PTX, Size, Name);
  Expected<OptimizeOptions> Passes = readOptions(Options, PtxasFlags);
  if (!Passes)
    return fail(Input, Passes.takeError());
  std::vector<Recipe> Asked;
  for (StringRef Spelling : readList(Recipes))
    if (Error E = Recipe::parse(Spelling).moveInto(Asked.emplace_back()))
      return fail(Input, std::move(E));
  Expected<std::vector<Candidate>> Made = makeCandidates(Input, *Passes, Asked);
  if (!Made)
    return fail(Input, Made.takeError());
  std::unique_ptr<TileFitResult> Result =
      wrap(OptimizeResult{Input.getBuffer().str()});
  for (Candidate &C : *Made)
    addCandidate(std::move(C), *Result);
  return Result.release();
}

void tilefitDisposeResult(TileFitResult *Result) { delete Result; }

const char *tilefitGetError(const TileFitResult *Result) {
  return Result->Error ? Result->Error->c_str() : nullptr;
}

const char *tilefitGetPTX(const TileFitResult *Result, size_t *Size) {
  if (Size)
    *Size = Result->PTX.size();
  return Result->PTX.c_str();
}

size_t tilefitGetNumFindings(const TileFitResult *Result) {
  return Result->Findings.size();
}

const TileFitFinding *tilefitGetFinding(const TileFitResult *Result,
                                        size_t Index) {
  return Index < Result->Findings.size() ? &Result->Findings[Index] : nullptr;
}

size_t tilefitGetNumLaunchSizes(const TileFitResult *Result) {
  return Result->LaunchSizes.size();
}

const TileFitLaunchSize *tilefitGetLaunchSize(const TileFitResult *Result,
                                              size_t Index) {
  return Index < Result->LaunchSizes.size() ? &Result->LaunchSizes[Index]
                                            : nullptr;
}

size_t tilefitGetNumCandidates(const TileFitResult *Result) {
  return Result->Candidates.size();
}

const TileFitCandidate *tilefitGetCandidate(const TileFitResult *Result,
                                            size_t Index) {
  return Index < Result->Candidates.size() ? &Result->Candidates[Index]
                                           : nullptr;
}

void tilefitGetProfileKey(const char *PTX, size_t Size,
                          char Key[TileFitProfileKeySize]) {
  std::string Digest = getProfileKey(getInput(PTX, Size, nullptr).getBuffer());
  assert(Digest.size() + 1 == TileFitProfileKeySize);
  std::copy_n(Digest.c_str(), TileFitProfileKeySize, Key);
}
