cmake_minimum_required(VERSION 3.25)
project(TileFit VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(TILEFIT_BUILD_TESTS "Configure the lit suite and the unit tests"
       ${PROJECT_IS_TOP_LEVEL})
option(TILEFIT_ENABLE_ASSERTIONS "Keep assertions in every build type" ON)
option(TILEFIT_LIBFUZZER "Build with ASan and UBSan, and fuzz with libFuzzer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_package(MLIR CONFIG QUIET HINTS ${LLVM_CMAKE_DIR}/../mlir)
if(NOT MLIR_FOUND)
  message(STATUS "MLIR was not found, so its plugin is left out")
endif()
include(GNUInstallDirs)
include(tools/cmake/AddTileFit.cmake)
if(TILEFIT_MANYLINUX_PREFIX)
  include(tools/cmake/Manylinux.cmake)
endif()

add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers -fno-exceptions
                    -ffunction-sections -fdata-sections)
if(TILEFIT_ENABLE_ASSERTIONS)
  add_compile_options(-UNDEBUG)
endif()
if(TILEFIT_LIBFUZZER)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link
                      -fno-sanitize-recover=all -gline-tables-only)
  add_link_options(-fsanitize=address,undefined)
endif()
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options(-fno-rtti)
endif()
include_directories(include lib)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})

# What clang-tidy needs built. A rule that generates a header adds itself here.
add_custom_target(TileFitGeneratedHeaders)

add_subdirectory(lib)
add_subdirectory(tools)
include(tools/cmake/InstallTileFit.cmake)
if(TILEFIT_BUILD_TESTS)
  add_subdirectory(test)
endif()
