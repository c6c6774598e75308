//===- Syscall.cpp - What goes with a copy's syscall ----------------------===//

#include "Syscall.h"
#include "Core/Locality/CopyRules.h"
#include "Split.h"
#include "tilefit/Core/Resources.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using Kind = FlowOp::Kind;

namespace {

/// Whether a function's copies in their cluster form become syscalls.
enum class Syscalls : uint8_t { Never, Maybe, Always };

class Planner {
public:
  Planner(ArrayRef<FlowFunction> Flows, const AddressProgram &Program,
          MutableArrayRef<FunctionVersion> Versions)
      : Flows(Flows), Program(Program), Versions(Versions) {}

  SyscallPlan run(bool DropAll);

private:
  void keepFusion();
  void keepLaunches(bool DropAll);
  void dropSharedSplits();
  void drop(ArrayRef<const FlowOp *> Ops, unsigned Kernel, const Twine &Reason,
            StringRef Remedy);
  void refuse(const FlowOp &Copy, StringRef Code, const Twine &Reason,
              StringRef Remedy);
  SmallVector<const FlowOp *> getOps(unsigned Kernel) const;

  ArrayRef<FlowFunction> Flows;
  const AddressProgram &Program;
  MutableArrayRef<FunctionVersion> Versions;
  /// The decisions that give the CTA form, by the Origin of their copy.
  DenseMap<const void *, SmallVector<FunctionVersion::Decision *, 1>> Localized;
  SyscallPlan Plan;
};

} // namespace

static Syscalls getSyscalls(StringRef Target) {
  Architecture Arch = Architecture::parse(Target).value_or(Architecture());
  if (parseSM(Target) / 10 == 12)
    return Syscalls::Always;
  // With no suffix, code is also compiled for later GPUs.
  return Arch.SM && Arch.SM < 120 && isDigit(Target.back()) ? Syscalls::Maybe
                                                            : Syscalls::Never;
}

static Syscalls getSyscalls(const FlowFunction &F) {
  auto All = map_to_vector(
      F.Targets, [](StringRef Target) { return getSyscalls(Target); });
  if (All.empty())
    return Syscalls::Never;
  return all_equal(All) ? All.front() : Syscalls::Maybe;
}

void Planner::refuse(const FlowOp &Copy, StringRef Code, const Twine &Reason,
                     StringRef Remedy) {
  for (FunctionVersion::Decision *Decision : Localized.lookup(Copy.Origin))
    Decision->Report = locality::refuseCopy(Code, Reason, Remedy);
  Localized.erase(Copy.Origin);
}

/// ptxas treats a fence as it does the branch that goes with a syscall, so no
/// pair has to be found, and none of its choices predicted. Compilers move
/// arithmetic along paths and inline calls, so only a copy that shares no path
/// with a product, or none with a sum, goes without.
void Planner::keepFusion() {
  std::vector<unsigned> First = {0};
  for (const FlowFunction &F : Flows)
    First.push_back(First.back() + F.Ops.size());
  using Edges = std::vector<SmallVector<unsigned, 2>>;
  Edges Succs(First.back()), Preds(First.back());
  auto Link = [&](unsigned From, unsigned To) {
    Succs[From].push_back(To);
    Preds[To].push_back(From);
  };
  SmallVector<unsigned> Products, Sums;
  for (auto [F, Base] : zip(Flows, First)) {
    for (auto [Index, Op] : enumerate(F.Ops)) {
      unsigned Node = Base + Index;
      if (Op.What == Kind::Product)
        Products.push_back(Node);
      else if (Op.What == Kind::Sum)
        Sums.push_back(Node);
      if (Op.What == Kind::Call)
        Link(Node, First[Op.Count] + FlowFunction::Entry);
      for (const FlowEdge &Edge : Op.Succs)
        Link(Op.What == Kind::Call ? First[Op.Count] + FlowFunction::Return
                                   : Node,
             Base + Edge.To);
      if (!F.IsComplete) {
        Link(Node, Base);
        Link(Base, Node);
      }
    }
  }

  auto Mark = [](ArrayRef<unsigned> Roots, const Edges &Along) {
    return markReachable(Along.size(), Roots, [&](unsigned Node, auto Visit) {
      for_each(Along[Node], Visit);
    });
  };
  std::vector<bool> AfterProduct = Mark(Products, Succs),
                    BeforeProduct = Mark(Products, Preds),
                    AfterSum = Mark(Sums, Succs), BeforeSum = Mark(Sums, Preds);
  for (auto [F, Base] : zip(Flows, First)) {
    Syscalls Made = getSyscalls(F);
    for (auto [Index, Op] : enumerate(F.Ops)) {
      unsigned Node = Base + Index;
      if (Op.What != Kind::Copy ||
          !(AfterProduct[Node] || BeforeProduct[Node]) ||
          !(AfterSum[Node] || BeforeSum[Node]))
        continue;
      if (Made == Syscalls::Always)
        Plan.Fenced.insert(Op.Origin);
      else if (Made == Syscalls::Maybe)
        refuse(Op, "copy-would-round",
               "the code may be compiled for sm_120 or for another GPU, and "
               "no CTA form fuses the same multiplies and adds on both",
               "compile it for one target, such as sm_120 or sm_90a");
    }
  }
}

/// The ops of \p Kernel and of all that it calls.
SmallVector<const FlowOp *> Planner::getOps(unsigned Kernel) const {
  SmallVector<const FlowOp *> Ops;
  markReachable(Flows.size(), Kernel, [&](unsigned F, auto Visit) {
    for (const FlowOp &Op : Flows[F].Ops) {
      Ops.push_back(&Op);
      if (Op.What == Kind::Call)
        Visit(Op.Count);
    }
  });
  return Ops;
}

void Planner::drop(ArrayRef<const FlowOp *> Ops, unsigned Kernel,
                   const Twine &Reason, StringRef Remedy) {
  std::optional<Finding> Report =
      Finding{Finding::Kind::Warning, "setmaxnreg-dropped",
              ("every setmaxnreg of '" + Program.Functions[Kernel].Name +
               "' is removed" + Reason)
                  .str(),
              Remedy.str()};
  for (const FlowOp *Op : Ops)
    if (Op->setsRegisters() && !Plan.Dropped.contains(Op->Origin))
      Plan.Dropped[Op->Origin] = std::exchange(Report, std::nullopt);
}

/// A cluster copy that remains is no protection: it may be dead code.
void Planner::keepLaunches(bool DropAll) {
  for (auto [Kernel, F] : enumerate(Flows)) {
    Syscalls Made = getSyscalls(F);
    if (!Program.Functions[Kernel].IsKernel || Made == Syscalls::Never)
      continue;
    SmallVector<const FlowOp *> Ops = getOps(Kernel);
    auto Copies = to_vector(make_filter_range(Ops, [&](const FlowOp *Op) {
      return Op->What == Kind::Copy && Localized.contains(Op->Origin);
    }));
    bool IsHidden = any_of(Ops, [](const FlowOp *Op) {
      return Op->What == Kind::HiddenSetmaxnreg;
    });
    if (Copies.empty() ||
        (!IsHidden && none_of(Ops, std::mem_fn(&FlowOp::setsRegisters))))
      continue;
    std::optional<syscall::SplitFault> Fault =
        IsHidden
            ? syscall::SplitFault{"it is in inline asm that cannot be read",
                                  "write it as one complete statement"}
            : syscall::checkSplit(Flows, Kernel);
    if (!Fault && DropAll && Made == Syscalls::Always)
      drop(Ops, Kernel, ", as ptxas ignored it beside a copy's syscall",
           "choose counts that suit each warpgroup");
    if (!Fault)
      continue;
    // On another target the split is in effect already, and has to stay.
    if (IsHidden || Made == Syscalls::Maybe)
      for (const FlowOp *Copy : Copies)
        refuse(*Copy, "copy-would-hang",
               "without it setmaxnreg would take effect on sm_120, and " +
                   Fault->Reason,
               Fault->Remedy);
    else
      drop(Ops, Kernel,
           ", as ptxas ignored it beside a copy's syscall, and it is not safe "
           "without: " +
               Fault->Reason,
           Fault->Remedy);
  }
}

/// Part of a split is worse than none, so a kernel that loses the setmaxnreg of
/// a callee loses them all.
void Planner::dropSharedSplits() {
  for (size_t Before = 0; Before != Plan.Dropped.size();) {
    Before = Plan.Dropped.size();
    for (unsigned Kernel : seq(Flows.size())) {
      if (!Program.Functions[Kernel].IsKernel)
        continue;
      SmallVector<const FlowOp *> Ops = getOps(Kernel);
      if (any_of(Ops, [&](const FlowOp *Op) {
            return Op->setsRegisters() && Plan.Dropped.contains(Op->Origin);
          }))
        drop(Ops, Kernel,
             ": it shares one with a kernel in which that is not safe",
             "mend that kernel, or inline the function that they share");
    }
  }
}

SyscallPlan Planner::run(bool DropAll) {
  for (FunctionVersion &Version : Versions)
    for (auto [Copy, Decision] :
         zip(Program.Functions[Version.Function].Copies, Version.Copies))
      if (Decision.takesCTAForm())
        Localized[Copy.Origin].push_back(&Decision);
  keepFusion();
  keepLaunches(DropAll);
  dropSharedSplits();
  return std::move(Plan);
}

bool tilefit::localizesCopy(ArrayRef<FunctionVersion> Versions) {
  return any_of(Versions, [](const FunctionVersion &Version) {
    return any_of(Version.Copies,
                  std::mem_fn(&FunctionVersion::Decision::takesCTAForm));
  });
}

SyscallPlan tilefit::planSyscallRemoval(
    ArrayRef<FlowFunction> Flows, const AddressProgram &Program,
    MutableArrayRef<FunctionVersion> Versions, bool DropAll) {
  return Planner(Flows, Program, Versions).run(DropAll);
}
