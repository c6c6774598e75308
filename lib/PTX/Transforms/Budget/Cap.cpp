//===- Cap.cpp - Choose a kernel's register cap ---------------------------===//

#include "Cap.h"
#include "PTX/Analysis/PeerSigns.h"
#include "PTX/IR/Editor.h"
#include "PTX/Transforms/Stream/Drain.h"
#include "tilefit/Core/Resources.h"

using namespace llvm;
using namespace tilefit;
using namespace tilefit::ptx;

/// ptxas ignores a number of blocks that the SM has no room for.
static bool fitsSM(const Module &M, unsigned Threads, unsigned Blocks) {
  std::optional<Architecture> Arch = Architecture::parse(M.Target);
  const DeviceLimits *Device = Arch ? getDeviceLimits(*Arch) : nullptr;
  return Device && Threads && Blocks &&
         Blocks <= getOccupancy(*Device, {Threads}).BlocksPerSM;
}

bool ptx::canSetBlocksPerSM(const Module &M, const Function &F, unsigned Blocks,
                            unsigned StockBlocks) {
  LaunchBounds Bounds = getLaunchBounds(F);
  auto IsBlockBound = [](const Attribute &A) {
    return A.Name.ends_with("nctapersm");
  };
  if (!F.IsKernel || !F.HasBody || !fitsSM(M, Bounds.MaxThreads, Blocks) ||
      count_if(F.Attributes, IsBlockBound) > (Bounds.MinBlocks != 0))
    return false;
  // A cap that the source states is only tightened, and only to gain a block.
  if (Bounds.fixesRegisters() &&
      Blocks <= std::max(Bounds.MinBlocks, StockBlocks))
    return false;
  // The cap is the pool of a split.
  for (const Function *Reached : findCallees(M, F))
    if (any_of(Reached->Body, [](auto &S) { return S.is("setmaxnreg"); }))
      return false;
  // A callee that is compiled alone may need more, and then fails to link.
  if (Blocks > 1 && any_of(F.Body, [](const Statement &S) {
        return S.is("call") && maySynchronize(S);
      }))
    return false;
  // Even a cap for more blocks can hang such a kernel: a smaller launch may
  // get fewer, and two on one SM may wait for the same tensor memory.
  return !mayWaitForOtherBlocks(M, F);
}

void ptx::setBlocksPerSM(Editor &E, unsigned Blocks) {
  E.setAttribute("minnctapersm", uint64_t(Blocks));
}
