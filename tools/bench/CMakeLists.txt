if(NOT TILEFIT_BUILD_TESTS)
  return()
endif()

add_executable(tilefit-calibrate calibrate/Calibrate.cpp calibrate/Samples.cpp)
target_link_libraries(tilefit-calibrate PRIVATE TileFitDriver LLVMSupport)
set_target_properties(tilefit-calibrate PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
