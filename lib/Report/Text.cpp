//===- Text.cpp - The report for a terminal -------------------------------===//

#include "Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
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

static void writeKernel(const KernelReport &K, bool NamesInput,
                        raw_ostream &OS) {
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

  OS << shortenName(K.Name) << " on " << K.Arch << ": "
     << getVerdict(K.AsWritten) << '\n';
  if (NamesInput)
    Row("input", Location{K.Input}.str());
  Compare("registers", [](auto &F) { return printFigure(F.Registers); });
  Compare("spills", [](auto &F) {
    return F.SpillBytes == 0U ? "none" : printFigure(F.SpillBytes, " bytes");
  });
  if (K.AsWritten.StackBytes > 0U)
    Compare("stack",
            [](auto &F) { return printFigure(F.StackBytes, " bytes"); });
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
  Row("tilefit opt", K.IsSassOnly   ? "unknown, from machine code alone"
                     : Changes == 0 ? "would change nothing"
                     : Changes == 1
                         ? "would make 1 change"
                         : "would make " + utostr(Changes) + " changes");

  auto Print = [&](Diagnostic D) {
    D.Function = D.Function == K.Name ? "" : shortenName(D.Function);
    D.print(OS);
  };
  // An unrolled loop has the same finding many times.
  constexpr unsigned MaxAlike = 3;
  StringMap<unsigned> Totals, Printed;
  for (const ReportFinding &Found : K.Findings)
    ++Totals[Found.Report.str()];
  for (const ReportFinding &Found : K.Findings) {
    unsigned Count = ++Printed[Found.Report.str()];
    if (Count > MaxAlike)
      continue;
    Print(Found);
    if (unsigned Left = Totals[Found.Report.str()] - Count;
        Left && Count == MaxAlike)
      OS << "  and likewise at " << Left << " more places\n";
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
    writeKernel(K, K.Input != Report.File, OS << BlankLine);
}
