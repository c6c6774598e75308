//===- SassReport.cpp - Report on a kernel from its cubin -----------------===//

#include "SassReport.h"
#include "Core/Target/Check.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::inputs;

static void add(KernelReport &K, Finding Report) {
  K.Findings.push_back({{std::move(Report), K.Name, {{K.Input}}}});
}

static void addLosses(const CubinKernel &Kernel, KernelReport &K) {
  constexpr StringLiteral AskSource =
      "report on its source or its PTX to learn the cause";
  if (Kernel.SpillBytes > 0U)
    add(K, {Finding::Kind::Warning, "sass-spill",
            formatv("the machine code spills {0} bytes", *Kernel.SpillBytes),
            AskSource.str()});
  else if (Kernel.StackBytes > 0U)
    add(K, {Finding::Kind::Warning, "sass-stack",
            formatv("the machine code has {0} bytes of stack, {1}",
                    *Kernel.StackBytes,
                    Kernel.SpillBytes ? "which are no spills"
                                      : "and is too old to mark its spills"),
            AskSource.str()});
  if (Kernel.AwaitsEachWgmma)
    add(K, {Finding::Kind::Warning, "wgmma-serialized",
            "the machine code waits for each wgmma before the next",
            AskSource.str()});
  if (Kernel.Syscalls)
    add(K, {Finding::Kind::Warning, "syscall",
            "the machine code makes a syscall for a bulk copy",
            "build it with tilefit, which gives a local copy the CTA form"});
}

static void judgeFit(const CubinKernel &Kernel, Architecture GPU,
                     KernelReport &K) {
  KernelFigures &Figures = K.AsWritten;
  CheckFunction Summary{.RequiresThreads = Kernel.RequiresThreads,
                        .IsKernel = true};
  Summary.Bounds.MaxThreads = Kernel.Threads;
  CheckOptions Checks{GPU, K.Threads.value_or(0), K.DynamicShared};
  Checks.Measured = {Kernel.Registers, Kernel.StaticShared};
  for (CheckFinding &Found : checkKernel(Summary, 0, Checks)) {
    if (Found.Costs == CheckFinding::Loss::Fit)
      Figures.Fits = false;
    add(K, std::move(Found.Report));
  }

  const DeviceLimits *Device = getDeviceLimits(GPU);
  if (!Device)
    return add(K, {Finding::Kind::Warning, "arch-unknown",
                   "the limits of " + K.Arch + " are unknown",
                   "ask the device, with cudaDeviceGetAttribute"});
  K.SharedLimit = Device->getSharedLimit();
  if (Kernel.StaticShared && Kernel.StaticShared <= K.SharedLimit)
    K.MaxDynamicShared = *K.SharedLimit - *Kernel.StaticShared;
  if (Figures.Fits == false) {
    Figures.Resident = Occupancy();
  } else if (!Kernel.StaticShared) {
    add(K, {Finding::Kind::Note, "not-measured",
            "the code is relocatable, so only the linker lays out its static "
            "shared memory",
            "report on the linked library or program"});
  } else if (!K.DynamicShared) {
    add(K, {Finding::Kind::Note, "smem-unknown",
            "machine code does not say whether it uses dynamic shared memory",
            "state the size, even if it is 0, with --dynamic-smem"});
  } else if (!K.Threads) {
    Figures.Fits = true;
    add(K,
        {Finding::Kind::Note, "threads-unknown",
         "blocks per SM are unknown, because the kernel states no block size",
         "give one with --threads"});
  } else {
    Figures.Resident =
        getOccupancy(*Device, {*K.Threads, Kernel.Registers, Kernel.Barriers,
                               *Kernel.StaticShared, *K.DynamicShared});
    Figures.Fits = Figures.Resident->BlocksPerSM > 0;
  }
}

void inputs::reportSass(const CubinKernel &Kernel, Architecture Arch,
                        KernelReport &K) {
  K.AssembledFor = Arch.str();
  K.IsSassOnly = true;
  if (!K.Threads && Kernel.Threads)
    K.Threads = Kernel.Threads;
  if (!K.DynamicShared && !Kernel.MayUseShared)
    K.DynamicShared = 0;
  KernelFigures &Figures = K.AsWritten;
  Figures.Registers = Kernel.Registers;
  Figures.SpillBytes = Kernel.SpillBytes;
  Figures.StackBytes = Kernel.StackBytes;
  Figures.StaticShared = Kernel.StaticShared;
  Figures.UsesSetmaxnreg = Kernel.HasSetmaxnreg;
  Figures.Syscalls = Kernel.Syscalls;
  addLosses(Kernel, K);
  Arch.SM = Architecture::parse(K.Arch).value_or(Arch).SM;
  judgeFit(Kernel, Arch, K);
}

KernelReport inputs::mergeReports(KernelReport OfPTX, KernelReport OfSass) {
  KernelFigures &Rebuilt = OfPTX.AsWritten, &Built = OfSass.AsWritten;
  Built.LosesSetmaxnreg = Rebuilt.UsesSetmaxnreg && !Built.UsesSetmaxnreg;
  Built.UsesSetmaxnreg |= Rebuilt.UsesSetmaxnreg;
  if (!Rebuilt.Registers)
    return OfSass;
  OfPTX.AssembledFor = OfSass.AssembledFor;
  if (Built.Registers == Rebuilt.Registers &&
      Built.StackBytes == Rebuilt.StackBytes &&
      Built.LosesSetmaxnreg == Rebuilt.LosesSetmaxnreg &&
      (!Built.SpillBytes || Built.SpillBytes == Rebuilt.SpillBytes) &&
      (!Built.StaticShared || Built.StaticShared == Rebuilt.StaticShared))
    return OfPTX;

  add(OfSass,
      {Finding::Kind::Note, "build-differs",
       formatv("the figures are the machine code's, but the findings at lines "
               "and `tilefit opt` are about the PTX, of which this ptxas makes "
               "{0} registers and {1} bytes of spills",
               *Rebuilt.Registers, Rebuilt.SpillBytes.value_or(0)),
       "name the build's ptxas with --ptxas, and its options with -Xptxas"});
  // The PTX has the better words for what both have found.
  erase_if(OfSass.Findings, [&](const ReportFinding &Found) {
    return any_of(OfPTX.Findings, [&](const ReportFinding &Other) {
      return Other.Report.Code == Found.Report.Code;
    });
  });
  OfPTX.Findings.insert(OfPTX.Findings.begin(), OfSass.Findings.begin(),
                        OfSass.Findings.end());
  Rebuilt.Registers = Built.Registers;
  Rebuilt.SpillBytes = Built.SpillBytes;
  Rebuilt.StackBytes = Built.StackBytes;
  Rebuilt.StaticShared = Built.StaticShared;
  Rebuilt.LosesSetmaxnreg = Built.LosesSetmaxnreg;
  Rebuilt.Syscalls = Built.Syscalls;
  Rebuilt.Resident = Built.Resident;
  Rebuilt.Fits = Built.Fits;
  OfPTX.MaxDynamicShared = OfSass.MaxDynamicShared;
  return OfPTX;
}
