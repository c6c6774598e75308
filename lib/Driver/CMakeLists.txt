add_tilefit_library(TileFitDriver
  Assembler.cpp
  Diagnostic.cpp
  Files.cpp
  Measure.cpp
  Optimize.cpp
  LINK_LIBS TileFitPTX
)
