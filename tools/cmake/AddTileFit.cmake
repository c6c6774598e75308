# Libraries never link LLVM: the binary that contains them decides where LLVM's
# symbols come from. A plugin with its own copy of LLVMSupport would register
# every command-line option twice.

# Installs a tool or a plugin, unless it belongs to the tests.
function(install_tilefit_binary name component)
  set(tests ${PROJECT_SOURCE_DIR}/test)
  cmake_path(IS_PREFIX tests ${CMAKE_CURRENT_SOURCE_DIR} is_test)
  if(NOT is_test)
    install(TARGETS ${name} COMPONENT ${component}
            LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT ${component})
  endif()
endfunction()

# add_tilefit_library(<name> <source>... [LINK_LIBS <tilefit library>...])
#
# A static library. The CMake package offers TileFitCore as TileFit::Core.
function(add_tilefit_library name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK_LIBS")
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK_LIBS})
  # Declaring the need puts LLVMSupport after this library on a tool's link line.
  target_link_libraries(${name} INTERFACE
    $<$<BOOL:$<TARGET_PROPERTY:TILEFIT_STANDALONE>>:LLVMSupport>)

  string(REGEX REPLACE "^TileFit" "" short_name ${name})
  set_target_properties(${name} PROPERTIES EXPORT_NAME ${short_name})
  add_library(TileFit::${short_name} ALIAS ${name})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS ${name} EXPORT TileFitTargets COMPONENT Development)
endfunction()

# add_tilefit_tool(<name> <source>... [LINK_LIBS <library>...])
#
# An executable that holds the parts of LLVMSupport it uses, and so runs where
# no LLVM is installed. --as-needed drops LLVMSupport's z3, zlib and zstd.
function(add_tilefit_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK_LIBS")
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES TILEFIT_STANDALONE ON)
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS} LLVMSupport)
  target_link_options(${name} PRIVATE LINKER:--gc-sections LINKER:--as-needed)
  install_tilefit_binary(${name} Runtime)
endfunction()

# add_tilefit_plugin(<name> <source>... [LINK_LIBS <tilefit library>...])
#
# lib/<name>.so, which takes LLVM's and MLIR's symbols from the process that
# loads it and exports only its entry point.
function(add_tilefit_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "LINK_LIBS")
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.exports)
  add_library(${name} MODULE ${ARG_UNPARSED_ARGUMENTS})
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports})
  target_link_libraries(${name} PRIVATE ${ARG_LINK_LIBS})
  target_link_options(${name} PRIVATE LINKER:--gc-sections
                      LINKER:--version-script=${exports})
  install_tilefit_binary(${name} Plugins)
endfunction()

# Reading LLVM's headers takes over a third of the time to compile or lint a
# file. This precompiles the usual ones for a target, and any that follow.
function(precompile_tilefit_headers name)
  set(headers
    llvm/ADT/BitVector.h llvm/ADT/DenseSet.h llvm/ADT/MapVector.h
    llvm/ADT/STLExtras.h llvm/ADT/Sequence.h llvm/ADT/SetVector.h
    llvm/ADT/SmallString.h llvm/ADT/StringExtras.h llvm/ADT/StringMap.h
    llvm/ADT/StringSwitch.h llvm/Support/Error.h llvm/Support/FormatVariadic.h
    map ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()
