# The headers and the packages. Targets install themselves; see
# AddTileFit.cmake.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/TileFit)
set(config ${PROJECT_BINARY_DIR}/cmake/TileFitConfig)
configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/TileFitConfig.cmake.in ${config}.cmake
  INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(${config}Version.cmake
  COMPATIBILITY SameMajorVersion)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/tilefit TYPE INCLUDE
        COMPONENT Development)
install(EXPORT TileFitTargets NAMESPACE TileFit:: DESTINATION ${package_dir}
        COMPONENT Development)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION ${package_dir}
        COMPONENT Development)

# `tilefit run` needs the Python package. The wheel has its own.
set(python_dir share/tilefit)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${python_dir})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/tilefit
     ${PROJECT_BINARY_DIR}/${python_dir}/tilefit SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/tilefit DESTINATION ${python_dir}
        USE_SOURCE_PERMISSIONS COMPONENT Python PATTERN __pycache__ EXCLUDE)
