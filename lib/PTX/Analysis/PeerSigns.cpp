//===- PeerSigns.cpp - What in PTX may synchronise with a peer ------------===//

#include "PeerSigns.h"
#include "Addresses.h"
#include "PTX/IR/Qualifiers.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

static bool involvesCluster(const Statement &S) {
  // Compilers give these that space for a CTA's own addresses too.
  bool SpaceIsNoSign =
      isClusterCopy(S) || S.is("cvta") || S.is("tcgen05.commit");
  bool Found = S.is("mapa") || S.is("getctarank") ||
               S.is("clusterlaunchcontrol") || S.is("st.async") ||
               S.is("red.async");
  for (StringRef Qualifier : S.Qualifiers)
    Found |= Qualifier == "shared::cluster"
                 ? !SpaceIsNoSign
                 : Qualifier.contains("cluster") || Qualifier == "cta_group::2";
  auto Inspect = [&](const Operand &Name) {
    Found |= Name.Sym->What == Symbol::Kind::Undeclared &&
             Name.Sym->Name.starts_with("%") &&
             Name.Sym->Name.contains("cluster");
  };
  if (S.Guard)
    S.Guard->forEachName(Inspect);
  for (const Operand &O : S.Operands)
    O.forEachName(Inspect);
  return Found;
}

static bool synchronizesThroughGlobal(const Statement &S,
                                      const InstructionInfo &Info) {
  // Kernels do spin on a plain load with a fence, or on one that skips L1.
  if (S.is("fence") || S.is("membar"))
    return !S.has("cta");
  if (S.is("multimem") || S.is("fabric") || S.is("sured"))
    return true;
  if (S.is("cp.reduce"))
    return S.has("global");
  // An mbarrier is in shared memory, and a descriptor is read by TMA alone.
  if (!hasAny(Info.Effects, Effect::Read | Effect::Write) || S.is("mbarrier") ||
      S.is("tensormap") ||
      (Info.Space != MemorySpace::Global && Info.Space != MemorySpace::Generic))
    return false;
  return S.is("atom") || S.is("red") ||
         any_of(S.Qualifiers, isStrongOrdering) ||
         (S.is("ld") && (S.has("cv") || S.has("cg") ||
                         (S.has("L1::no_allocate") && !S.has("nc"))));
}

PeerSign ptx::getPeerSign(const Statement &S, const InstructionInfo &Info) {
  if (!Info.Known)
    return PeerSign::UnseenCode;
  // These order one thread's own work, whatever their scope.
  if (S.is("fence.proxy") || S.is("membar.proxy") ||
      S.is("fence.mbarrier_init"))
    return PeerSign::None;
  if (involvesCluster(S))
    return PeerSign::Cluster;
  return synchronizesThroughGlobal(S, Info) ? PeerSign::GlobalSync
                                            : PeerSign::None;
}

PeerSign ptx::getPeerSign(const Function &F) {
  return any_of(F.Attributes,
                [](const Attribute &A) { return A.Name.contains("cluster"); })
             ? PeerSign::Cluster
             : PeerSign::None;
}

bool ptx::maySynchronize(const Statement &Call) {
  const Operand *Callee = getCallee(Call);
  return !Callee || Callee->Sym->Link != Linkage::Extern ||
         !isReportingFunction(Callee->Sym->Name);
}
