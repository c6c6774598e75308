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
# Unit tests may include a library's private headers, as "Core/Name.h".
target_include_directories(TileFitUnitTests PRIVATE ${PROJECT_SOURCE_DIR}/lib)
# GoogleTest's macros are slow to optimize, and the tests gain nothing from it.
target_compile_options(TileFitUnitTests PRIVATE -O0)
set_target_properties(TileFitUnitTests PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
