# libtilefit.so holds its own LLVMSupport and exports only the C API, so it can
# share a process with any other LLVM.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/libtilefit.exports)
add_library(TileFitC SHARED CAPI.cpp)
add_library(TileFit::C ALIAS TileFitC)
set_target_properties(TileFitC PROPERTIES
  OUTPUT_NAME tilefit EXPORT_NAME C SOVERSION 0
  TILEFIT_STANDALONE ON LINK_DEPENDS ${exports})
target_link_libraries(TileFitC PRIVATE TileFitDriver LLVMSupport)
target_link_options(TileFitC PRIVATE LINKER:--gc-sections LINKER:--as-needed
                    LINKER:--version-script=${exports})
target_include_directories(TileFitC INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

install(TARGETS TileFitC EXPORT TileFitTargets
        LIBRARY COMPONENT Runtime NAMELINK_COMPONENT Development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tilefit-c TYPE INCLUDE
        COMPONENT Development)
