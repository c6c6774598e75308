//===- Overview.cpp - Many kernels at a glance ----------------------------===//

#include "Overview.h"
#include "Wording.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Format.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

static constexpr size_t NameWidth = 72;

static std::string printFigure(std::optional<uint64_t> Figure) {
  return Figure ? utostr(*Figure) : "?";
}

static StringRef getLoss(const KernelReport &K) {
  const KernelFigures &F = K.AsWritten;
  if (F.Fits == false)
    return "fit";
  if (F.LosesSetmaxnreg)
    return "setmaxnreg";
  if (serializesWgmma(K))
    return "wgmma";
  return F.Syscalls ? "syscall" : "-";
}

static void writeTable(ArrayRef<const KernelReport *> Kernels,
                       raw_ostream &OS) {
  bool HasOneInput = all_of(Kernels, [&](const KernelReport *K) {
    return K->Input == Kernels.front()->Input;
  });
  constexpr size_t NumFigures = 5, NumColumns = 8;
  std::vector<std::array<std::string, NumColumns>> Rows = {
      {"spills", "stack", "regs", "blocks", "after opt", "loses", "arch",
       "kernel"}};
  for (const KernelReport *K : Kernels) {
    const KernelFigures &F = K->AsWritten;
    Rows.push_back(
        {printFigure(F.SpillBytes), printFigure(F.StackBytes),
         printFigure(F.Registers),
         F.Resident ? utostr(F.Resident->BlocksPerSM) : "?",
         K->Optimized ? printFigure(K->Optimized->SpillBytes) : "-",
         getLoss(*K).str(), K->Arch,
         shortenName(K->Name, NameWidth) +
             (HasOneInput ? "" : "  in " + Location{K->Input}.str())});
  }
  std::array<unsigned, NumColumns - 1> Widths{};
  for (const auto &Row : Rows)
    for (auto [Width, Cell] : zip_first(Widths, Row))
      Width = std::max<size_t>(Width, Cell.size());
  for (const auto &Row : Rows) {
    for (auto [Index, Width] : enumerate(Widths))
      OS << (Index < NumFigures ? right_justify(Row[Index], Width)
                                : left_justify(Row[Index], Width))
         << "  ";
    OS << Row.back() << '\n';
  }
}

/// Findings are alike if they have one code and one line of source. The worst
/// kernel's stands for them all.
static void writeFindings(ArrayRef<const KernelReport *> Kernels,
                          raw_ostream &OS) {
  struct Group {
    Diagnostic First;
    SetVector<const KernelReport *> Members;
  };
  MapVector<std::string, Group, StringMap<unsigned>> Groups;
  for (const KernelReport *K : Kernels) {
    for (const ReportFinding &Found : K->Findings) {
      std::string Key = Found.Report.Code.str() + " " + utostr(Found.Note) +
                        toString(Found.Report.Outcome).str() +
                        Found.At.InSource.value_or(Location()).str();
      auto [It, IsNew] = Groups.try_emplace(Key);
      if (IsNew)
        It->second.First = Found;
      It->second.Members.insert(K);
    }
  }
  for (Finding::Kind Outcome : {Finding::Kind::Warning, Finding::Kind::Note}) {
    for (Group &Alike : make_second_range(Groups)) {
      if ((Alike.First.Report.Outcome == Finding::Kind::Note) !=
          (Outcome == Finding::Kind::Note))
        continue;
      Alike.First.Function = shortenName(Alike.First.Function, NameWidth);
      Alike.First.print(OS);
      if (size_t Others = Alike.Members.size() - 1)
        OS << "  and likewise in " << Others << " more\n";
    }
  }
}

void report::writeForReader(const FitReport &Report, StringRef Advice,
                            raw_ostream &OS) {
  constexpr size_t MaxDetailedKernels = 4;
  if (Report.Kernels.size() <= MaxDetailedKernels)
    return writeText(Report, OS);
  std::vector<const KernelReport *> Kernels;
  append_range(Kernels, make_pointer_range(Report.Kernels));
  sort(Kernels, [](const KernelReport *A, const KernelReport *B) {
    return isWorse(*A, *B) || (!isWorse(*B, *A) && A < B);
  });
  writeTable(Kernels, OS);
  writeFindings(Kernels, OS << '\n');
  auto Spills = [](const KernelReport *K) { return K->AsWritten.SpillBytes; };
  OS << Kernels.size() << " kernels: "
     << count_if(map_range(Kernels, Spills),
                 [](auto Bytes) { return Bytes > 0U; })
     << " spill";
  if (size_t Unknown = count(map_range(Kernels, Spills), std::nullopt))
    OS << ", and of " << Unknown << " that is unknown";
  OS << ". " << Advice << ".\n";
}
