add_tilefit_library(TileFitCore
  Finding.cpp
  Locality/ValueGraph.cpp
)
