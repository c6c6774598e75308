# Like the plugin, this shares the MLIR and LLVM libraries of mlir-opt, which
# a manylinux wheel may not name.
if(NOT MLIR_FOUND OR NOT TARGET MLIR OR TILEFIT_MANYLINUX_PREFIX)
  return()
endif()
add_executable(tilefit-mlir-opt tilefit-mlir-opt.cpp)
target_link_libraries(tilefit-mlir-opt PRIVATE TileFitMLIRPasses MLIR LLVM)
set_target_properties(tilefit-mlir-opt PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install_tilefit_binary(tilefit-mlir-opt Plugins)
