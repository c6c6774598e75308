add_library(TileFitCore STATIC
  Finding.cpp
)
