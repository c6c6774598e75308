# Only the command `tilefit` reads binaries, so the library is not installed.
add_library(TileFitInputs STATIC
  Collector.cpp
  ELF.cpp
  NvidiaTools.cpp
  RunInputs.cpp
  SassReport.cpp
  Survey.cpp
  Zip.cpp
)

# Wheels need zlib, and LLVM's ELF reader names both. Linked whole, they leave
# no use for the shared ones of LLVMSupport, and the linker drops what is idle.
find_library(TILEFIT_ZLIB NAMES libz.a z REQUIRED)
find_library(TILEFIT_ZSTD NAMES libzstd.a zstd REQUIRED)
target_link_libraries(TileFitInputs PUBLIC
  "$<LINK_LIBRARY:WHOLE_ARCHIVE,${TILEFIT_ZLIB},${TILEFIT_ZSTD}>"
  TileFitDriver LLVMObject)
precompile_tilefit_headers(TileFitInputs llvm/Support/FileSystem.h
  llvm/Support/MemoryBuffer.h)
