# LLVM's own symbols come from whatever loads or links this library.
add_library(TileFitLLVMPasses STATIC
  Passes.cpp
  Remarks.cpp
)
target_include_directories(TileFitLLVMPasses PRIVATE .)
target_link_libraries(TileFitLLVMPasses PUBLIC TileFitCore)
