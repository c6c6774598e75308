add_tilefit_plugin(TileFitLLVM Plugin.cpp LINK_LIBS TileFitLLVMPasses)
target_compile_definitions(TileFitLLVM PRIVATE TILEFIT_VERSION="${PROJECT_VERSION}")
