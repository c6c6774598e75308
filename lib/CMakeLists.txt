add_subdirectory(Core)
add_subdirectory(LLVM)
