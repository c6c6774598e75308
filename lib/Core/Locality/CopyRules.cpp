//===- CopyRules.cpp - Whether a copy may take the CTA form ---------------===//

#include "CopyRules.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilefit;

static constexpr unsigned MinSM = 90, MinPTXVersion = 86;

unsigned tilefit::parseSM(StringRef Target) {
  unsigned SM = 0;
  if (!Target.consume_front("sm_") || Target.consumeInteger(10, SM))
    return 0;
  return SM;
}

StringRef tilefit::toString(Locality Answer) {
  switch (Answer) {
  case Locality::Local:
    return "local";
  case Locality::Peer:
    return "peer";
  case Locality::Unknown:
    return "unknown";
  }
  llvm_unreachable("unknown answer");
}

Locality Proof::getAnswer() const {
  if (isLocal())
    return Locality::Local;
  return Why >= Obstacle::LargeOffset ? Locality::Peer : Locality::Unknown;
}

/// The reason and the remedy.
static std::pair<StringRef, StringRef> explain(Obstacle Why) {
  constexpr StringLiteral Derive = "compute it from a shared variable, or fix "
                                   "the kernel's cluster size to 1";
  constexpr StringLiteral Bound =
      "mask the offset so that its range is plain to see";
  constexpr StringLiteral Intended =
      "if the copy is meant for this CTA, give it the CTA's own address";
  switch (Why) {
  case Obstacle::None:
    return {"is in this CTA's shared memory", ""};
  case Obstacle::NoAddress:
    return {"may be a value that no shared variable gave", Derive};
  case Obstacle::Instruction:
    return {"comes from an operation that is not modelled", Derive};
  case Obstacle::InlineAsm:
    return {"comes from inline asm that could not be followed", Derive};
  case Obstacle::Memory:
    return {"is read from memory that is not tracked",
            "keep an offset in memory and add it to a shared variable, or fix "
            "the kernel's cluster size to 1"};
  case Obstacle::EscapedSlot:
    return {"is read from a stack slot whose address escapes",
            "keep it in a variable whose address is not taken"};
  case Obstacle::UnseenCallee:
    return {"is returned by a function whose body is not known",
            "define that function in this module"};
  case Obstacle::UnseenCaller:
    return {"is a parameter of a function whose callers are not all known",
            "make the function static and call it directly, or pass a pointer "
            "typed as shared"};
  case Obstacle::KernelParameter:
    return {"is a kernel parameter", Derive};
  case Obstacle::ClusterRank:
    return {"is computed from the cluster rank", Derive};
  case Obstacle::Arithmetic:
    return {"comes from arithmetic that does not keep an address",
            "add an offset to the address instead"};
  case Obstacle::UnboundedOffset:
    return {"has an offset with no proved range, which 'strict' asks for",
            Bound};
  case Obstacle::OffsetFromMemory:
    return {"has an offset from memory or unseen code, in a kernel that "
            "handles peer addresses",
            Bound};
  case Obstacle::OffsetFromAddress:
    return {"has an offset that is derived from another address", Bound};
  case Obstacle::OffsetFromRank:
    return {"has an offset that is derived from the cluster rank", Bound};
  case Obstacle::LargeOffset:
    return {"has an offset large enough to reach another CTA", Bound};
  case Obstacle::RankBits:
    return {"may have its CTA rank, in bits 24 and up, changed",
            "if the copy is meant for this CTA, confine the operation to the "
            "low 24 bits"};
  case Obstacle::Mapa:
    return {"may come from mapa", Intended};
  }
  llvm_unreachable("unknown obstacle");
}

StringRef Proof::getReason() const { return explain(Why).first; }
StringRef Proof::getRemedy() const { return explain(Why).second; }

static Finding refuse(StringRef Code, const Twine &Reason,
                      StringRef Remedy = "") {
  return {Finding::Kind::Refused, Code,
          ("bulk copy keeps its cluster form: " + Reason).str(), Remedy.str()};
}

std::optional<Finding> locality::checkForm(const CopySite &Copy) {
  if (!Copy.Readable)
    return refuse("copy-unreadable", "its operands could not be read",
                  "write it as one complete statement");
  if (Copy.Multicast)
    return refuse("copy-multicast", "it is a multicast, which has no CTA form");
  if (Copy.CTAPair)
    return refuse("copy-cta-pair",
                  "with cta_group::2 it may signal the other CTA of its pair");
  return std::nullopt;
}

std::optional<Finding> locality::checkTarget(const AddressFunction &F) {
  if (F.SM < MinSM)
    return refuse("copy-target",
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
  return refuse("copy-ptx-version", "the CTA form needs PTX 8.6, and " + Have,
                "compile for PTX 8.6 (CUDA 12.8) or later");
}

Finding locality::refuseAddress(StringRef Operand, const Proof &Broken) {
  bool IsPeer = Broken.getAnswer() == Locality::Peer;
  return refuse(IsPeer ? "copy-peer" : "copy-unproved",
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
