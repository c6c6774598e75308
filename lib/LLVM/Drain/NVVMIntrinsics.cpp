//===- NVVMIntrinsics.cpp - What an NVVM intrinsic does -------------------===//

#include "Drain/NVVMIntrinsics.h"
#include "PTX/IR/AsmEffects.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace tilefit;

StringRef tilefit::getNVVMName(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  StringRef Name = Call ? Intrinsic::getBaseName(Call->getIntrinsicID()) : "";
  return Name.consume_front("llvm.nvvm.") ? Name : "";
}

/// PTX that does what the intrinsic \p Name does. Most names are mnemonics.
static StringRef getMnemonic(StringRef Name) {
  if (Name.starts_with("wmma."))
    return Name.contains(".load.")    ? "wmma.load"
           : Name.contains(".store.") ? "wmma.store"
                                      : "wmma.mma";
  return StringSwitch<StringRef>(Name)
      .Case("barrier.cta.sync.aligned.all", "bar.sync 0")
      .StartsWith("atomic.", "atom")
      .StartsWith("cp.async.bulk.global.to.", ptx::SignallingCopy)
      .StartsWith("cp.async.bulk.shared.cta.to.cluster", ptx::SignallingCopy)
      .StartsWith("cp.async.bulk.tensor.g2s.", ptx::SignallingCopy)
      .StartsWith("cp.async.bulk.tensor.prefetch.", "cp.async.bulk.prefetch")
      .StartsWith("cp.async.bulk.tensor.reduce", "cp.reduce.async.bulk")
      .StartsWith("mbarrier.complete.tx", "mbarrier.complete_tx")
      .StartsWith("mbarrier.expect.tx", "mbarrier.expect_tx")
      .Case("mbarrier.pending.count", "mbarrier.pending_count")
      .StartsWith("mbarrier.test.wait", "mbarrier.test_wait")
      .StartsWith("mbarrier.try.wait", "mbarrier.try_wait")
      .Case("pm.event.mask", "pmevent.mask 0")
      .Case("tcgen05.fence.after.thread.sync",
            "tcgen05.fence::after_thread_sync")
      .Case("tcgen05.fence.before.thread.sync",
            "tcgen05.fence::before_thread_sync")
      .StartsWith("tcgen05.relinq.", "tcgen05.relinquish_alloc_permit")
      .Case("tcgen05.wait.ld", "tcgen05.wait::ld")
      .Case("tcgen05.wait.st", "tcgen05.wait::st")
      .Default(Name);
}

static bool startsWithAny(StringRef Name,
                          std::initializer_list<StringRef> Prefixes) {
  return any_of(Prefixes,
                [&](StringRef Prefix) { return Name.starts_with(Prefix); });
}

DrainOp tilefit::describeNVVMName(StringRef Name, bool IsPure) {
  DrainOp Op;
  if (std::optional<Effect> Known = ptx::lookUpEffects(getMnemonic(Name)))
    Op.Effects = *Known;
  else if (!IsPure)
    Op.Effects =
        Name.starts_with("read.ptx.sreg.") ? Effect::Sequenced : UnknownEffects;
  Op.Narrows = startsWithAny(Name, {"d2f.", "f2bf16.", "f2f16.", "f2h.",
                                    "f32x4.to.", "ff.to.", "ff2"});
  if (startsWithAny(Name, {"div.approx", "div.full"}))
    Op.Fusion = FusionRole::Product | FusionRole::Move;
  if (Name.starts_with("mul."))
    Op.Fusion = FusionRole::Move;
  Op.Polls = Name.starts_with("atomic.");
  Op.IsUniform = Op.Effects == PartialBarrierEffects;
  if (StringRef Register = Name; Register.consume_front("read.ptx.sreg."))
    Op.IsUniform = ptx::isUniformRegister(Register);
  // See ptx::hidesBranch.
  Op.Predicated = startsWithAny(
      Name, {"div.r", "rcp.r", "sqrt.r", "sqrt.f", "rsqrt.approx.d"});
  return Op;
}
