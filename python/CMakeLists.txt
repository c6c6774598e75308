# What scikit-build-core builds: the project's binaries, inside the package.
cmake_minimum_required(VERSION 3.25)
project(TileFitWheel LANGUAGES NONE)

set(TILEFIT_BUILD_DIR "" CACHE STRING
    "Pack this finished build, instead of building anew")

if(TILEFIT_BUILD_DIR)
  cmake_path(ABSOLUTE_PATH TILEFIT_BUILD_DIR
             BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/.. OUTPUT_VARIABLE build)
  foreach(component Runtime Plugins)
    install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY
                    COMMAND [[${CMAKE_COMMAND}]] --install [[${build}]] --strip
                    --component ${component} --prefix \"\${CMAKE_INSTALL_PREFIX}\")"
            COMPONENT ${component})
  endforeach()
else()
  enable_language(C CXX)
  set(build ${PROJECT_BINARY_DIR}/tilefit)
  add_subdirectory(.. ${build})
endif()

# The commands on PATH are the programs themselves. An entry point would add
# Python's start-up to every run of ptxas.
# This belongs to the component that is installed last.
install(CODE "file(INSTALL \"\${CMAKE_INSTALL_PREFIX}/bin/tilefit\"
                           \"\${CMAKE_INSTALL_PREFIX}/bin/tilefit-ptxas\"
                   DESTINATION [[${SKBUILD_SCRIPTS_DIR}]] TYPE PROGRAM)"
        COMPONENT Plugins)

# Reaches the children of `tilefit run` that ignore or replace PYTHONPATH.
install(FILES tilefit.pth DESTINATION ${SKBUILD_PLATLIB_DIR} COMPONENT Plugins)
