add_library(TileFitMutantMain OBJECT Mutant.cpp)
add_tilefit_tool(tilefit-mutant LINK_LIBS TileFitMutantMain TileFitDriver)
add_tilefit_tool(tilefit-shuffler Shuffle.cpp
  LINK_LIBS TileFitMutantMain TileFitDriver)
foreach(target TileFitMutantMain tilefit-mutant tilefit-shuffler)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
