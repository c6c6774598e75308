//===- JSON.cpp - The report for scripts ----------------------------------===//

#include "llvm/Support/JSON.h"
#include "Baseline.h"
#include "Wording.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

static void writePlace(json::OStream &J, const Location &At) {
  J.attribute("file", toText(At.File));
  J.attribute("line", At.Line);
  J.attribute("column", At.Column);
}

static void writeSite(json::OStream &J, const Site &At) {
  writePlace(J, At.InPTX);
  if (At.InSource)
    J.attributeObject("source", [&] { writePlace(J, *At.InSource); });
  else
    J.attribute("source", nullptr);
}

static void writeEvidence(json::OStream &J, const ReportFinding &Found) {
  if (const std::optional<SpillPlace> &Spill = Found.Spill)
    J.attributeObject("spill", [&] {
      J.attribute("role",
                  Spill->Role.empty() ? nullptr : json::Value(Spill->Role));
      J.attribute("in_loop", Spill->IsInLoop);
      J.attribute("peak_line", Spill->Line);
      J.attribute("live", Spill->Live);
      J.attribute("budget", Spill->Budget);
    });
  if (!Found.Values.empty())
    J.attributeArray("values", [&] {
      for (const ValueGroup &Group : Found.Values)
        J.object([&] {
          J.attribute("what", Group.What);
          J.attribute("registers", Group.Registers);
          writeSite(J, Group.At);
        });
    });
  if (!Found.Tried.empty())
    J.attributeArray("tried", [&] {
      for (const TriedRemedy &Tried : Found.Tried)
        J.object([&] {
          J.attribute("change", Tried.Change);
          J.attribute("registers", Tried.Registers);
          J.attribute("spill_bytes", Tried.SpillBytes);
          J.attribute("blocks_per_sm", Tried.BlocksPerSM);
        });
    });
}

static void writeFinding(json::OStream &J, const ReportFinding &D) {
  J.object([&] {
    J.attribute("code", D.Report.Code);
    J.attribute("kind", toString(D.Report.Outcome));
    J.attribute("message", toText(D.Report.Message));
    J.attribute("remedy", toText(D.Report.Remedy));
    J.attribute("function", toText(D.Function));
    writeSite(J, D.At);
    J.attribute("ptxas_note",
                D.Note ? json::Value("C" + utostr(D.Note)) : nullptr);
    writeEvidence(J, D);
  });
}

static void writeFigures(json::OStream &J, const KernelFigures &F) {
  J.attribute("registers", F.Registers);
  J.attribute("spill_bytes", F.SpillBytes);
  J.attribute("stack_bytes", F.StackBytes);
  J.attribute("static_smem", F.StaticShared);
  J.attribute("fits", F.Fits);
  J.attribute("blocks_per_sm",
              F.Resident ? json::Value(F.Resident->BlocksPerSM) : nullptr);
  J.attributeArray("limited_by", [&] {
    if (F.Resident)
      for (Resource What : F.Resident->LimitedBy)
        J.value(toString(What));
  });
  J.attribute("loses_setmaxnreg", F.LosesSetmaxnreg);
  J.attribute("keeps_setmaxnreg", describeSetmaxnreg(F) == "kept");
  J.attribute("syscalls", F.Syscalls);
  J.attribute("verdict", getVerdict(F));
}

static void writeKernel(json::OStream &J, const KernelReport &K) {
  J.attribute("name", toText(K.Name));
  J.attribute("demangled_name", toText(demangleName(K.Name)));
  J.attribute("input", toText(K.Input));
  J.attribute("sass_only", K.IsSassOnly);
  J.attribute("arch", K.Arch);
  J.attribute("assembled_for", K.AssembledFor);
  J.attribute("threads", K.Threads);
  J.attribute("dynamic_smem", K.DynamicShared);
  J.attribute("smem_limit", K.SharedLimit);
  J.attribute("max_dynamic_smem", K.MaxDynamicShared);
  writeFigures(J, K.AsWritten);
  J.attributeArray("findings", [&] {
    for (const ReportFinding &Found : K.Findings)
      writeFinding(J, Found);
  });
  if (!K.Optimized)
    return J.attribute("opt", nullptr);
  J.attributeObject("opt", [&] {
    writeFigures(J, *K.Optimized);
    J.attributeArray("changes", [&] {
      for (const Diagnostic &Change : K.Changes)
        writeFinding(J, {Change});
    });
  });
}

static void writeDifferences(json::OStream &J, const Comparison &Since) {
  for (const Difference &D : Since.Differences)
    J.object([&] {
      J.attribute("change", toString(D.What));
      J.attribute("name", D.Name);
      J.attribute("arch", D.Arch);
      J.attribute("input", D.Input);
      J.attribute("message", D.Message);
    });
}

void tilefit::writeJSON(const FitReport &Report, raw_ostream &OS) {
  report::writeJSON(Report, nullptr, OS);
}

void report::writeJSON(const FitReport &Report, const Comparison *Since,
                       raw_ostream &OS) {
  json::OStream J(OS, /*IndentSize=*/2);
  J.object([&] {
    J.attribute("schema", 1);
    J.attributeArray("kernels", [&] {
      for (const KernelReport &K : Report.Kernels)
        J.object([&] { writeKernel(J, K); });
    });
    if (Since)
      J.attributeArray("baseline", [&] { writeDifferences(J, *Since); });
  });
  OS << '\n';
}
