add_subdirectory(llvm-plugin)
