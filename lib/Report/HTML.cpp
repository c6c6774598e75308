//===- HTML.cpp - The report as one page ----------------------------------===//
//
// The page has no script and loads nothing. Whatever comes from the input goes
// through escape(), and only ever into an element's text. The overview is
// sorted by style alone: each row states its rank in each column, and a radio
// button in the heading picks the rank that orders the rows.
//
//===----------------------------------------------------------------------===//

#include "Plot.h"
#include "Wording.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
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
body { margin: 0 auto; max-width: 1400px; padding: 24px 16px; color: var(--ink);
  background: var(--page); font: 15px/1.5 system-ui, sans-serif }
h1, h2, li, p, td:first-child { overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 0 16px }
h2 { font-size: 17px; margin: 0 0 12px }
h3 { font-size: 15px; margin: 20px 0 6px }
a { color: inherit }
code { font: 0.92em ui-monospace, monospace }
section { background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px; padding: 16px 20px; margin-bottom: 20px; overflow-x: auto }
table { display: grid; grid-template-columns: minmax(12em, 1fr) repeat(7, auto) }
tbody { display: contents }
tr { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid }
th { color: var(--dim); font-weight: 500; font-size: 13px }
th, td { text-align: right; padding: 6px 0 6px 16px }
td { border-top: 1px solid var(--rule); font-variant-numeric: tabular-nums }
tr > :first-child { padding-left: 0 }
tr > * + * { white-space: nowrap }
tr > :nth-child(-n + 3) { text-align: left }
tr:first-child { order: -9999999 }
th input { position: absolute; opacity: 0; pointer-events: none }
th label { cursor: pointer } th:has(:checked) { color: var(--ink) }
th:has(:focus-visible) { text-decoration: underline }
th .back, th .forth:checked ~ label.forth { display: none }
th input.back, th .forth:checked ~ label.back { display: inline }
th .forth:checked ~ label.back::after { content: " \25BE" }
th .back:checked ~ label.forth::after { content: " \25B4" }
.beside { display: grid; gap: 0 24px; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(540px, 100%), 1fr)) }
.listing { font: 12px/1.6 ui-monospace, monospace; overflow-x: auto }
.listing p { margin: 6px 0 0; color: var(--dim); overflow-wrap: anywhere }
.line { display: grid; grid-template-columns: 3.5em 3.5em 1fr; gap: 8px }
.line > :nth-child(-n + 2) { text-align: right; color: var(--dim) }
.line > .bad:nth-child(2) { color: var(--bad) }
.line > :last-child { white-space: pre-wrap; overflow-wrap: anywhere; tab-size: 2 }
.line.peak { background: #8883; font-weight: 700 }
.good { color: var(--good) } .bad { color: var(--bad) }
.warn { color: var(--warn) } small, .dim { color: var(--dim) }
dl { display: grid; gap: 10px 24px; margin: 0;
  grid-template-columns: repeat(auto-fill, minmax(130px, 1fr)) }
dt, small { font-size: 13px; font-weight: 400 } dt { color: var(--dim) }
dd { margin: 0; font-size: 18px; font-weight: 600 } dd small { display: block }
svg { display: block; width: 100% }
svg text { fill: var(--dim); font-size: 11px }
.summit { fill: var(--card); stroke: var(--ink); stroke-width: 2 }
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
.name summary { margin: 0 0 8px; font: inherit; font-size: 13px; color: var(--dim) }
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

static std::string getStack(const KernelFigures &F) {
  return printFigure(F.StackBytes);
}

static std::optional<uint64_t> getShared(const KernelReport &K) {
  if (!K.AsWritten.StaticShared || !K.DynamicShared)
    return std::nullopt;
  return SaturatingAdd(*K.AsWritten.StaticShared, *K.DynamicShared);
}

namespace {
struct Column {
  StringRef Title;
  /// By kernel: its place after one click, which puts the worst first.
  std::vector<unsigned> Ranks;
};
} // namespace

/// The least key comes first.
template <typename Fn>
static Column makeColumn(StringRef Title, const FitReport &Report, Fn GetKey) {
  auto Keys = map_to_vector<0>(Report.Kernels, GetKey);
  auto Order = to_vector<0>(seq<unsigned>(Keys.size()));
  sort(Order, [&](unsigned A, unsigned B) {
    return std::tie(Keys[A], A) < std::tie(Keys[B], B);
  });
  Column Result{Title, std::vector<unsigned>(Order.size())};
  for (auto [Rank, Kernel] : enumerate(Order))
    Result.Ranks[Kernel] = Rank;
  return Result;
}

static std::vector<Column> makeColumns(const FitReport &Report) {
  auto MostFirst = [](std::optional<uint64_t> Figure) {
    return std::pair(!Figure, ~Figure.value_or(0));
  };
  auto Make = [&](StringRef Title, auto GetKey) {
    return makeColumn(Title, Report, GetKey);
  };
  return {
      Make("Kernel", [](auto &K) { return shortenName(K.Name); }),
      Make("GPU",
           [](auto &K) {
             return Architecture::parse(K.Arch).value_or(Architecture()).SM;
           }),
      Make("Verdict",
           [](auto &K) {
             const KernelFigures &F = K.AsWritten;
             return std::tuple(F.Fits != false, !F.LosesSetmaxnreg,
                               F.Fits.has_value());
           }),
      Make("Registers",
           [&](auto &K) { return MostFirst(K.AsWritten.Registers); }),
      Make("Spill bytes",
           [&](auto &K) { return MostFirst(K.AsWritten.SpillBytes); }),
      Make("Stack bytes",
           [&](auto &K) { return MostFirst(K.AsWritten.StackBytes); }),
      Make("Shared bytes", [&](auto &K) { return MostFirst(getShared(K)); }),
      Make("Blocks per SM", [](auto &K) {
        return K.AsWritten.Resident ? K.AsWritten.Resident->BlocksPerSM : ~0U;
      })};
}

static void writeSummary(const FitReport &Report, raw_ostream &OS) {
  std::vector<Column> Columns = makeColumns(Report);
  OS << "<style>\n";
  for (size_t Index : seq(Columns.size()))
    OS << formatv(
        "table:has(#f{0}:checked) tr + tr {{ order: var(--r{0}) }\n"
        "table:has(#b{0}:checked) tr + tr {{ order: calc(0 - var(--r{0})) }\n",
        Index);
  OS << "</style>\n<section><table>\n<tr>";
  for (auto [Index, C] : enumerate(Columns))
    OS << formatv(
        "<th><input type=\"radio\" name=\"sort\" id=\"f{0}\" class=\"forth\">"
        "<input type=\"radio\" name=\"sort\" id=\"b{0}\" class=\"back\">"
        "<label for=\"f{0}\" class=\"forth\">{1}</label>"
        "<label for=\"b{0}\" class=\"back\">{1}</label>\n",
        Index, C.Title);
  for (auto [Index, K] : enumerate(Report.Kernels)) {
    OS << "<tr style=\"";
    for (auto [Number, C] : enumerate(Columns))
      OS << formatv("--r{0}:{1};", Number, C.Ranks[Index]);
    OS << formatv("\"><td><a href=\"#k{0}\"><code>{1}</code></a><td>{2}<td>{3}"
                  "<td>{4}<td>{5}<td>{6}<td>{7} <small>of {8}</small><td>{9}\n",
                  Index, escape(shortenName(K.Name)), escape(K.Arch),
                  compare(K, getBadge), compare(K, getRegisters),
                  compare(K, getSpills), compare(K, getStack),
                  printFigure(getShared(K)), printFigure(K.SharedLimit),
                  compare(K, getBlocks));
  }
  OS << "</table>\n<small>Click a heading to sort.</small>\n";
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
  Item("Stack bytes", compare(K, getStack));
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
  auto Write = [&](StringRef Title, const KernelFigures &Figures,
                   ArrayRef<unsigned> Marks) {
    if (Figures.Pressure.empty())
      return;
    const PressureSample &Peak = Figures.Pressure[Figures.Peak];
    OS << formatv(
        "<h3>{0} <small>peak of {1} at PTX line {2}, with a budget of "
        "{3}</small></h3>\n",
        Title, Peak.Live, Peak.Line, Peak.Budget);
    writePlot(Figures.Pressure, Figures.Peak, Ceiling, Marks, OS);
  };

  SmallVector<unsigned> Marks;
  for (const ReportFinding &Found : K.Findings)
    Marks.push_back(Found.At.InPTX.Line);
  Write("Register pressure before", K.AsWritten, Marks);
  if (K.Optimized)
    Write("Register pressure after <code>tilefit opt</code>", *K.Optimized, {});
  if (K.AsWritten.SpillBytes == 0U &&
      any_of(K.AsWritten.Pressure, [](auto &S) { return S.Live > S.Budget; }))
    OS << "<small>The PTX as written exceeds the budget, but ptxas finds an "
          "order that does not spill.</small><br>\n";
  if (!K.AsWritten.Pressure.empty())
    OS << "<small><span class=\"live\">&#9632;</span> live registers &emsp; "
          "<span class=\"over\">&#9632;</span> over the budget &emsp; "
          "<b>- - -</b> budget &emsp; <b>&#9675;</b> peak"
       << (K.Optimized ? ""
                       : " &emsp; <code>tilefit opt</code> changes nothing, so "
                         "the curve after is the same")
       << "</small>\n";
}

static void writeListing(ArrayRef<ListedLine> Listing, raw_ostream &OS) {
  if (Listing.empty())
    return;
  OS << "<div><h3>Source <small>by line, with the most registers that are live "
        "in it</small></h3>\n<div class=\"listing\">";
  const Location *Last = nullptr;
  for (const ListedLine &Line : Listing) {
    if (!Last || Last->File != Line.At.File)
      OS << "<p>" << escape(Location{Line.At.File}.str()) << "</p>";
    else if (Last->Line + 1 != Line.At.Line)
      OS << "<p>&emsp;&hellip;</p>";
    Last = &Line.At;
    OS << formatv("<div class=\"line{0}\"><span>{1}</span><span class=\"{2}\">"
                  "{3}</span><span>{4}</span></div>\n",
                  Line.IsPeak ? " peak" : "", Line.At.Line,
                  Line.IsOverBudget ? "bad" : "dim",
                  Line.Live ? utostr(Line.Live) : "", escape(Line.Text));
  }
  OS << "</div></div>\n";
}

static void writeValues(ArrayRef<ValueGroup> Values, raw_ostream &OS) {
  if (Values.empty())
    return;
  OS << "<ul>";
  for (const ValueGroup &Group : Values)
    OS << formatv("<li>{0} <small>{1}</small>\n", escape(describeValues(Group)),
                  escape(Group.At.InSource.value_or(Group.At.InPTX).str()));
  OS << "</ul>\n";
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

static void writeKernel(const KernelReport &K, size_t Index, bool NamesInput,
                        raw_ostream &OS) {
  OS << formatv("<section id=\"k{0}\"><h2><code>{1}</code> on {2}: {3}</h2>\n",
                Index, escape(shortenName(K.Name)), escape(K.Arch),
                getBadge(K.AsWritten));
  if (std::string Whole = demangleName(K.Name); Whole != shortenName(K.Name))
    OS << "<details class=\"name\"><summary>Whole name</summary><p><code>"
       << escape(Whole) << "</code></p></details>\n";
  if (NamesInput)
    OS << "<p><small>in " << escape(Location{K.Input}.str())
       << "</small></p>\n";
  writeFigures(K, OS);
  OS << "<div class=\"beside\"><div>\n";
  writePlots(K, OS);
  OS << "</div>\n";
  writeListing(K.Listing, OS);
  OS << "</div>\n";
  if (!K.Findings.empty()) {
    OS << "<h3>Findings</h3>\n<ol>\n";
    for (const ReportFinding &Found : K.Findings) {
      writeFinding(Found, OS);
      writeValues(Found.Values, OS);
    }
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
    writeKernel(K, Index, K.Input != Report.File, OS);
  OS << "<small>Registers, spills and static shared memory are what ptxas "
        "reports, and an arrow leads to the result of <code>tilefit opt</code>."
        " The curves are a model: they count the values that are live in the "
        "order of the PTX, which ptxas is free to improve on.</small>\n"
        "</body>\n</html>\n";
}
