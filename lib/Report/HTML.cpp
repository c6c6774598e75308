//===- HTML.cpp - The report as one page ----------------------------------===//
//
// The page has no script and loads nothing. Whatever comes from the input goes
// through escape(), and only ever into an element's text.
//
//===----------------------------------------------------------------------===//

#include "Plot.h"
#include "Wording.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

static constexpr StringLiteral Head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230;
  --dim: #5c6678; --rule: #dfe3ea; --live: #8db4ea; --over: #e0523f;
  --good: #17703c; --bad: #b92d1c; --warn: #8a5a00 }
@media (prefers-color-scheme: dark) { :root { --page: #11151c; --card: #1a202b;
  --ink: #e4e8ef; --dim: #9aa5b8; --rule: #303949; --live: #3f6db0;
  --over: #ef6a58; --good: #62cf8c; --bad: #ff8c7d; --warn: #e9b752 } }
body { margin: 0 auto; max-width: 1040px; padding: 24px 16px; color: var(--ink);
  background: var(--page); font: 15px/1.5 system-ui, sans-serif }
h1, h2, li, td:first-child { overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 0 16px }
h2 { font-size: 17px; margin: 0 0 12px }
h3 { font-size: 15px; margin: 20px 0 6px }
a { color: inherit }
code { font: 0.92em ui-monospace, monospace }
section { background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px; padding: 16px 20px; margin-bottom: 20px; overflow-x: auto }
table { border-collapse: collapse; width: 100% }
th { color: var(--dim); font-weight: 500; font-size: 13px }
th, td { text-align: right; padding: 6px 0 6px 16px }
td { border-top: 1px solid var(--rule); font-variant-numeric: tabular-nums }
td:first-child { min-width: 12em; padding-left: 0 }
th:first-child { padding-left: 0 }
td + td { white-space: nowrap }
tr > :nth-child(-n + 3) { text-align: left }
.good { color: var(--good) } .bad { color: var(--bad) }
.warn { color: var(--warn) } small, .dim { color: var(--dim) }
dl { display: grid; gap: 10px 24px; margin: 0;
  grid-template-columns: repeat(auto-fill, minmax(190px, 1fr)) }
dt, small { font-size: 13px; font-weight: 400 } dt { color: var(--dim) }
dd { margin: 0; font-size: 18px; font-weight: 600 } dd small { display: block }
svg { display: block; width: 100%; min-width: 640px }
svg text { fill: var(--dim); font-size: 11px }
.grid { stroke: var(--rule) }
.live { fill: var(--live); color: var(--live) }
.over { fill: var(--over); color: var(--over) }
.budget { fill: none; stroke: var(--ink); stroke-width: 1.5;
  stroke-dasharray: 6 3 }
.probe { fill: transparent } .probe:hover { fill: #8884 }
.mark path { stroke: var(--dim); stroke-dasharray: 1 3 }
.mark circle { fill: var(--ink) }
.mark text { fill: var(--card); text-anchor: middle; font-weight: 700 }
ol, ul { margin: 0; padding-left: 28px } li { margin: 6px 0 }
summary { cursor: pointer; font-weight: 700; margin-top: 20px }
</style>
)";

static std::string escape(StringRef Text) {
  std::string Escaped;
  raw_string_ostream OS(Escaped);
  printHTMLEscaped(toText(Text), OS);
  return Escaped;
}

static std::string printFigure(std::optional<uint64_t> Figure) {
  return Figure ? formatv("{0:N}", *Figure).str() : "unknown";
}

static std::string getRegisters(const KernelFigures &F) {
  return printFigure(F.Registers);
}

static std::string getSpills(const KernelFigures &F) {
  return printFigure(F.SpillBytes);
}

static std::string getBlocks(const KernelFigures &F) {
  return F.Resident ? printFigure(F.Resident->BlocksPerSM) : "unknown";
}

static std::string getBadge(const KernelFigures &F) {
  StringRef Class = F.Fits ? "good" : "warn";
  if (F.Fits == false || F.LosesSetmaxnreg)
    Class = "bad";
  return formatv("<b class=\"{0}\">{1}</b>", Class, getVerdict(F));
}

/// The figure as written and, if `tilefit opt` changes it, afterwards.
static std::string
compare(const KernelReport &K,
        function_ref<std::string(const KernelFigures &)> Describe) {
  std::string Before = Describe(K.AsWritten);
  std::string After = K.Optimized ? Describe(*K.Optimized) : Before;
  return After == Before ? Before : Before + " &rarr; " + After;
}

/// Kernels from templates have names of thousands of characters.
static std::string abbreviate(StringRef Name) {
  constexpr size_t Longest = 96;
  return Name.size() > Longest ? escape(Name.take_front(Longest)) + "&hellip;"
                               : escape(Name);
}

static void writeSummary(const FitReport &Report, raw_ostream &OS) {
  OS << "<section><table>\n<tr><th>Kernel<th>GPU<th>Verdict<th>Registers"
        "<th>Spill bytes<th>Shared bytes<th>Blocks per SM\n";
  for (auto [Index, K] : enumerate(Report.Kernels)) {
    std::optional<uint64_t> Shared;
    if (K.AsWritten.StaticShared && K.DynamicShared)
      Shared = SaturatingAdd(*K.AsWritten.StaticShared, *K.DynamicShared);
    OS << formatv("<tr><td><a href=\"#k{0}\"><code>{1}</code></a><td>{2}<td>{3}"
                  "<td>{4}<td>{5}<td>{6} <small>of {7}</small><td>{8}\n",
                  Index, abbreviate(K.Name), escape(K.Arch),
                  compare(K, getBadge), compare(K, getRegisters),
                  compare(K, getSpills), printFigure(Shared),
                  printFigure(K.SharedLimit), compare(K, getBlocks));
  }
  OS << "</table>\n";
  if (any_of(Report.Kernels, [](auto &K) { return K.Optimized.has_value(); }))
    OS << "<small>An arrow leads to the result of <code>tilefit opt</code>."
          "</small>\n";
  OS << "</section>\n";
}

static void writeFigures(const KernelReport &K, raw_ostream &OS) {
  auto Item = [&](StringRef Label, StringRef Value, const Twine &Detail = "") {
    OS << "<div><dt>" << Label << "<dd>" << Value << "<small>" << Detail
       << "</small></div>\n";
  };
  OS << "<dl>\n";
  Item("Registers", compare(K, getRegisters));
  Item("Spill bytes", compare(K, getSpills));
  if (!describeSetmaxnreg(K.AsWritten).empty())
    Item("setmaxnreg",
         compare(K, [](auto &F) { return describeSetmaxnreg(F).str(); }));
  Item("Static shared", printFigure(K.AsWritten.StaticShared));
  Item("Dynamic shared", printFigure(K.DynamicShared),
       K.MaxDynamicShared ? "at most " + printFigure(K.MaxDynamicShared) : "");
  Item("Opt-in limit", printFigure(K.SharedLimit));
  Item("Threads", printFigure(K.Threads));
  Item("Blocks per SM", compare(K, getBlocks), describeLimit(K.AsWritten));
  OS << "</dl>\n";
}

static void writePlots(const KernelReport &K, raw_ostream &OS) {
  unsigned Ceiling = getCeiling(K.AsWritten.Pressure);
  if (K.Optimized)
    Ceiling = std::max(Ceiling, getCeiling(K.Optimized->Pressure));
  auto Write = [&](StringRef Title, ArrayRef<PressureSample> Samples,
                   ArrayRef<unsigned> Marks) {
    if (Samples.empty())
      return;
    const PressureSample &Peak =
        *max_element(Samples, [](auto &A, auto &B) { return A.Live < B.Live; });
    OS << formatv("<h3>{0} <small>peak of {1} at line {2}, with a budget of "
                  "{3}</small></h3>\n",
                  Title, Peak.Live, Peak.Line, Peak.Budget);
    writePlot(Samples, Ceiling, Marks, OS);
  };

  SmallVector<unsigned> Marks;
  for (const ReportFinding &Found : K.Findings)
    Marks.push_back(Found.At.InPTX.Line);
  Write("Register pressure before", K.AsWritten.Pressure, Marks);
  if (K.Optimized)
    Write("Register pressure after <code>tilefit opt</code>",
          K.Optimized->Pressure, {});
  if (K.AsWritten.SpillBytes == 0U &&
      any_of(K.AsWritten.Pressure, [](auto &S) { return S.Live > S.Budget; }))
    OS << "<small>The PTX as written exceeds the budget, but ptxas finds an "
          "order that does not spill.</small><br>\n";
  if (!K.AsWritten.Pressure.empty())
    OS << "<small><span class=\"live\">&#9632;</span> live registers &emsp; "
          "<span class=\"over\">&#9632;</span> over the budget &emsp; "
          "<b>- - -</b> budget"
       << (K.Optimized ? ""
                       : " &emsp; <code>tilefit opt</code> changes nothing, so "
                         "the curve after is the same")
       << "</small>\n";
}

static void writeFinding(const Diagnostic &D, raw_ostream &OS) {
  StringRef Class = D.Report.Outcome == Finding::Kind::Warning ? "warn" : "dim";
  OS << formatv("<li><code class=\"{0}\"><b>{1}</b></code> <small>line {2}",
                Class, D.Report.Code, D.At.InPTX.Line);
  if (D.At.InSource)
    OS << ", from " << escape(D.At.InSource->str());
  OS << "</small><br>" << escape(D.Report.Message);
  if (!D.Report.Remedy.empty())
    OS << "<br><span class=\"dim\">Remedy:</span> " << escape(D.Report.Remedy);
  if (D.Cause)
    OS << " <small>(the proof breaks at line " << D.Cause->InPTX.Line
       << ")</small>";
  OS << '\n';
}

static void writeKernel(const KernelReport &K, size_t Index, raw_ostream &OS) {
  OS << formatv("<section id=\"k{0}\"><h2><code>{1}</code> on {2}: {3}</h2>\n",
                Index, escape(K.Name), escape(K.Arch), getBadge(K.AsWritten));
  writeFigures(K, OS);
  writePlots(K, OS);
  if (!K.Findings.empty()) {
    OS << "<h3>Findings</h3>\n<ol>\n";
    for (const ReportFinding &Found : K.Findings)
      writeFinding(Found, OS);
    OS << "</ol>\n";
  }
  if (!K.Changes.empty()) {
    OS << "<details" << (K.Changes.size() <= 3 ? " open" : "")
       << "><summary>What <code>tilefit opt</code> would change ("
       << K.Changes.size() << ")</summary>\n<ul>\n";
    for (const Diagnostic &Change : K.Changes)
      writeFinding(Change, OS);
    OS << "</ul></details>\n";
  }
  OS << "</section>\n";
}

void tilefit::writeHTML(const FitReport &Report, raw_ostream &OS) {
  std::string File = escape(Location{Report.File}.str());
  OS << Head << "<title>tilefit report: " << File << "</title>\n</head>\n"
     << "<body>\n<h1>tilefit report: <code>" << File << "</code></h1>\n";
  if (Report.Kernels.empty())
    OS << "<p>The file has no kernel.</p>\n";
  if (Report.Kernels.size() > 1)
    writeSummary(Report, OS);
  for (auto [Index, K] : enumerate(Report.Kernels))
    writeKernel(K, Index, OS);
  OS << "<small>Registers, spills and static shared memory are what ptxas "
        "reports, and an arrow leads to the result of <code>tilefit opt</code>."
        " The curves are a model: they count the values that are live in the "
        "order of the PTX, which ptxas is free to improve on.</small>\n"
        "</body>\n</html>\n";
}
