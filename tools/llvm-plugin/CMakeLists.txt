add_tilefit_plugin(TileFitLLVM Plugin.cpp LINK_LIBS TileFitLLVMPasses)
target_compile_definitions(TileFitLLVM PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")

# The tests and the GPU suite run this example.
if(TARGET LLVM)
  add_executable(irc ${PROJECT_SOURCE_DIR}/docs/examples/embedding/irc.cpp)
  target_link_libraries(irc PRIVATE TileFitLLVMPasses LLVM)
  set_target_properties(irc PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    EXCLUDE_FROM_ALL $<NOT:$<BOOL:${TILEFIT_BUILD_TESTS}>>)
endif()
