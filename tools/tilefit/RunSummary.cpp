//===- RunSummary.cpp - What tilefit run says at the end ------------------===//

#include "RunSummary.h"
#include "Inputs/RunInputs.h"
#include "Inputs/Survey.h"
#include "Report/Baseline.h"
#include "Report/Overview.h"
#include "Report/Wording.h"
#include "StatusLine.h"
#include "Support/Files.h"
#include "Support/Interrupts.h"
#include "Wrappers/FrontEnds.h"
#include "Wrappers/Wrapper.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using inputs::RunContents;

static void writeCount(const RunContents &Run, raw_ostream &OS) {
  size_t Seen = Run.Kernels.size();
  OS << "tilefit: saw " << Seen << (Seen == 1 ? " kernel" : " kernels")
     << " and changed "
     << count_if(Run.Kernels, std::mem_fn(&Record::Kernel::IsChanged));
  if (Run.NumUnknown)
    OS << "; " << Run.NumUnknown
       << " came from a cache, with no record of a change";
  if (Run.HasLostSome)
    OS << "; a cache supplied more, of which no record is left";
  OS << '\n';
}

static void writeChanges(std::vector<Record::Kernel> Kernels, raw_ostream &OS) {
  erase_if(Kernels, [](const Record::Kernel &K) { return !K.IsChanged; });
  sort(Kernels, [](const Record::Kernel &A, const Record::Kernel &B) {
    return std::tie(B.StockSpills, A.Name) < std::tie(A.StockSpills, B.Name);
  });
  for (const Record::Kernel &K : Kernels)
    OS << formatv("  {0}: {1} -> {2} bytes of spills, {3} -> {4} registers\n",
                  report::shortenName(K.Name), K.StockSpills, K.Spills,
                  K.StockRegisters, K.Registers);
}

static Error writeReport(ArrayRef<inputs::Unit> Units, StringRef Path) {
  StatusLine Status;
  SurveyOptions Options;
  Options.Ptxas = Assembler::find();
  Expected<FitReport> Report = survey("tilefit run", Units, Options, Status);
  Status.progress("");
  if (!Report || getInterrupt())
    return Report.takeError();
  std::string Text;
  raw_string_ostream OS(Text);
  if (Path.ends_with(".html"))
    writeHTML(*Report, OS);
  else if (!Path.empty())
    report::writeJSON(*Report, nullptr, OS);
  else if (!Report->Kernels.empty())
    report::writeForReader(
        *Report, "For all about each, say --report=FILE.html", OS << '\n');
  if (!Path.empty())
    return writeOutput(Path, Text);
  errs() << Text;
  return Error::success();
}

void tilefit::summarizeRun(StringRef Folder, const SummaryOptions &Options) {
  stopPtxasOnInterrupt();
  RunContents Run = inputs::readRun(Folder, Options.WantsReport);
  std::string Text;
  raw_string_ostream OS(Text);
  bool SawAny = !Run.Kernels.empty() || Run.HasLostSome;
  if (SawAny && !Options.IsQuiet)
    writeCount(Run, OS);
  else if (!SawAny && Options.WarnsOfNone)
    warn("saw no kernels: the program built none with a front end that tilefit "
         "knows, or its Python is before 3.11 or has lost tilefit's part of "
         "PYTHONPATH. For a build with nvcc, use 'tilefit nvcc'");
  if (Options.WantsReport && Options.ReportPath.empty())
    writeChanges(Run.Kernels, OS);
  errs() << Text;
  if (Options.WantsReport)
    if (Error E = writeReport(Run.Units, Options.ReportPath))
      errs() << toString(std::move(E)) << '\n';
}
