add_tilefit_library(TileFitDriver
  Assembler.cpp
  Cubin.cpp
  Diagnostic.cpp
  Files.cpp
  FloatingPoint.cpp
  Interrupts.cpp
  Measure.cpp
  Nvcc.cpp
  NvccCaches.cpp
  NvccPlan.cpp
  NvccSteps.cpp
  Optimize.cpp
  Process.cpp
  PtxasCommand.cpp
  PtxasJob.cpp
  PtxasLog.cpp
  Report/Assessment.cpp
  Report/HTML.cpp
  Report/JSON.cpp
  Report/Plot.cpp
  Report/Report.cpp
  Report/Retarget.cpp
  Report/Spread.cpp
  Report/Text.cpp
  Report/Trial.cpp
  Report/Wording.cpp
  Scratch.cpp
  Settings.cpp
  StandIn.cpp
  Wrapper.cpp
  LINK_LIBS TileFitPTX
)
set_source_files_properties(Settings.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEFIT_VERSION="${PROJECT_VERSION}")
