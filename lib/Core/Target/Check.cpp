//===- Check.cpp - Whether a kernel fits its target -----------------------===//

#include "Checker.h"
#include "Features.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fit;

/// Walks the calls depth first. \p CloseCycle gets each call of a function that
/// is still open.
static std::vector<unsigned>
walkCalls(ArrayRef<CheckFunction> Functions, unsigned Kernel,
          function_ref<void(const CheckOp &)> CloseCycle) {
  std::vector<unsigned> Order = {Kernel};
  DenseMap<unsigned, bool> IsOpen = {{Kernel, true}};
  SmallVector<std::pair<unsigned, ArrayRef<CheckOp>>> Stack = {
      {Kernel, Functions[Kernel].Ops}};
  while (!Stack.empty()) {
    if (Stack.back().second.empty()) {
      IsOpen[Stack.pop_back_val().first] = false;
      continue;
    }
    const CheckOp &Op = Stack.back().second.consume_front();
    if (Op.What != CheckOp::Kind::Call)
      continue;
    unsigned Callee = Op.Value;
    if (auto [It, IsNew] = IsOpen.try_emplace(Callee, true); IsNew) {
      Order.push_back(Callee);
      Stack.emplace_back(Callee, Functions[Callee].Ops);
    } else if (It->second) {
      CloseCycle(Op);
    }
  }
  return Order;
}

std::vector<unsigned> tilefit::findReachable(ArrayRef<CheckFunction> Functions,
                                             unsigned Kernel) {
  return walkCalls(Functions, Kernel, [](const CheckOp &) {});
}

std::optional<uint64_t>
tilefit::getLeastDynamicShared(ArrayRef<CheckFunction> Functions,
                               unsigned Kernel) {
  std::optional<uint64_t> Least;
  bool CallsIndirectly = false;
  for (unsigned Index : findReachable(Functions, Kernel)) {
    Least = std::max(Least, Functions[Index].DynamicExtent);
    for (const CheckOp &Op : Functions[Index].Ops)
      CallsIndirectly |= Op.What == CheckOp::Kind::IndirectCall;
  }
  auto MayBeCalled = [](const CheckFunction &F) {
    return !F.IsKernel && F.DynamicExtent;
  };
  if (CallsIndirectly && any_of(Functions, MayBeCalled))
    return Least.value_or(0);
  return Least;
}

Checker::Checker(ArrayRef<CheckFunction> Functions, unsigned Index,
                 const CheckOptions &Options)
    : Kernel(Functions[Index]), Options(Options),
      Device(getDeviceLimits(Options.Arch)),
      Threads(Options.Threads ? Options.Threads : Kernel.Bounds.MaxThreads) {
  for (unsigned F : walkCalls(Functions, Index, [&](const CheckOp &Call) {
         RecursiveCalls.push_back(&Call);
       }))
    append_range(Ops, make_pointer_range(Functions[F].Ops));
  if (!Options.DynamicShared)
    LeastDynamic = getLeastDynamicShared(Functions, Index);
  if (Device && Device->SM / 10 == 12 &&
      (!Options.Measured || Options.Measured->HasSyscall))
    Syscalls = getOps(Kind::ClusterCopy);
}

SmallVector<const CheckOp *> Checker::getOps(Kind What) const {
  return to_vector(make_filter_range(
      Ops, [=](const CheckOp *Op) { return Op->What == What; }));
}

CheckFinding &Checker::warn(const void *Origin, Loss Costs, StringRef Code,
                            const Twine &Message, const Twine &Remedy) {
  Findings.push_back(
      {{Finding::Kind::Warning, Code, Message.str(), Remedy.str()},
       Origin,
       Costs});
  return Findings.back();
}

static StringRef getMnemonic(const CheckOp &Op) {
  switch (Op.What) {
  case CheckOp::Kind::Instruction:
    return Op.Name;
  case CheckOp::Kind::SetRegisters:
    return "setmaxnreg";
  case CheckOp::Kind::ClusterCopy:
    return "cp.async.bulk";
  default:
    return "";
  }
}

void Checker::checkInstructions() {
  if (Options.Measured)
    return;
  MapVector<const Feature *, SmallVector<const CheckOp *>> Missing;
  for (const CheckOp *Op : Ops)
    if (const Feature *F = findMissingFeature(Options.Arch, getMnemonic(*Op)))
      Missing[F].push_back(Op);

  for (auto &[F, Uses] : Missing) {
    std::string Message =
        formatv("{0} lacks {1}, which needs {2}", Options.Arch.str(),
                F->Pattern, F->describeTargets());
    if (Uses.size() > 1)
      Message += formatv(" (the first of {0} uses)", Uses.size());
    Architecture Specific{Options.Arch.SM, Architecture::Suffix::Specific};
    std::string Remedy = "give this GPU a variant of the kernel ";
    if (F->isIn(Specific))
      Remedy = "compile for " + Specific.str();
    else
      Remedy += F->Instead.empty() ? "without it" : "with " + F->Instead.str();
    warn(Uses.front()->Origin, Loss::Fit, "instruction-missing", Message,
         Remedy);
  }
}

void Checker::checkSharedMemory() {
  if (!Device)
    return;
  // ptxas adds padding, so the declarations only give a lower bound.
  uint64_t Static = 0;
  uint64_t Dynamic = Options.DynamicShared.value_or(LeastDynamic.value_or(0));
  StringSet<> Seen;
  for (const CheckOp *Use : getOps(Kind::SharedVariable))
    if (Seen.insert(Use->Name).second)
      Static = SaturatingAdd(Static, Use->Value);
  bool IsExact = Options.Measured && Options.Measured->StaticShared;
  if (IsExact)
    Static = *Options.Measured->StaticShared;

  uint64_t Total = SaturatingAdd(Static, Dynamic);
  std::string Need = formatv(
      "a block needs {0}{1} bytes of shared memory ({2} static, {3} dynamic)",
      IsExact && !LeastDynamic ? "" : "at least ", Total, Static, Dynamic);
  std::string Name = Options.Arch.str();
  unsigned Limit = Device->getSharedLimit();
  if (!fitsSharedMemory(*Device, Static, Dynamic)) {
    warn(Kernel.Origin, Loss::Fit, "smem-exceeded",
         formatv("{0}, {1} more than the {2} that {3} allows", Need,
                 Total - Limit, Limit, Name),
         "use fewer stages or a smaller tile, or give this GPU another "
         "variant of the kernel");
  } else if (uint64_t Cap = getStaticSharedLimit(*Device, Options.Arch);
             Static > Cap) {
    warn(Kernel.Origin, Loss::Fit, "smem-static-cap",
         formatv("the kernel has {0} bytes of static shared memory, and ptxas "
                 "accepts {1} for {2}",
                 Static, Cap, Name),
         Device->SM >= 90
             ? formatv("make it dynamic, or compile for sm_{0}a", Device->SM)
                   .str()
             : "make it dynamic");
  } else if (LeastDynamic) {
    warn(Kernel.Origin, Loss::Speed, "smem-unknown",
         "it is unknown whether the kernel fits, because the size of its "
         "dynamic shared memory is not stated" +
             (Dynamic ? "; " + Need : ""),
         "give the launch's size with the option dynamic-smem")
        .Report.Outcome = Finding::Kind::Note;
  } else if (Total > Device->SharedOptIn) {
    warn(Kernel.Origin, Loss::Speed, "smem-oversized",
         formatv("{0}, more than the {1} that it gets outside the oversized "
                 "mode, which leaves 8 KiB of L1",
                 Need, Device->SharedOptIn),
         "set cudaFuncAttributeSharedMemoryMode to "
         "cudaSharedMemoryModeAllowOversizedSharedMemory before the launch")
        .Report.Outcome = Finding::Kind::Note;
  } else if (Dynamic && Total > DefaultSharedLimit) {
    warn(Kernel.Origin, Loss::Speed, "smem-opt-in",
         formatv("{0}, more than the {1} that it gets without opting in", Need,
                 DefaultSharedLimit),
         formatv("set cudaFuncAttributeMaxDynamicSharedMemorySize to {0} "
                 "before the launch",
                 Dynamic))
        .Report.Outcome = Finding::Kind::Note;
  }
}

void Checker::checkThreads() {
  auto Refuse = [&](const Twine &Reason, const Twine &Remedy) {
    warn(Kernel.Origin, Loss::Fit, "block-size",
         "a block of " + Twine(Threads) +
             " threads cannot be launched: " + Reason,
         Remedy);
  };
  unsigned Bound = Kernel.Bounds.MaxThreads;
  if (Threads > MaxThreadsPerBlock)
    return Refuse("no GPU allows more than " + Twine(MaxThreadsPerBlock),
                  "use a smaller block");
  if (Kernel.RequiresThreads && Threads != Bound)
    return Refuse("the kernel requires " + Twine(Bound),
                  "launch that many, or change its .reqntid");
  if (Bound && Threads > Bound)
    return Refuse("the kernel allows at most " + Twine(Bound),
                  "launch no more, or raise its launch bounds");

  unsigned Budget = getRegisterBudget({.MaxThreads = Threads});
  if (Device && Options.Measured && Options.Measured->Registers > Budget)
    warn(Kernel.Origin, Loss::Fit, "registers-exceeded",
         formatv("a block of {0} threads cannot be launched: each has {1} "
                 "registers, and an SM holds {2} for each",
                 Threads, Options.Measured->Registers, Budget),
         formatv("bound the kernel with __launch_bounds__({0}) or .maxnreg "
                 "{1}, or use a smaller block",
                 Threads, Budget));
}

/// A setmaxnreg.inc waits until its block has the registers to spare. Each of
/// the other warpgroups is taken to have as few as it ever may, so a split is
/// reported only if no timing could serve it.
void Checker::checkRegisterSplit() {
  SmallVector<const CheckOp *> Sets = getOps(Kind::SetRegisters);
  unsigned Groups = Threads / WarpgroupSize;
  if (Sets.empty() || Groups == 0 || Groups > MaxWarpgroups)
    return;
  bool IsLost = any_of(Findings, [](const CheckFinding &F) {
    return F.Costs == Loss::Setmaxnreg;
  });
  LaunchBounds Bounds = Kernel.Bounds;
  Bounds.MaxThreads = std::max(Bounds.MaxThreads, Threads);
  uint64_t Entry =
      alignTo(Options.Measured && !IsLost ? Options.Measured->Registers
                                          : getRegisterBudget(Bounds),
              RegisterUnit);

  SmallVector<uint64_t, MaxWarpgroups> Least(Groups, Entry);
  for (unsigned Group : seq(Groups)) {
    uint64_t Fewest = UINT64_MAX;
    for (const CheckOp *Set : Sets)
      if (Set->Warpgroups >> Group & 1)
        Fewest = std::min(Fewest, Set->Value);
    if (Fewest != UINT64_MAX)
      Least[Group] = Fewest;
  }

  for (const CheckOp *Set : Sets) {
    // Of the warpgroups that may run it, the one that adds least.
    std::optional<unsigned> Taker;
    for (unsigned Group : seq(Groups))
      if (Set->Warpgroups >> Group & 1 &&
          (!Taker || Least[Group] > Least[*Taker]))
        Taker = Group;
    if (!Taker || Set->Value <= Entry)
      continue;
    SmallVector<uint64_t, MaxWarpgroups> Split = Least;
    Split[*Taker] = Set->Value;
    uint64_t Sum = sum_of(Split);
    if (Sum <= Entry * Groups)
      continue;
    warn(Set->Origin, IsLost ? Loss::Speed : Loss::Fit, "register-split",
         formatv("the warpgroups ask for {0:$[ + ]} registers a thread, {1} in "
                 "all, but the block holds {2} ({3} threads with {4} each), so "
                 "this setmaxnreg would wait forever",
                 iterator_range(Split), Sum * WarpgroupSize,
                 Entry * Groups * WarpgroupSize, Groups * WarpgroupSize, Entry),
         formatv("choose counts that sum to at most {0}", Entry * Groups));
    return;
  }
}

void Checker::checkSyscalls() {
  for (const CheckOp *Copy : Syscalls)
    warn(Copy->Origin, Loss::Speed, "syscall",
         "this bulk copy has the cluster form, which is a syscall on " +
             Options.Arch.str(),
         "write it with .shared::cta if it stays in its CTA; one such copy "
         "keeps the whole cost");
}

void Checker::checkIntrinsics() {
  StringSet<> Seen;
  for (const CheckOp *Call : getOps(Kind::UnknownIntrinsic))
    if (Seen.insert(Call->Name).second)
      warn(Call->Origin, Loss::Speed, "intrinsic-unknown",
           "this call of '" + Call->Name +
               "' does not have LLVM 22's signature, so it is neither "
               "rewritten nor checked, and nothing moves across it",
           "run tilefit on the PTX that it becomes");
}

std::vector<CheckFinding> Checker::run() {
  checkIntrinsics();
  checkInstructions();
  checkSharedMemory();
  checkThreads();
  if (!findMissingFeature(Options.Arch, "setmaxnreg")) {
    checkSetmaxnreg();
    checkRegisterSplit();
  }
  if (!findMissingFeature(Options.Arch, "wgmma"))
    checkWgmma();
  checkSyscalls();
  return std::move(Findings);
}

std::vector<CheckFinding>
tilefit::checkKernel(ArrayRef<CheckFunction> Functions, unsigned Kernel,
                     const CheckOptions &Options) {
  return Checker(Functions, Kernel, Options).run();
}
