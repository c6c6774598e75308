//===- PeerSigns.h - What in PTX may synchronise with a peer ----*- C++ -*-===//

#ifndef TILEFIT_LIB_PTX_ANALYSIS_PEERSIGNS_H
#define TILEFIT_LIB_PTX_ANALYSIS_PEERSIGNS_H

#include "Core/Locality/AddressProgram.h"
#include "PTX/IR/Instructions.h"

namespace tilefit::ptx {

/// The sign that the instruction \p S gives. A callee is not looked into.
PeerSign getPeerSign(const Statement &S, const InstructionInfo &Info);

/// The sign that the directives of \p F give.
PeerSign getPeerSign(const Function &F);

/// Whether \p Call, if its callee is not followed, may wait for other threads.
bool maySynchronize(const Statement &Call);

} // namespace tilefit::ptx

#endif // TILEFIT_LIB_PTX_ANALYSIS_PEERSIGNS_H
