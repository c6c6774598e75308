//===- Isolation.cpp - Kernels that cannot reach a peer -------------------===//

#include "Isolation.h"

using namespace llvm;
using namespace tilefit;

static PeerSign findOwnSign(const AddressProgram &Program,
                            const AddressFunction &F) {
  if (F.Sign != PeerSign::None)
    return F.Sign;
  for (ValueId V = 0; V != F.Graph.size(); ++V)
    if (F.Graph[V].Op == ValueOp::MapToPeer ||
        F.Graph[V].Op == ValueOp::ClusterRank)
      return PeerSign::Cluster;
  for (const CopySite &Copy : F.Copies)
    if (Copy.Multicast || Copy.CTAPair)
      return PeerSign::Cluster;
  for (const CallSite &Call : F.Calls)
    if (Call.Callee == CallSite::Unknown
            ? Call.MaySynchronize
            : Program.Functions[Call.Callee].IsKernel)
      return PeerSign::UnseenCode;
  return PeerSign::None;
}

std::vector<PeerSign> locality::findPeerSigns(const AddressProgram &Program) {
  std::vector<PeerSign> Signs;
  std::vector<SmallVector<unsigned, 2>> Callers(Program.Functions.size());
  SmallVector<unsigned> Worklist;
  for (auto [I, F] : enumerate(Program.Functions)) {
    if (Signs.emplace_back(findOwnSign(Program, F)) != PeerSign::None)
      Worklist.push_back(I);
    for (const CallSite &Call : F.Calls)
      if (Call.Callee != CallSite::Unknown)
        Callers[Call.Callee].push_back(I);
  }
  while (!Worklist.empty()) {
    unsigned Callee = Worklist.pop_back_val();
    for (unsigned Caller : Callers[Callee])
      if (Signs[Caller] == PeerSign::None) {
        Signs[Caller] = Signs[Callee];
        Worklist.push_back(Caller);
      }
  }
  return Signs;
}

StringRef locality::explain(PeerSign Sign) {
  switch (Sign) {
  case PeerSign::None:
    return "it may lead out of shared memory";
  case PeerSign::Cluster:
    return "the kernel works with its cluster";
  case PeerSign::GlobalSync:
    return "the kernel may synchronise through global memory";
  case PeerSign::UnseenCode:
    return "the kernel runs code that is not known";
  case PeerSign::UnseenCaller:
    return "the function's callers are not all known";
  case PeerSign::Strict:
    return "'strict' is on";
  }
  llvm_unreachable("unknown sign");
}
