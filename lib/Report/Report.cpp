//===- Report.cpp - What each kernel loses on each GPU --------------------===//
//
// For each architecture the file is assessed as it stands, put through the
// passes of `tilefit opt`, and assessed again.
//
//===----------------------------------------------------------------------===//

#include "tilefit/Driver/Report.h"
#include "Inquiry.h"
#include "Listing.h"
#include "Pipeline/Optimize.h"
#include "Retarget.h"
#include "Toolchain/Cubin.h"
#include "Toolchain/Disassembler.h"
#include "Toolchain/Nvdisasm.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::report;

bool FitReport::fails() const {
  return any_of(Kernels, [](const KernelReport &K) {
    return K.AsWritten.Fits == false || K.AsWritten.LosesSetmaxnreg;
  });
}

bool FitReport::isConclusive() const {
  return all_of(Kernels, [](const KernelReport &K) {
    return K.AsWritten.Fits.has_value();
  });
}

/// Says of each syscall whether `tilefit opt` removes it, or why it is left.
static void explainSyscalls(KernelReport &K, ArrayRef<Diagnostic> Decisions) {
  // A function that is cloned has a decision for each of its versions.
  bool AnyLeft = !K.Optimized || K.Optimized->Syscalls;
  DenseMap<std::pair<unsigned, unsigned>, const Diagnostic *> Refusals;
  for (const Diagnostic &D : Decisions)
    if (AnyLeft && !D.Report.Reason.empty())
      Refusals.try_emplace({D.At.InPTX.Line, D.At.InPTX.Column}, &D);

  bool IsDropped = any_of(Decisions, [](const Diagnostic &D) {
    return D.Report.Code == "setmaxnreg-dropped";
  });
  for (ReportFinding &Found : K.Findings) {
    if (Found.Report.Code == "setmaxnreg-call" && K.Optimized && !IsDropped &&
        !K.Optimized->LosesSetmaxnreg)
      Found.Report.Remedy = "run tilefit opt, which keeps it";
    if (Found.Report.Code != "syscall")
      continue;
    if (const Diagnostic *Refusal =
            Refusals.lookup({Found.At.InPTX.Line, Found.At.InPTX.Column})) {
      Found.Report.Message +=
          ", and tilefit opt has to leave it: " + Refusal->Report.Reason;
      if (!Refusal->Report.Remedy.empty())
        Found.Report.Remedy = Refusal->Report.Remedy;
      Found.Cause = Refusal->Cause;
    } else if (K.Optimized) {
      Found.Report.Remedy = "run tilefit opt, which gives it the CTA form";
    }
  }
}

namespace {

/// The report on one architecture.
class Reporter {
public:
  Reporter(const ptx::Module &M, StringRef File, StringRef Name,
           Architecture Own, Architecture Asked, const ReportOptions &Options)
      : File(File), Name(Name), Options(Options), Own(Own),
        Arch(chooseTarget(Own, Asked)), Device(getDeviceLimits(Arch)),
        Text(Own.compilesFor(Arch) ? M.Text.str() : retarget(M, Arch)) {
    if (Options.Ptxas)
      Ptxas.emplace(*Options.Ptxas, Arch, !Own.compilesFor(Arch));
  }
  Expected<std::vector<KernelReport>> run();

private:
  Expected<Assessment> assess(StringRef PTX) {
    return report::assess({PTX, File}, Arch, Ptxas ? &*Ptxas : nullptr,
                          Options);
  }
  KernelReport describe(KernelAssessment &Found) const;

  StringRef File, Name;
  const ReportOptions &Options;
  Architecture Own, Arch;
  const DeviceLimits *Device;
  std::string Text;
  std::optional<TargetAssembler> Ptxas;
};

} // namespace

KernelReport Reporter::describe(KernelAssessment &Found) const {
  KernelReport K{.Name = Found.Name,
                 .Arch = Name.str(),
                 .AssembledFor = Arch.str(),
                 .DynamicShared = Found.DynamicShared,
                 .AsWritten = std::move(Found.Figures),
                 .Findings = std::move(Found.Findings)};
  auto Add = [&](Finding Report) {
    K.Findings.push_back({{std::move(Report), K.Name, Found.Head}});
  };
  if (Found.Threads)
    K.Threads = Found.Threads;
  else if (K.AsWritten.Fits == true)
    Add({Finding::Kind::Note, "threads-unknown",
         "blocks per SM are unknown, because the kernel states no block size",
         "give one with --threads"});

  if (Device) {
    K.SharedLimit = Device->getSharedLimit();
    if (std::optional<uint64_t> Static = K.AsWritten.StaticShared;
        Static && *Static <= getStaticSharedLimit(*Device, Arch))
      K.MaxDynamicShared = *K.SharedLimit - *Static;
  } else {
    Add({Finding::Kind::Warning, "arch-unknown",
         "the limits of " + Name.str() + " are unknown",
         "ask the device, with cudaDeviceGetAttribute"});
  }
  if (!Own.compilesFor(Arch))
    Add({Finding::Kind::Warning, "retargeted",
         formatv("PTX for {0} does not load on {1}, so this report is of the "
                 "same code with its target changed",
                 Own.str(), Name),
         "compile the source for " + Arch.str() + " as well"});
  return K;
}

Expected<std::vector<KernelReport>> Reporter::run() {
  Assessment Before, After;
  if (Error E = assess(Text).moveInto(Before))
    return E;

  OptimizeOptions Passes;
  if (Ptxas) {
    Passes.Measure = [&](StringRef PTX, StringRef, ArrayRef<std::string>) {
      return Ptxas->assemble(PTX);
    };
    Ptxas->getCommand().adapt(Passes);
    if (Error E =
            findNvdisasm("", Options.Ptxas->Program).moveInto(Passes.Nvdisasm))
      return E;
  }
  OptimizeResult Optimized;
  if (Error E =
          optimizePTX({Before.Repairable, File}, Passes).moveInto(Optimized))
    return E;
  if (Optimized.PTX != Before.Repairable)
    if (Error E = assess(Optimized.PTX).moveInto(After))
      return E;

  // It has the functions and the offsets of the input.
  MemoryBufferRef Tried(Before.Repairable, File);
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX(Tried).moveInto(M))
    return E;
  Locator Places(Tried);
  Origins Lines(*M, Places);
  std::optional<Disassembler> Reader;
  if (!Passes.Nvdisasm.empty()) {
    Reader.emplace(Passes.Nvdisasm);
    for (auto &[Name, Code] : getMachineCode(Before.Built.Binary, Arch.SM))
      if (const FunctionUsage *Usage = Before.Built.getUsage(Name);
          Usage && Usage->SpillStores)
        Reader->expect(Code, Arch.SM);
  }

  std::vector<KernelReport> Reports;
  for (auto [Index, Found] : enumerate(Before.Kernels)) {
    KernelReport &K = Reports.emplace_back(describe(Found));
    if (Found.IsHopeless)
      continue;
    std::vector<Diagnostic> Decisions;
    for (const Diagnostic &D : Optimized.Diagnostics) {
      if (!Found.Functions.contains(D.Function))
        continue;
      Decisions.push_back(D);
      if (D.Report.Outcome == Finding::Kind::Rewritten)
        K.Changes.push_back(D);
    }
    if (!K.Changes.empty() && !After.Kernels.empty())
      K.Optimized = std::move(After.Kernels[Index].Figures);
    explainSyscalls(K, Decisions);
    const ptx::Function &Hot = M->Functions[Found.HotIndex];
    if (Ptxas) {
      Inquiry Q{
          *M, M->Functions[Found.Index], Lines, *Ptxas, Before.Built, Arch, K};
      explainSpill(Q, Hot, Decisions, Reader ? &*Reader : nullptr);
      explainStack(Q);
      explainOccupancy(Q);
      explainWideWgmma(Q);
      if (!Q.Failure.empty())
        K.Findings.push_back({{{Finding::Kind::Note, "not-measured",
                                "a remedy could not be tried: " + Q.Failure,
                                "run the report again once that is mended"},
                               K.Name,
                               Found.Head}});
    }
    K.Listing = listLines(K, Hot, Lines);
  }
  return Reports;
}

Expected<FitReport> tilefit::reportPTX(MemoryBufferRef Input,
                                       const ReportOptions &Options) {
  std::unique_ptr<ptx::Module> M;
  if (Error E = readPTX(Input).moveInto(M))
    return E;
  FitReport Report{Input.getBufferIdentifier().str()};
  auto Fail = [&](const Twine &Message) {
    return createStringError(Location{Report.File}.str() +
                             ": error: " + Message);
  };
  std::optional<Architecture> Own = Architecture::parse(M->Target);
  if (!Own)
    return Fail("its .target names no architecture");
  for (const std::string &Name : Options.Kernels)
    if (none_of(M->Functions, [&](const ptx::Function &F) {
          return F.IsKernel && F.HasBody && F.Name == Name;
        }))
      return Fail("it has no kernel named '" + Name + "'");

  SmallVector<std::pair<StringRef, Architecture>> Asked;
  for (const std::string &Name : Options.Architectures) {
    std::optional<Architecture> Arch = Architecture::parse(Name);
    if (!Arch)
      return createStringError("tilefit: error: '" + Name +
                               "' is no name of an architecture, as sm_86 and "
                               "sm_120a are");
    if (!is_contained(make_first_range(Asked), Name))
      Asked.emplace_back(Name, *Arch);
  }
  if (Asked.empty())
    Asked.emplace_back(M->Target, *Own);

  SmallVector<std::vector<KernelReport>> ByArch;
  for (auto [Name, Arch] : Asked)
    if (Error E = Reporter(*M, Report.File, Name, *Own, Arch, Options)
                      .run()
                      .moveInto(ByArch.emplace_back()))
      return E;
  for (size_t Kernel : seq(ByArch.front().size()))
    for (std::vector<KernelReport> &Reports : ByArch)
      Report.Kernels.emplace_back(std::move(Reports[Kernel])).Input =
          Report.File;
  return Report;
}
