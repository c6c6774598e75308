//===- CAPI.cpp - The C API -----------------------------------------------===//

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

static Expected<OptimizeResult> optimize(MemoryBufferRef Input,
                                         const char *const *Options) {
  Settings Given;
  for (; Options && *Options; ++Options)
    if (Error E = Given.add(*Options))
      return E;
  Expected<OptimizeOptions> Passes = Given.getOptimizeOptions();
  if (!Passes)
    return Passes.takeError();
  ScratchFile::leaveSignalsAlone();
  return optimizePTX(Input, *Passes);
}

const char *tilefitGetVersion() { return getVersion().data(); }

TileFitResult *tilefitOptimizePTX(const char *PTX, size_t Size,
                                  const char *Name,
                                  const char *const *Options) {
  auto Result = std::make_unique<TileFitResult>();
  StringRef Input = PTX ? StringRef(PTX, Size) : "";
  Expected<OptimizeResult> Done =
      optimize({Input, Name ? Name : "<ptx>"}, Options);
  if (!Done) {
    Result->PTX = Input;
    Result->Error = toString(Done.takeError());
    return Result.release();
  }
  Result->PTX = std::move(Done->PTX);
  for (const Diagnostic &D : Done->Diagnostics)
    Result->Findings.push_back(wrap(D, Result->Storage));
  StringSaver Saver(Result->Storage);
  for (const auto &[Kernel, Bytes] : Done->LaunchSizes)
    Result->LaunchSizes.push_back({Saver.save(Kernel).begin(), Bytes});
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
