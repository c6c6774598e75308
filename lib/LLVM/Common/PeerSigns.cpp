//===- PeerSigns.cpp - What in IR may synchronise with a peer -------------===//
//
// lib/PTX/Analysis/PeerSigns.cpp has the same signs as instructions.
//
//===----------------------------------------------------------------------===//

#include "PeerSigns.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tilefit;

PeerSign common::getPeerSign(StringRef Name) {
  auto Has = [&](std::initializer_list<StringRef> Words) {
    return any_of(Words, [&](StringRef Word) { return Name.contains(Word); });
  };
  if (Has({"nvvm.fence.proxy", "nvvm.fence.mbarrier"}))
    return PeerSign::None;
  if (Has({"cluster", "mapa", "ctarank", ".cg2", "commit.mc"}))
    return PeerSign::Cluster;
  if (Has({"atomic", "cmpxchg", "multimem", "bulk.tensor.reduce"}) ||
      (Has({"llvm.fence", "nvvm.fence", "nvvm.membar",
            "nvvm.memory.barrier"}) &&
       !Name.ends_with(".cta")))
    return PeerSign::GlobalSync;
  return PeerSign::None;
}

static bool isIn(const Value *V, unsigned Space) {
  return V->getType()->isPtrOrPtrVectorTy() &&
         V->getType()->getPointerAddressSpace() == Space;
}

static bool mayBeGlobal(const Value *V) {
  if (!V->getType()->isPtrOrPtrVectorTy())
    return false;
  const Value *Object = getUnderlyingObject(V);
  return !isa<AllocaInst>(Object) &&
         !isIn(Object, NVPTXAS::ADDRESS_SPACE_SHARED) &&
         !isIn(V, NVPTXAS::ADDRESS_SPACE_SHARED);
}

PeerSign common::getPeerSign(const Instruction &I) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I);
  if (isa<CallBase>(I) && !Intrinsic)
    return PeerSign::None;
  if (Intrinsic) {
    StringRef Name = Intrinsic::getBaseName(Intrinsic->getIntrinsicID());
    Name.consume_front("llvm.");
    if (PeerSign Sign = getPeerSign(Name); Sign != PeerSign::None)
      return Sign;
  }
  if (!I.mayReadOrWriteMemory())
    return PeerSign::None;
  if (any_of(I.operands(), [](const Value *V) {
        return isIn(V, NVPTXAS::ADDRESS_SPACE_SHARED_CLUSTER);
      }))
    return PeerSign::Cluster;
  if (std::optional<SyncScope::ID> Scope = getAtomicSyncScopeID(&I);
      Scope && I.getContext().getSyncScopeName(*Scope) == "cluster")
    return PeerSign::Cluster;
  bool Orders = isa<FenceInst>(I) || ((I.isAtomic() || I.isVolatile()) &&
                                      any_of(I.operands(), mayBeGlobal));
  return Orders ? PeerSign::GlobalSync : PeerSign::None;
}
