//===- Text.cpp - The report for a terminal -------------------------------===//

#include "Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

static std::string printFigure(std::optional<uint64_t> Figure,
                               StringRef Unit = "") {
  return Figure ? utostr(*Figure) + Unit.str() : "unknown";
}

static std::string describeBlocks(const KernelFigures &Figures) {
  if (!Figures.Resident)
    return "unknown";
  std::string Limit = describeLimit(Figures);
  return utostr(Figures.Resident->BlocksPerSM) +
         (Limit.empty() ? "" : ", " + Limit);
}

static void writeKernel(const KernelReport &K, raw_ostream &OS) {
  auto Row = [&](StringRef Label, const Twine &Value) {
    OS << "  " << left_justify(Label, 17) << Value << '\n';
  };
  auto Compare = [&](StringRef Label, auto Describe) {
    std::string Before = Describe(K.AsWritten);
    std::string After = K.Optimized ? Describe(*K.Optimized) : Before;
    if (!Before.empty())
      Row(Label, After == Before || After.empty()
                     ? Before
                     : Before + " (after tilefit opt: " + After + ")");
  };

  OS << K.Name << " on " << K.Arch << ": " << getVerdict(K.AsWritten) << '\n';
  Compare("registers", [](auto &F) { return printFigure(F.Registers); });
  Compare("spills", [](auto &F) {
    return F.SpillBytes == 0U ? "none" : printFigure(F.SpillBytes, " bytes");
  });
  Compare("setmaxnreg", [](auto &F) { return describeSetmaxnreg(F).str(); });
  if (K.AsWritten.Syscalls)
    Compare("syscalls", [](auto &F) { return utostr(F.Syscalls); });
  Row("static shared", printFigure(K.AsWritten.StaticShared, " bytes"));
  Row("dynamic shared",
      printFigure(K.DynamicShared, " bytes") +
          (K.MaxDynamicShared
               ? ", and at most " + utostr(*K.MaxDynamicShared) + " would fit"
               : ""));
  Row("opt-in limit", printFigure(K.SharedLimit, " bytes"));
  Row("threads", printFigure(K.Threads));
  Compare("blocks per SM", describeBlocks);
  size_t Changes = K.Changes.size();
  Row("tilefit opt", Changes == 0 ? "would change nothing"
                     : Changes == 1
                         ? "would make 1 change"
                         : "would make " + utostr(Changes) + " changes");

  auto Print = [&](Diagnostic D) {
    if (D.Function == K.Name)
      D.Function.clear();
    D.print(OS);
  };
  for (const ReportFinding &Found : K.Findings) {
    Print(Found);
    for (const ValueGroup &Group : Found.Values)
      OS << Group.At.InSource.value_or(Group.At.InPTX).str()
         << ": note: at the peak, " << describeValues(Group) << '\n';
  }
  for_each(summarize(K.Changes), Print);
}

void tilefit::writeText(const FitReport &Report, raw_ostream &OS) {
  if (Report.Kernels.empty())
    OS << Location{Report.File}.str() << ": no kernel\n";
  ListSeparator BlankLine("\n");
  for (const KernelReport &K : Report.Kernels)
    writeKernel(K, OS << BlankLine);
}
