//===- Features.cpp - Which targets have an instruction -------------------===//
//
// The table holds the instructions of tile kernels, and a test holds it to
// ptxas. Where ptxas is at hand, it finds the rest.
//
//===----------------------------------------------------------------------===//

#include "Features.h"
#include "Check.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::fit;

static constexpr unsigned Any = ~0U;

/// Where several match, the first that the target lacks is reported.
static constexpr Feature Features[] = {
    {"wgmma", 90, 90, true, "mma.sync"},
    {"tcgen05", 100, 110, true, "mma.sync"},
    {"tcgen05.ld.red", 103, 110, true, "tcgen05.ld"},
    {"cp.async.bulk.cta_group::2", 100, 110, true},
    {"mma.block_scale", 120, 121, true},
    {"mma.e2m1", 120, 121, true},
    {"mma.e2m3", 120, 121, true},
    {"mma.e3m2", 120, 121, true},
    {"ldmatrix.m16n16", 100, Any, true},
    {"ldmatrix.m8n16", 100, Any, true},
    {"stmatrix.m16n8", 100, Any, true},
    {"setmaxnreg", 90, Any, true},
    {"tensormap.replace", 90, Any, true},
    {"clusterlaunchcontrol", 100},
    {"st.bulk", 100},
    {"cp.async.bulk.tile::gather4", 100},
    {"cp.async.bulk", 90, Any, false, "cp.async or plain loads"},
    {"barrier.cluster", 90},
    {"elect", 90},
    {"fence.mbarrier_init", 90},
    {"fence.proxy.async", 90},
    {"getctarank", 90},
    {"griddepcontrol", 90},
    {"mapa", 90},
    {"mbarrier.complete_tx", 90},
    {"mbarrier.expect_tx", 90},
    {"mbarrier.try_wait", 90, Any, false, "mbarrier.test_wait"},
    {"multimem", 90},
    {"red.async", 90},
    {"st.async", 90},
    {"stmatrix", 90, Any, false, "st.shared"},
    {"tensormap.cp_fenceproxy", 90},
    {"mma.e4m3", 89},
    {"mma.e5m2", 89},
    {"cp.async", 80, Any, false, "plain loads"},
    {"mbarrier", 80, Any, false, "bar.sync"},
    {"mma.bf16", 80},
    {"mma.m16n8k16", 80},
    {"mma.tf32", 80},
    {"redux", 80, Any, false, "shfl.sync"},
    {"wmma.bf16", 80},
    {"wmma.tf32", 80},
};

static bool matches(const Feature &F, StringRef Mnemonic) {
  auto [Opcode, Marks] = F.Pattern.split('.');
  if (!Mnemonic.consume_front(Opcode) ||
      !(Mnemonic.empty() || Mnemonic.consume_front(".")))
    return false;
  return Marks.empty() || all_of(split(Marks, '.'), [&](StringRef Mark) {
           return is_contained(split(Mnemonic, '.'), Mark);
         });
}

bool Feature::isIn(Architecture Arch) const {
  return FirstSM <= Arch.SM && Arch.SM <= LastSM &&
         (!NeedsSuffix || Arch.hasSuffix());
}

std::string Feature::describeTargets() const {
  auto Print = [&](unsigned SM) {
    return "sm_" + utostr(SM) + (NeedsSuffix ? "a" : "");
  };
  if (LastSM == Any)
    return Print(FirstSM) +
           (NeedsSuffix ? " or a later target with a suffix" : " or later");
  return FirstSM == LastSM ? Print(FirstSM)
                           : Print(FirstSM) + " to " + Print(LastSM);
}

const Feature *fit::findMissingFeature(Architecture Arch, StringRef Mnemonic) {
  if (!getDeviceLimits(Arch))
    return nullptr;
  const auto *It = find_if(Features, [&](const Feature &F) {
    return !F.isIn(Arch) && matches(F, Mnemonic);
  });
  return It == std::end(Features) ? nullptr : It;
}

bool tilefit::isCheckedInstruction(StringRef Mnemonic) {
  return any_of(Features,
                [&](const Feature &F) { return matches(F, Mnemonic); });
}

bool tilefit::lacksInstruction(Architecture Arch, StringRef Mnemonic) {
  return findMissingFeature(Arch, Mnemonic);
}
