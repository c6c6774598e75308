cmake_minimum_required(VERSION 3.25)
project(TileCompiler LANGUAGES C CXX)

find_package(TileFit REQUIRED COMPONENTS MLIR)

add_executable(tilec tilec.cpp)
target_link_libraries(tilec PRIVATE TileFit::MLIRPasses MLIR LLVM)
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(tilec PRIVATE -fno-rtti)
endif()
