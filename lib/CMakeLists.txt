add_subdirectory(Core)
add_subdirectory(PTX)
add_subdirectory(Driver)
add_subdirectory(LLVM)
