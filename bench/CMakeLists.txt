# One folder per benchmark. `scripts/setup benchmarks` builds them.
file(GLOB build_files CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(build_file ${build_files})
  cmake_path(GET build_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
