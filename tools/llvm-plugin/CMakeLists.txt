add_library(TileFitLLVM MODULE Plugin.cpp)
set_target_properties(TileFitLLVM PROPERTIES PREFIX "")
target_compile_definitions(TileFitLLVM PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(TileFitLLVM PRIVATE TileFitLLVMPasses)
# Export the entry point alone, so that two plugins cannot share a symbol.
target_link_options(TileFitLLVM PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
