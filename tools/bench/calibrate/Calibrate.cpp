//===- Calibrate.cpp - Hold the cost model against times from a GPU -------===//
//
//   tilefit-calibrate FOLDER [--fit] [--builds]
//
// Lets each judge pick among the timed builds of each kernel, and says how the
// picks fared. docs/judge.md has the method.
//
//===----------------------------------------------------------------------===//

#include "Pipeline/CostJudge.h"
#include "Pipeline/Optimize.h"
#include "Samples.h"
#include "Toolchain/Nvdisasm.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace tilefit;
using namespace tilefit::bench;

static cl::opt<std::string> Folder(cl::Positional, cl::Required,
                                   cl::desc("<folder>"));
static cl::opt<bool>
    Fits("fit", cl::desc("Fit the model, leaving out one workload at a time"));
static cl::opt<bool> ListsBuilds("builds",
                                 cl::desc("Print each build's speed-ups"));

namespace {

struct Field {
  StringLiteral Name;
  double CostParameters::*Member;
  /// A fit starts here, since the defaults have seen every workload.
  double Guess;
};

} // namespace

static constexpr Field Fields[] = {
    {"Trips", &CostParameters::Trips, 16},
    {"LoadLatency", &CostParameters::LoadLatency, 600},
    {"CopyLatency", &CostParameters::CopyLatency, 600},
    {"L2Latency", &CostParameters::L2Latency, 250},
    {"GlobalRate", &CostParameters::GlobalRate, 16},
    {"L2Rate", &CostParameters::L2Rate, 32},
    {"SpillShare", &CostParameters::SpillShare, 0.5},
    {"LoadShare", &CostParameters::LoadShare, 0.5},
    {"Overlap", &CostParameters::Overlap, 3}};
static constexpr double Factor = 1.5, Loser = 0.97;

static std::vector<double> predictSpeedups(const Kernel &K,
                                           const CostParameters &P) {
  std::vector<double> Times;
  Times.reserve(K.Samples.size());
  for (const Sample &S : K.Samples)
    Times.push_back(estimateCost(*S.Code, S.SM, P).Time);
  transform(Times, Times.begin(),
            [Stock = Times.front()](double Time) { return Stock / Time; });
  return Times;
}

/// The mean error of the logarithm. How badly a build loses does not matter.
static double getError(const Kernel &K, const CostParameters &P) {
  constexpr double Hopeless = 0.8;
  std::vector<double> Predicted = predictSpeedups(K, P);
  double Sum = 0;
  for (auto [S, Speedup] : zip(K.Samples, Predicted))
    Sum += std::abs(
        std::log(std::max(S.Speedup, Hopeless) / std::max(Speedup, Hopeless)));
  return Sum / double(K.Samples.size());
}

namespace {

/// Descends along one parameter at a time.
class Fitter {
public:
  explicit Fitter(const std::deque<Kernel> &Kernels) : Kernels(Kernels) {}

  CostParameters fitWithout(StringRef Workload) {
    Point Best{};
    for (bool Moved = true; std::exchange(Moved, false);)
      for (size_t Axis = 0; Axis != Best.size(); ++Axis)
        for (int Direction : {-1, 1}) {
          Point Next = Best;
          Next[Axis] += Direction;
          // A step must pay, or the fit would follow the noise.
          if (getLoss(Next, Workload) < 0.995 * getLoss(Best, Workload)) {
            Best = Next;
            Moved = true;
          }
        }
    return toParameters(Best);
  }

private:
  using Point = std::array<int, std::size(Fields)>;

  static CostParameters toParameters(const Point &At) {
    CostParameters P;
    for (auto [Field, Power] : zip(Fields, At))
      P.*Field.Member = Field.Guess * std::pow(Factor, Power);
    return P;
  }

  double getLoss(const Point &At, StringRef LeftOut) {
    auto [Known, IsNew] = Errors.try_emplace(At);
    if (IsNew)
      for (const Kernel &K : Kernels)
        Known->second.push_back(getError(K, toParameters(At)));
    double Sum = 0;
    for (auto [K, Own] : zip(Kernels, Known->second))
      Sum += K.Workload == LeftOut ? 0 : Own;
    return Sum;
  }

  const std::deque<Kernel> &Kernels;
  std::map<Point, std::vector<double>> Errors;
};

/// How the picks of one judge fared.
class Score {
public:
  /// Picks the best estimate among the builds that \p J prefers to stock.
  const Sample &add(const Kernel &K, Judge &J) {
    Scope Functions = {K.Entry};
    const Sample *Stock = &K.Samples.front(), *Best = Stock;
    for (const Sample &S : drop_begin(K.Samples)) {
      if (!J.compare(*Stock->Built, *S.Built, Functions)
               .is(Verdict::Kind::Better))
        continue;
      ++Preferred;
      PreferredLosers += S.Speedup < Loser;
      if (Best == Stock ||
          J.estimate(*S.Built, Functions) < J.estimate(*Best->Built, Functions))
        Best = &S;
    }
    add(*Best);
    return *Best;
  }

  void add(const Sample &Pick) { Picks.push_back(Pick.Speedup); }

  void print(StringRef Name) const {
    double Sum = 0;
    for (double Pick : Picks)
      Sum += std::log(Pick);
    if (Picks.empty())
      return;
    outs() << formatv("{0}: {1:F3}x on {2} kernels, worst {3:F2}x, {4} lose",
                      Name, std::exp(Sum / double(Picks.size())), Picks.size(),
                      *min_element(Picks),
                      count_if(Picks, [](double P) { return P < Loser; }));
    if (Preferred)
      outs() << formatv("; of {0} builds preferred to stock, {1} lose",
                        Preferred, PreferredLosers);
    outs() << "\n";
  }

private:
  std::vector<double> Picks;
  unsigned Preferred = 0, PreferredLosers = 0;
};

} // namespace

static void printParameters(const Twine &Title, const CostParameters &P) {
  outs() << Title << ":";
  for (const Field &F : Fields)
    outs() << formatv(" {0}={1:F2}", F.Name, P.*F.Member);
  outs() << "\n";
}

static void printBuilds(const Kernel &K, Judge &J) {
  const Build &Stock = *K.Samples.front().Built;
  for (const Sample &S : drop_begin(K.Samples)) {
    Verdict V = J.compare(Stock, *S.Built, {K.Entry});
    outs() << formatv("  {0}: measured {1:F2}x, predicted {2:F2}x, {3}: {4}\n",
                      S.Name, S.Speedup,
                      J.estimate(Stock, {K.Entry}) /
                          J.estimate(*S.Built, {K.Entry}),
                      J.describe(*S.Built, {K.Entry}),
                      V.is(Verdict::Kind::Better) ? "better"
                      : V.is(Verdict::Kind::Same) ? "the same"
                                                  : V.Reason);
  }
}

int main(int Argc, char **Argv) {
  cl::ParseCommandLineOptions(Argc, Argv);
  ExitOnError Check("tilefit-calibrate: error: ");
  OptimizeOptions Options{.Nvdisasm = Check(findNvdisasm("", ""))};
  if (Options.Nvdisasm.empty())
    Check(createStringError("there is no nvdisasm"));
  Disassembler Reader(Options.Nvdisasm);
  std::deque<Kernel> Kernels = Check(readKernels(Folder, Reader));

  Fitter Fit(Kernels);
  std::map<std::string, CostParameters> ByWorkload;
  for (const Kernel &K : Kernels)
    if (auto [It, IsNew] = ByWorkload.try_emplace(K.Workload); IsNew && Fits) {
      It->second = Fit.fitWithout(K.Workload);
      printParameters("without " + K.Workload, It->second);
    }
  if (Fits)
    printParameters("with all", Fit.fitWithout(""));

  Score ByModel, Others, ByLog, BySpills, ByTime;
  double Error = 0;
  for (const Kernel &K : Kernels) {
    const CostParameters &P = ByWorkload[K.Workload];
    Options.DynamicShared = K.DynamicShared;
    CostJudge Model(*K.M, Options, P);
    PtxasJudge Log(*K.M, Options);
    const Sample &Pick = (K.spills() ? ByModel : Others).add(K, Model);
    const Sample &Fastest = *max_element(
        K.Samples, [](auto &A, auto &B) { return A.Speedup < B.Speedup; });
    if (K.spills()) {
      ByLog.add(K, Log);
      ByTime.add(Fastest);
      BySpills.add(*min_element(K.Samples, [&](auto &A, auto &B) {
        return K.get(A).Usage.SpillStores < K.get(B).Usage.SpillStores;
      }));
    }
    Error += getError(K, P) / double(Kernels.size());
    if (K.spills() || ListsBuilds)
      outs() << formatv("{0}/{1}: picks '{2}', {3:F2}x of {4:F2}x\n",
                        K.Workload, K.Name, Pick.Name, Pick.Speedup,
                        Fastest.Speedup);
    if (ListsBuilds)
      printBuilds(K, Model);
  }
  outs() << formatv("mean error: {0:P1}\n", Error);
  ByModel.print("the model");
  ByLog.print("the log alone");
  BySpills.print("fewest spills");
  ByTime.print("best by time");
  Others.print("the model, if asked where nothing spills");
}
