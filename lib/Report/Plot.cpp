//===- Plot.cpp - Register pressure as a picture --------------------------===//

#include "Plot.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace tilefit;

// In the units of the SVG.
static constexpr double Width = 660, Height = 210;
static constexpr double Left = 44, Right = 648, Top = 26, Bottom = 184;
static constexpr double MarkRadius = 9;
static constexpr size_t MaxColumns = 450;

namespace {

class Plot {
public:
  Plot(ArrayRef<PressureSample> Samples, unsigned Ceiling, raw_ostream &OS);
  void write(size_t Peak, ArrayRef<unsigned> Marks);

private:
  double getX(size_t Column) const {
    return Left + (Right - Left) * Column / Columns.size();
  }
  double getY(unsigned Registers) const {
    return Bottom - (Bottom - Top) * Registers / Scale;
  }
  std::string trace(function_ref<unsigned(const PressureSample &)> Get) const;
  void writeAxes();
  void writeCurves();
  void writeMarks(ArrayRef<unsigned> Marks);

  ArrayRef<PressureSample> Samples;
  /// Of the samples that share a column, the one furthest over its budget.
  std::vector<PressureSample> Columns;
  unsigned Step, Scale;
  raw_ostream &OS;
};

} // namespace

Plot::Plot(ArrayRef<PressureSample> Samples, unsigned Ceiling, raw_ostream &OS)
    : Samples(Samples), Step(std::max(bit_ceil(divideCeil(Ceiling, 5U)), 8U)),
      Scale(alignTo(Ceiling + 1, Step)), OS(OS) {
  size_t Count = std::min(Samples.size(), MaxColumns);
  for (size_t I : seq(Count))
    Columns.push_back(
        *std::max_element(Samples.begin() + I * Samples.size() / Count,
                          Samples.begin() + (I + 1) * Samples.size() / Count,
                          [](const PressureSample &A, const PressureSample &B) {
                            return A.Live + B.Budget < B.Live + A.Budget;
                          }));
}

/// Path commands that step through the columns from left to right.
std::string
Plot::trace(function_ref<unsigned(const PressureSample &)> Get) const {
  std::string Path;
  for (auto [Index, Column] : enumerate(Columns))
    if (Index + 1 == Columns.size() || Get(Columns[Index + 1]) != Get(Column))
      Path += formatv("V{0:f1}H{1:f1}", getY(Get(Column)), getX(Index + 1));
  return Path;
}

void Plot::writeAxes() {
  for (unsigned Registers = 0; Registers <= Scale; Registers += Step)
    OS << formatv("<path class=\"grid\" d=\"M{0} {1:f1}H{2}\"/>"
                  "<text x=\"{3}\" y=\"{4:f1}\" text-anchor=\"end\">{5}</text>",
                  Left, getY(Registers), Right, Left - 6, getY(Registers) + 4,
                  Registers);
  size_t Ticks = std::min<size_t>(Columns.size(), 6);
  for (size_t Tick : seq(Ticks)) {
    size_t Column = Tick * Columns.size() / Ticks;
    OS << formatv("<path class=\"grid\" d=\"M{0:f1} {1}v18\"/>"
                  "<text x=\"{2:f1}\" y=\"{3}\">line {4}</text>",
                  getX(Column), Bottom, getX(Column) + 4, Bottom + 16,
                  Samples[Column * Samples.size() / Columns.size()].Line);
  }
}

void Plot::writeCurves() {
  auto Fill = [&](StringRef Class, auto Get) {
    OS << formatv("<path class=\"{0}\" d=\"M{1} {2}{3}V{2}Z\"/>", Class, Left,
                  Bottom, trace(Get));
  };
  // What is within the budget covers the rest, so that only the excess shows.
  if (any_of(Columns, [](auto &S) { return S.Live > S.Budget; }))
    Fill("over", [](auto &S) { return S.Live > S.Budget ? S.Live : 0; });
  Fill("live", [](auto &S) { return std::min(S.Live, S.Budget); });
  OS << formatv("<path class=\"budget\" d=\"M{0} {1:f1}{2}\"/>", Left,
                getY(Columns.front().Budget),
                trace([](auto &S) { return S.Budget; }));
}

void Plot::writeMarks(ArrayRef<unsigned> Marks) {
  SmallVector<double> Taken;
  for (auto [Index, Line] : enumerate(Marks)) {
    const auto *At = partition_point(
        Samples, [Line](const PressureSample &S) { return S.Line < Line; });
    if (At == Samples.end() || At->Line != Line)
      continue;
    double X =
        Left + (Right - Left) * (At - Samples.begin() + 0.5) / Samples.size();
    if (any_of(Taken,
               [&](double T) { return std::abs(T - X) < 2 * MarkRadius; }))
      continue;
    Taken.push_back(X);
    OS << formatv("<g class=\"mark\"><path d=\"M{0:f1} {1}V{2}\"/>"
                  "<circle cx=\"{0:f1}\" cy=\"{1}\" r=\"{3}\"/>"
                  "<text x=\"{0:f1}\" y=\"{4}\">{5}</text></g>",
                  X, MarkRadius + 2, Bottom, MarkRadius, MarkRadius + 6,
                  Index + 1);
  }
}

void Plot::write(size_t Peak, ArrayRef<unsigned> Marks) {
  OS << formatv("<svg viewBox=\"0 0 {0} {1}\" role=\"img\" aria-label=\"Live "
                "registers along the kernel, against the budget\">",
                Width, Height);
  writeAxes();
  writeCurves();
  writeMarks(Marks);
  OS << formatv(
      "<circle class=\"summit\" cx=\"{0:f1}\" cy=\"{1:f1}\" r=\"4\"/>",
      Left + (Right - Left) * (Peak + 0.5) / Samples.size(),
      getY(Samples[Peak].Live));
  // Strips that show their figures under the pointer.
  constexpr size_t PerStrip = 5;
  size_t Stride = Columns.size() < MaxColumns / PerStrip ? 1 : PerStrip;
  for (size_t First = 0; First < Columns.size(); First += Stride) {
    ArrayRef<PressureSample> Strip =
        ArrayRef(Columns).drop_front(First).take_front(Stride);
    const PressureSample &Most =
        *max_element(Strip, [](auto &A, auto &B) { return A.Live < B.Live; });
    OS << formatv("<path class=\"probe\" d=\"M{0:f1} {1}V{2}H{3:f1}V{1}\">"
                  "<title>line {4}: {5} live, budget {6}</title></path>",
                  getX(First), Top, Bottom, getX(First + Strip.size()),
                  Most.Line, Most.Live, Most.Budget);
  }
  OS << "</svg>\n";
}

unsigned report::getCeiling(ArrayRef<PressureSample> Samples) {
  unsigned Ceiling = 0;
  for (const PressureSample &S : Samples)
    Ceiling = std::max({Ceiling, S.Live, S.Budget});
  return Ceiling;
}

void report::writePlot(ArrayRef<PressureSample> Samples, size_t Peak,
                       unsigned Ceiling, ArrayRef<unsigned> Marks,
                       raw_ostream &OS) {
  Plot(Samples, Ceiling, OS).write(Peak, Marks);
}
