add_tilefit_library(TileFitCore
  Finding.cpp
  Registers.cpp
  TensorLoad.cpp
  Locality/ValueGraph.cpp
)
