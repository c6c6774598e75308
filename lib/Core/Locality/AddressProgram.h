//===- AddressProgram.h - A module, as Localize sees it ---------*- C++ -*-===//
//
// An adapter describes its IR in these terms, and Core does the rest. The
// description must be complete in three respects: every mapa has a node, every
// use of a value that is not a node's operand is a Step, and every other means
// of synchronising with a peer is noted as a PeerSign.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_LOCALITY_ADDRESSPROGRAM_H
#define TILEFIT_LIB_CORE_LOCALITY_ADDRESSPROGRAM_H

#include "Core/Analysis/ValueGraph.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include <string>

namespace tilefit {

/// Why code may be able to synchronise with another CTA of its cluster.
enum class PeerSign : uint8_t {
  None,
  /// A fence, or an acquiring, volatile or atomic access to global memory.
  GlobalSync,
  /// A cluster's barrier, register, directive or form of an instruction.
  Cluster,
  /// A call, an instruction or inline asm that is not understood.
  UnseenCode,
  // No adapter gives these.
  UnseenCaller,
  Strict,
};

/// Something that a function does with values besides computing on them.
struct Step {
  enum class Kind : uint8_t {
    Load,   ///< The Load node Value is read here.
    Store,  ///< Value is written to Address.
    Copy,   ///< Bytes are copied to Address from the address Value.
    Call,   ///< Calls[Index] is made.
    Expose, ///< Memory at Address is used in a way that is not described.
    Leak,   ///< Value goes where the description does not follow it.
    Merge,  ///< Control may arrive here other than from the previous step.
  };

  Kind What = Kind::Merge;
  ValueId Address = NoValue;
  ValueId Value = NoValue;
  uint32_t Bytes = 0;
  uint32_t Index = 0;
  /// A Store that may be skipped.
  bool Conditional = false;

  static Step load(ValueId Node) { return {Kind::Load, NoValue, Node}; }
  static Step store(ValueId Address, ValueId Value, bool Conditional = false) {
    return {Kind::Store, Address, Value, 0, 0, Conditional};
  }
  /// With no \p From, the bytes are filled with something unknown.
  static Step copy(ValueId To, ValueId From, uint32_t Bytes) {
    return {Kind::Copy, To, From, Bytes};
  }
  static Step expose(ValueId Address) { return {Kind::Expose, Address}; }
  /// \p To is the address that \p Value may be written to, if there is one.
  static Step leak(ValueId Value, ValueId To = NoValue) {
    return {Kind::Leak, To, Value};
  }
  static Step merge() { return {}; }
};

/// A parameter, or one scalar in it.
struct CallArgument {
  unsigned Param = 0;
  uint32_t Offset = 0;
  ValueId Value = NoValue;
  /// If not 0, the parameter is a copy of this many bytes at the address Value.
  uint32_t Bytes = 0;
};

struct CallSite {
  static constexpr unsigned Unknown = ~0U;

  /// An index into AddressProgram::Functions, if that body is sure to run.
  unsigned Callee = Unknown;
  llvm::SmallVector<CallArgument, 4> Arguments;
  /// Where the result is copied to, unless CallResult nodes read it.
  ValueId ResultAddress = NoValue;
  uint32_t ResultBytes = 0;
  const void *Origin = nullptr;
  /// False if the callee, though Unknown, is sure to wait for no other thread.
  bool MaySynchronize = true;
};

/// A bulk copy from global to shared memory, in its cluster form.
struct CopySite {
  ValueId Destination = NoValue;
  ValueId Barrier = NoValue;
  bool Multicast = false;
  bool CTAPair = false; ///< cta_group::2
  /// False if the adapter found the copy but could not read its operands.
  bool Readable = true;
  const void *Origin = nullptr;
  /// It has a qualifier that the adapter does not know.
  bool UnknownForm = false;
  /// A node that is true whenever the copy is made, or NoValue.
  ValueId When = NoValue;
};

/// An operation on a generic address that also has a form for shared memory.
struct AccessSite {
  enum class Kind : uint8_t {
    MBarrier,      ///< Any mbarrier operation.
    AsyncArrive,   ///< cp.async.mbarrier.arrive
    LoadMatrix,    ///< ldmatrix
    StoreMatrix,   ///< stmatrix
    LoadFragment,  ///< wmma.load
    StoreFragment, ///< wmma.store
    BulkStore,     ///< st.bulk
    TensorAlloc,   ///< tcgen05.alloc
    TensorCommit,  ///< tcgen05.commit
  };

  Kind What = Kind::MBarrier;
  /// NoValue if the adapter could not read it.
  ValueId Address = NoValue;
  const void *Origin = nullptr;
  /// As for a CopySite.
  ValueId When = NoValue;

  /// Whether it also works on global memory.
  bool takesAnyMemory() const {
    return What == Kind::LoadFragment || What == Kind::StoreFragment;
  }
};

/// Whether ptxas rejects the shared form of such an access with a variable's
/// name for its address.
constexpr bool needsRegisterAddress(AccessSite::Kind What) {
  return What == AccessSite::Kind::BulkStore;
}

/// A function with a body. It returns by storing to its ResultSlot.
struct AddressFunction {
  std::string Name;
  bool IsKernel = false;
  /// A kernel whose cluster size is fixed to one CTA.
  bool ClusterOfOne = false;
  /// Other modules may call it.
  bool Visible = false;
  /// This module may call it other than by a CallSite that names it.
  bool AddressTaken = false;
  /// It may be removed once nothing here calls it.
  bool Discardable = false;
  /// A copy of it would do the same: it declares no shared variable, say.
  bool Cloneable = true;
  /// 90 for sm_90a, and 86 for PTX 8.6. 0 if not known.
  unsigned SM = 0, PTXVersion = 0;
  PeerSign Sign = PeerSign::None;

  ValueGraph Graph;
  /// In program order.
  std::vector<Step> Steps;
  std::vector<CallSite> Calls;
  std::vector<CopySite> Copies;
  std::vector<AccessSite> Accesses;

  /// Unseen code outweighs the other signs, since it may do more.
  void noteSign(PeerSign Found) { Sign = std::max(Sign, Found); }
  /// Runs \p Describe, and gives the sites that it adds the condition that
  /// \p GetWhen makes, besides any that they have.
  void addSites(llvm::function_ref<void()> Describe,
                llvm::function_ref<ValueId()> GetWhen) {
    size_t FirstCopy = Copies.size(), FirstAccess = Accesses.size();
    Describe();
    for (CopySite &Copy : llvm::drop_begin(Copies, FirstCopy))
      Copy.When = Graph.addCondition(Copy.When, true, GetWhen());
    for (AccessSite &Access : llvm::drop_begin(Accesses, FirstAccess))
      Access.When = Graph.addCondition(Access.When, true, GetWhen());
  }
  void addCall(CallSite Call) {
    Graph.noteBranch();
    Steps.push_back(
        {Step::Kind::Call, NoValue, NoValue, 0, uint32_t(Calls.size())});
    Calls.push_back(std::move(Call));
  }
};

struct AddressProgram {
  std::vector<AddressFunction> Functions;
};

/// Whether \p Name is CUDA's function for `assert` or `printf`. These wait
/// for no other thread.
inline bool isReportingFunction(llvm::StringRef Name) {
  return Name == "__assertfail" || Name == "vprintf";
}

/// 90 for "sm_90a"; 0 for a name that is no such target.
unsigned parseSM(llvm::StringRef Target);

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_LOCALITY_ADDRESSPROGRAM_H
