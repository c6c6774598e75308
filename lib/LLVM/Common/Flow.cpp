//===- Flow.cpp - Intrinsics and inline asm on a thread's path ------------===//

#include "Flow.h"
#include "PTX/Analysis/Flow.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilefit;
using Kind = FlowOp::Kind;

FlowOp common::describeIntrinsic(StringRef Name, ArgumentFn GetArgument,
                                 const FlowFunction &In) {
  auto WithCount = [&](Kind What, unsigned Argument) {
    return FlowOp{What, nullptr, In.getCount(GetArgument(Argument))};
  };
  if (!Name.consume_front("nvvm."))
    return {};
  if (Name.consume_front("setmaxnreg."))
    return WithCount(Name.starts_with("inc") ? Kind::Increase : Kind::Decrease,
                     0);
  if (Name.consume_front("barrier.cta.")) {
    if (Name.ends_with(".all"))
      return {Kind::Barrier};
    return WithCount(
        Name.starts_with("arrive") ? Kind::Arrive : Kind::BarrierFor, 1);
  }
  if (Name.starts_with("barrier.cluster.wait") || Name == "cluster.wait")
    return {Kind::ClusterWait};
  if (Name.starts_with("barrier0"))
    return {Kind::Barrier};
  if (Name.starts_with("mbarrier.") && Name.contains("wait"))
    return {Kind::Wait};
  if (Name.starts_with("atomic.") || Name.starts_with("membar.") ||
      Name.starts_with("fence.sc.") || Name == "memory.barrier")
    return {Kind::Poll};
  return {Name == "exit" ? Kind::Exit : Kind::None};
}

unsigned common::appendAsm(StringRef Text, StringRef Constraints,
                           const void *Origin, ArgumentFn GetArgument,
                           FlowFunction &Into, unsigned From) {
  unsigned NumOutputs = count_if(split(Constraints, ','), [](StringRef Code) {
    return Code.starts_with("=");
  });
  auto GetOperand = [&](unsigned Number) {
    return Number < NumOutputs ? NoValue : GetArgument(Number - NumOutputs);
  };
  return ptx::appendAsmFlow(Text, Origin, GetOperand, Into, From);
}
