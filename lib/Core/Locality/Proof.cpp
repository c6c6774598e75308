//===- Proof.cpp - What each obstacle means -------------------------------===//

#include "Locality.h"

using namespace llvm;
using namespace tilefit;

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
  case Obstacle::TypeAlone:
    return {"is typed as shared, but comes from code or memory that may hold a "
            "peer's address",
            "if it is this CTA's, write the CTA form, or make the function "
            "static"};
  case Obstacle::Shuffle:
    return {"comes from a shuffle that other lanes may meet with another value",
            "shuffle an offset, mask it, and add it to a shared variable"};
  case Obstacle::ClusterRank:
    return {"is computed from the cluster rank", Derive};
  case Obstacle::Arithmetic:
    return {"comes from arithmetic that does not keep an address",
            "add an offset to the address instead"};
  case Obstacle::UnboundedOffset:
    return {"has an offset with no proved range", Bound};
  case Obstacle::OffsetFromAddress:
    return {"has an offset that is derived from another address", Bound};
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
