//===- CopyRules.cpp - Whether a copy may take the CTA form ---------------===//

#include "CopyRules.h"
#include "tilefit/Core/Resources.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

static constexpr unsigned MinSM = 90, MinPTXVersion = 86;

unsigned tilefit::parseSM(StringRef Target) {
  // No rule here depends on the suffix, so a new one is no obstacle.
  StringRef Plain = Target.take_front(Target.find_last_of("0123456789") + 1);
  return Architecture::parse(Plain).value_or(Architecture()).SM;
}

Finding locality::refuseCopy(StringRef Code, const Twine &Reason,
                             StringRef Remedy) {
  return Finding::refuse(Code, "bulk copy keeps its cluster form", Reason,
                         Remedy);
}

std::optional<Finding> locality::checkForm(const CopySite &Copy) {
  if (!Copy.Readable && !Copy.UnknownForm)
    return refuseCopy("copy-unreadable", "its operands could not be read",
                      "write it as one complete statement");
  if (Copy.Multicast)
    return refuseCopy("copy-multicast",
                      "it is a multicast, which has no CTA form");
  if (Copy.CTAPair)
    return refuseCopy(
        "copy-cta-pair",
        "with cta_group::2 it may signal the other CTA of its pair");
  if (Copy.UnknownForm)
    return refuseCopy("copy-unknown-form",
                      "it has a qualifier that is newer than PTX 9.4, or other "
                      "arguments than in LLVM 22");
  return std::nullopt;
}

std::optional<Finding> locality::checkTarget(const AddressFunction &F) {
  if (F.SM < MinSM)
    return refuseCopy("copy-target",
                      F.SM ? "the CTA form needs sm_90 or later"
                           : "the target is not known",
                      "name a target of sm_90 or later");
  // No older version of PTX knows these targets.
  if (F.PTXVersion >= MinPTXVersion || (!F.PTXVersion && F.SM >= 100))
    return std::nullopt;
  std::string Have =
      F.PTXVersion
          ? formatv("this is PTX {0}.{1}", F.PTXVersion / 10, F.PTXVersion % 10)
                .str()
          : "no version is stated";
  return refuseCopy("copy-ptx-version",
                    "the CTA form needs PTX 8.6, and " + Have,
                    "compile for PTX 8.6 (CUDA 12.8) or later");
}

Finding locality::refuseAddress(StringRef Operand, const Proof &Broken) {
  bool IsPeer = Broken.getAnswer() == Locality::Peer;
  return refuseCopy(IsPeer ? "copy-peer" : "copy-unproved",
                    "its " + Operand + " " + Broken.getReason(),
                    Broken.getRemedy());
}

Finding locality::acceptCopy(const AddressFunction &F, bool InClone) {
  std::string Message = "bulk copy takes the CTA form: its destination and "
                        "mbarrier are in this CTA";
  if (InClone)
    Message += ", in a clone of '" + F.Name + "' for the callers that show it";
  return {Finding::Kind::Rewritten, "copy-localized", std::move(Message), ""};
}
