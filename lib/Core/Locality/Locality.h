//===- Locality.h - Which addresses stay in their CTA -----------*- C++ -*-===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_LOCALITY_H
#define TILEFIT_LIB_CORE_LOCALITY_LOCALITY_H

#include "AddressProgram.h"
#include "tilefit/Core/Finding.h"
#include <memory>

namespace tilefit {

struct LocalizeOptions {
  /// Asks for each offset's range even in a kernel that cannot reach a peer.
  bool Strict = false;
};

enum class Locality : uint8_t {
  Local,   ///< Proved to be in the executing CTA's shared memory.
  Peer,    ///< May come from mapa, or from a change to the rank bits.
  Unknown, ///< Neither.
};

/// "local", "peer" or "unknown".
llvm::StringRef toString(Locality Answer);

/// What ended a proof. Where several things did, the last in this order is
/// reported.
enum class Obstacle : uint8_t {
  None,
  NoAddress,
  Instruction,
  InlineAsm,
  Memory,
  EscapedSlot,
  UnseenCallee,
  UnseenCaller,
  KernelParameter,
  TypeAlone,
  Shuffle,
  ClusterRank,
  Arithmetic,
  UnboundedOffset,
  OffsetFromAddress,
  // These show that an address may be a peer's.
  LargeOffset,
  RankBits,
  Mapa,
};

/// A node of one of the program's functions.
struct NodeRef {
  unsigned Function = 0;
  ValueId Node = NoValue;
};

struct Proof {
  Obstacle Why = Obstacle::None;
  /// Where the proof broke.
  NodeRef Cause;

  bool isLocal() const { return Why == Obstacle::None; }
  Locality getAnswer() const;
  /// Completes "the address ...".
  llvm::StringRef getReason() const;
  /// What would mend the proof.
  llvm::StringRef getRemedy() const;
};

/// One body that a function needs for its callers to get their best forms.
struct FunctionVersion {
  struct Decision {
    Finding Report;
    /// The node at which a proof broke, if one did.
    NodeRef Cause;
    /// For an access, the CTA form is the one for shared memory.
    bool takesCTAForm() const {
      return Report.Outcome == Finding::Kind::Rewritten;
    }
  };

  unsigned Function = 0;
  /// 0 for the function itself; its private clones count from 1.
  unsigned Clone = 0;
  /// A Discardable function that has lost all its callers to clones. It has no
  /// decisions, and must be removed.
  bool Dead = false;
  /// One for each CopySite.
  std::vector<Decision> Copies;
  /// For each CallSite, the clone of its callee that it must call.
  std::vector<unsigned> CalleeClones;
  /// One for each AccessSite.
  std::vector<Decision> Accesses;
};

namespace locality {
class Solver;
} // namespace locality

/// Solves a program, which must outlive the analysis.
class LocalityAnalysis {
public:
  LocalityAnalysis(const AddressProgram &Program,
                   const LocalizeOptions &Options);
  ~LocalityAnalysis();

  /// Whether \p Address, taken as an address in the cluster's shared window, is
  /// in this CTA whoever calls its function.
  Proof proveShared(NodeRef Address) const;
  /// Whether the generic \p Address points into this CTA's shared memory
  /// whoever calls its function. A cluster of one is no help here.
  Proof proveGeneric(NodeRef Address) const;

  /// Decides every copy and access. The result is sorted by function and clone,
  /// and has every function in it.
  std::vector<FunctionVersion> plan() const;

private:
  std::unique_ptr<locality::Solver> Impl;
};

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_LOCALITY_LOCALITY_H
