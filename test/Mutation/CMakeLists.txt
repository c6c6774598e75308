add_tilefit_tool(tilefit-mutant Mutant.cpp LINK_LIBS TileFitDriver)
target_include_directories(tilefit-mutant PRIVATE ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(tilefit-mutant PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
