cmake_minimum_required(VERSION 3.25)
project(TileCompiler LANGUAGES C CXX)

find_package(TileFit REQUIRED COMPONENTS MLIR)

if(NOT LLVM_ENABLE_RTTI)
  add_compile_options(-fno-rtti)
endif()

add_executable(tilec tilec.cpp)
target_link_libraries(tilec PRIVATE TileFit::MLIRPasses MLIR LLVM)

add_executable(irc irc.cpp)
target_link_libraries(irc PRIVATE TileFit::LLVMPasses LLVM)
