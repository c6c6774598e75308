//===- Flow.h - The paths that a thread may take ----------------*- C++ -*-===//
//
// A control-flow graph independent of any IR. It holds only the ops that matter
// to the rules in Syscall.h, one to a node.
//
//===----------------------------------------------------------------------===//

#ifndef TILEFIT_LIB_CORE_ANALYSIS_FLOW_H
#define TILEFIT_LIB_CORE_ANALYSIS_FLOW_H

#include "Core/Target/Registers.h"
#include "ValueGraph.h"
#include <string>

namespace tilefit {

struct FlowEdge {
  unsigned To = 0;
  /// It is taken when this bit has the value Is. With NoValue, it may be.
  ValueId If = NoValue;
  bool Is = true;
};

struct FlowOp {
  enum class Kind : uint8_t {
    None,
    Copy,     ///< A bulk copy from global memory to `.shared::cluster`.
    Product,  ///< May be the multiply of a fused multiply-add.
    Sum,      ///< May be its add.
    Increase, ///< setmaxnreg.inc to Count registers.
    Decrease, ///< setmaxnreg.dec to Count registers.
    /// Inline asm that may have a setmaxnreg, but cannot be read or edited.
    HiddenSetmaxnreg,
    Barrier,     ///< Waits at a barrier for the whole block.
    BarrierFor,  ///< Waits at a barrier for Count threads.
    Arrive,      ///< Arrives at a barrier for Count threads, and goes on.
    ClusterWait, ///< barrier.cluster.wait
    Wait,        ///< May wait for, or poll, another thread of the block.
    Poll,        ///< May poll a thread of another block.
    Call,        ///< Calls the function whose index is Count.
    UnseenCall,
    Exit, ///< Ends the thread.
  };

  Kind What = Kind::None;
  /// The adapter's own op.
  const void *Origin = nullptr;
  /// 0 if it is no constant.
  unsigned Count = 0;
  /// There are none after an Exit, a trap or the function's end.
  llvm::SmallVector<FlowEdge, 2> Succs;

  bool setsRegisters() const {
    return What == Kind::Increase || What == Kind::Decrease;
  }
};

struct FlowFunction {
  /// The ops at which every function begins and ends.
  static constexpr unsigned Entry = 0, Return = 1;

  /// What it is compiled for, such as "sm_120a".
  llvm::SmallVector<std::string, 1> Targets;
  LaunchBounds Bounds;
  /// The only size of block that is allowed, by dimension, if there is one.
  llvm::SmallVector<unsigned, 3> BlockSize;
  /// The most registers that are live at once; 0 if not known.
  unsigned PeakRegisters = 0;
  /// False if there may be edges that Ops lacks.
  bool IsComplete = true;

  ValueGraph Graph;
  std::vector<FlowOp> Ops{2};

  unsigned add(FlowOp Op = {}) {
    Ops.push_back(std::move(Op));
    return Ops.size() - 1;
  }
  void link(unsigned From, FlowEdge Edge) { Ops[From].Succs.push_back(Edge); }
  /// Adds \p Op as a successor of \p From.
  unsigned append(unsigned From, FlowOp Op, ValueId If = NoValue,
                  bool Is = true) {
    unsigned To = add(std::move(Op));
    link(From, {To, If, Is});
    return To;
  }
  /// Appends what may be both a product and a sum.
  unsigned appendArithmetic(unsigned From) {
    return append(append(From, {FlowOp::Kind::Product}), {FlowOp::Kind::Sum});
  }
  /// A bit that says whether \p V, which may be NoValue, equals \p Case.
  ValueId addCase(ValueId V, uint64_t Case);
  /// A bit that says whether none of the edges of \p From so far is taken.
  ValueId addDefault(unsigned From);
  /// \p V as a Count.
  unsigned getCount(ValueId V) const;
};

/// Marks the nodes that \p Roots lead to. \p ForEachSucc calls its second
/// argument on each successor of its first.
template <typename Fn>
std::vector<bool> markReachable(size_t Size, llvm::ArrayRef<unsigned> Roots,
                                Fn ForEachSucc) {
  std::vector<bool> Marks(Size);
  for (llvm::SmallVector<unsigned> Work(Roots); !Work.empty();) {
    unsigned Node = Work.pop_back_val();
    if (Marks[Node])
      continue;
    Marks[Node] = true;
    ForEachSucc(Node, [&](unsigned Succ) { Work.push_back(Succ); });
  }
  return Marks;
}

} // namespace tilefit

#endif // TILEFIT_LIB_CORE_ANALYSIS_FLOW_H
