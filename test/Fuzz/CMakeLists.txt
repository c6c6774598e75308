add_library(TileFitFuzzDriver OBJECT Driver.cpp)
add_tilefit_tool(tilefit-fuzz EditorTarget.cpp PTXTargets.cpp VerifyTarget.cpp
  LINK_LIBS TileFitFuzzDriver TileFitDriver)
add_executable(tilefit-fuzz-llvm LLVMTarget.cpp)
target_link_libraries(tilefit-fuzz-llvm
  PRIVATE TileFitFuzzDriver TileFitLLVMPasses LLVM)
set_target_properties(tilefit-fuzz tilefit-fuzz-llvm PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(MLIR_FOUND AND TARGET MLIR)
  add_executable(tilefit-fuzz-mlir MLIRTarget.cpp)
  target_link_libraries(tilefit-fuzz-mlir
    PRIVATE TileFitFuzzDriver TileFitMLIRPasses MLIR LLVM)
  set_target_properties(tilefit-fuzz-mlir PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

if(TILEFIT_LIBFUZZER)
  target_compile_definitions(TileFitFuzzDriver PRIVATE TILEFIT_LIBFUZZER)
  target_link_options(TileFitFuzzDriver INTERFACE -fsanitize=fuzzer)
endif()
