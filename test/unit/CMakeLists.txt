find_package(GTest REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_tilefit_tool(TileFitUnitTests ${sources}
  LINK_LIBS
  $<TARGET_NAME_IF_EXISTS:TileFitDriver>
  $<TARGET_NAME_IF_EXISTS:TileFitPTX>
  TileFitCore
  GTest::gmock
  GTest::gtest_main
)
# The toolkit's occupancy calculator is an oracle for one test.
find_program(TILEFIT_NVCC nvcc HINTS ENV CUDA_HOME PATH_SUFFIXES bin)
cmake_path(GET TILEFIT_NVCC PARENT_PATH cuda_bin)
find_path(TILEFIT_CUDA_OCCUPANCY cuda_occupancy.h
          HINTS ${cuda_bin}/.. /usr/local/cuda PATH_SUFFIXES include)
if(TILEFIT_CUDA_OCCUPANCY)
  set_source_files_properties(ResourcesTest.cpp PROPERTIES
    COMPILE_DEFINITIONS TILEFIT_CUDA_OCCUPANCY
    COMPILE_OPTIONS -isystem${TILEFIT_CUDA_OCCUPANCY})
endif()
# GoogleTest's macros are slow to optimize, and the tests gain nothing from it.
target_compile_options(TileFitUnitTests PRIVATE -O0)
precompile_tilefit_headers(TileFitUnitTests gmock/gmock.h)
set_target_properties(TileFitUnitTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
