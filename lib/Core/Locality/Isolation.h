//===- Isolation.h - Kernels that cannot reach a peer -----------*- C++ -*-===//
//
// A CTA may touch a peer's memory only once it knows that the peer has started,
// and has set up the mbarrier or the data. So a kernel that has no means to
// synchronise with a peer never validly holds a peer's address, whatever
// offsets it is given. Such a kernel is *isolated*.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_ISOLATION_H
#define TILEFIT_LIB_CORE_LOCALITY_ISOLATION_H

#include "AddressProgram.h"

namespace tilefit::locality {

/// For each function, a means of synchronising that it or a callee has.
std::vector<PeerSign> findPeerSigns(const AddressProgram &Program);

/// Completes "an offset needs a range, since ...".
llvm::StringRef explain(PeerSign Sign);

} // namespace tilefit::locality

#endif // TILEFIT_LIB_CORE_LOCALITY_ISOLATION_H
