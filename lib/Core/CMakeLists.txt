add_library(TileFitCore STATIC
  Finding.cpp
  Locality/ValueGraph.cpp
)
