# LLVM's own symbols come from whatever loads or links this library.
add_tilefit_library(TileFitLLVMPasses
  Check.cpp
  Common/Flow.cpp
  Common/InlineAsm.cpp
  Common/Intrinsics.cpp
  Common/PeerSigns.cpp
  Common/Scalars.cpp
  Common/Signatures.cpp
  Drain/Arms.cpp
  Drain/Contractions.cpp
  Drain/DebugValues.cpp
  Drain/Disjointness.cpp
  Drain/DrainPass.cpp
  Drain/FunctionModel.cpp
  Drain/FusionRoles.cpp
  Drain/InstructionEffects.cpp
  Drain/NVVMIntrinsics.cpp
  Drain/Pins.cpp
  Drain/Reorder.cpp
  Drain/Slicing.cpp
  Drain/Splitter.cpp
  Drain/TensorLoads.cpp
  Localize/Accesses.cpp
  Localize/CallLowering.cpp
  Localize/Conditions.cpp
  Localize/Copies.cpp
  Localize/IRAddresses.cpp
  Localize/IRFlow.cpp
  Localize/IRValueBuilder.cpp
  Localize/Localize.cpp
  Localize/OperatorLowering.cpp
  Localize/Printer.cpp
  Localize/RoundTrips.cpp
  Passes.cpp
  Pipeline.cpp
  Remarks.cpp
  Target.cpp
  Warpgroups.cpp
  LINK_LIBS TileFitDriver
)
target_include_directories(TileFitLLVMPasses PRIVATE .)
precompile_tilefit_headers(TileFitLLVMPasses llvm/IR/IRBuilder.h
  llvm/IR/InlineAsm.h llvm/IR/InstIterator.h llvm/IR/IntrinsicInst.h
  llvm/IR/IntrinsicsNVPTX.h llvm/IR/Module.h llvm/IR/PassManager.h)
