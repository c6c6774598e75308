//===- AccessRules.cpp - Findings on generic accesses ---------------------===//

#include "AccessRules.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;
using namespace tilefit;
using Kind = AccessSite::Kind;

static StringRef getName(Kind What) {
  switch (What) {
  case Kind::MBarrier:
    return "mbarrier operation";
  case Kind::AsyncArrive:
    return "cp.async.mbarrier.arrive";
  case Kind::LoadMatrix:
    return "ldmatrix";
  case Kind::StoreMatrix:
    return "stmatrix";
  case Kind::LoadFragment:
    return "wmma.load";
  case Kind::StoreFragment:
    return "wmma.store";
  case Kind::BulkStore:
    return "st.bulk";
  case Kind::TensorAlloc:
    return "tcgen05.alloc";
  case Kind::TensorCommit:
    return "tcgen05.commit";
  }
  llvm_unreachable("unknown access");
}

static std::string explainGeneric(const AccessSite &Access, StringRef Reason) {
  return (getName(Access.What) + " keeps its generic form: its address " +
          Reason)
      .str();
}

/// A cluster of one mends a copy's proof, but says nothing of where a generic
/// pointer points.
static StringRef getRemedy(const Proof &Broken) {
  switch (Broken.Why) {
  case Obstacle::NoAddress:
  case Obstacle::Instruction:
  case Obstacle::InlineAsm:
  case Obstacle::KernelParameter:
  case Obstacle::ClusterRank:
    return "compute it from a shared variable";
  case Obstacle::Memory:
    return "keep an offset in memory and add it to a shared variable";
  case Obstacle::RankBits:
  case Obstacle::Mapa:
    return "if it is meant for this CTA, give it the CTA's own address";
  default:
    return Broken.getRemedy();
  }
}

Finding locality::acceptAccess(const AccessSite &Access,
                               const AddressFunction &F, bool InClone) {
  std::string Message = getName(Access.What).str() +
                        " takes the shared form: its address is in this CTA's "
                        "shared memory";
  if (InClone)
    Message += ", in a clone of '" + F.Name + "' for the callers that show it";
  return {Finding::Kind::Rewritten, "access-shared", std::move(Message), ""};
}

Finding locality::refuseAccess(const AccessSite &Access, const Proof &Broken) {
  if (Access.Address == NoValue)
    return {Finding::Kind::Refused, "access-unreadable",
            explainGeneric(Access, "could not be read"),
            "write it as a 64-bit register and an offset"};
  std::string Message = explainGeneric(Access, Broken.getReason());
  // An address in global memory is no missed chance.
  if (Access.takesAnyMemory() && (Broken.Why == Obstacle::KernelParameter ||
                                  Broken.Why == Obstacle::NoAddress))
    return {Finding::Kind::Note, "access-not-shared", std::move(Message), ""};
  return {Finding::Kind::Refused,
          Broken.getAnswer() == Locality::Peer ? "access-peer"
                                               : "access-unproved",
          std::move(Message), getRemedy(Broken).str()};
}

Finding locality::keepWindowAccess(const AccessSite &Access) {
  return {Finding::Kind::Note, "access-not-shared",
          explainGeneric(Access, "is not a shared variable's generic address"),
          ""};
}
