add_subdirectory(Core)
add_subdirectory(PTX)
add_subdirectory(LLVM)
if(MLIR_FOUND)
  add_subdirectory(MLIR)
endif()

# All that the PTX tools need besides the passes.
add_tilefit_library(TileFitDriver
  Support/Files.cpp
  Support/Interrupts.cpp
  Support/Process.cpp
  Support/Scratch.cpp
  Toolchain/Assembler.cpp
  Toolchain/Cache.cpp
  Toolchain/Cubin.cpp
  Toolchain/Disassembler.cpp
  Toolchain/Fatbin.cpp
  Toolchain/FloatingPoint.cpp
  Toolchain/Nvdisasm.cpp
  Toolchain/PtxasCommand.cpp
  Toolchain/PtxasLog.cpp
  Toolchain/PtxasRunner.cpp
  Toolchain/Sass.cpp
  Pipeline/Build.cpp
  Pipeline/CallGraph.cpp
  Pipeline/Candidates.cpp
  Pipeline/CostJudge.cpp
  Pipeline/CostModel.cpp
  Pipeline/Diagnostic.cpp
  Pipeline/DrainChoices.cpp
  Pipeline/EvictChoices.cpp
  Pipeline/Evictor.cpp
  Pipeline/LocalizeChoices.cpp
  Pipeline/Optimize.cpp
  Pipeline/Profile.cpp
  Pipeline/PtxasJudge.cpp
  Pipeline/Recipe.cpp
  Pipeline/RecipeChoices.cpp
  Pipeline/Search.cpp
  Pipeline/SplitChoices.cpp
  Pipeline/Trials.cpp
  Pipeline/Variants.cpp
  Pipeline/Settings.cpp
  Wrappers/Nvcc.cpp
  Wrappers/NvccCaches.cpp
  Wrappers/NvccPlan.cpp
  Wrappers/NvccSteps.cpp
  Wrappers/PtxasJob.cpp
  Wrappers/StandIn.cpp
  Wrappers/Wrapper.cpp
  Report/Assessment.cpp
  Report/Baseline.cpp
  Report/HTML.cpp
  Report/Inquiry.cpp
  Report/JSON.cpp
  Report/LineSplitter.cpp
  Report/Listing.cpp
  Report/Origins.cpp
  Report/Overview.cpp
  Report/Plot.cpp
  Report/Report.cpp
  Report/Retarget.cpp
  Report/Spills.cpp
  Report/Stack.cpp
  Report/Steps.cpp
  Report/Text.cpp
  Report/Trial.cpp
  Report/Values.cpp
  Report/Wording.cpp
  LINK_LIBS TileFitPTX
)
set_source_files_properties(Pipeline/Settings.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEFIT_VERSION="${PROJECT_VERSION}")
precompile_tilefit_headers(TileFitDriver llvm/Support/FileSystem.h
  llvm/Support/MemoryBuffer.h)

add_subdirectory(Inputs)
