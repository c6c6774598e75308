# Each folder with a CMakeLists.txt is one tool or plugin.
file(GLOB tool_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(tool_list IN LISTS tool_lists)
  cmake_path(GET tool_list PARENT_PATH tool_dir)
  add_subdirectory(${tool_dir})
endforeach()
