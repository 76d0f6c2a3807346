# The host program. The kernels are built by whoever runs it, with or without the plugin.
add_executable(races_bench EXCLUDE_FROM_ALL harness.cpp main.cpp workloads.cpp)
target_link_libraries(races_bench PRIVATE amdhip64 hip_headers)
add_dependencies(races_bench hip-library)
add_dependencies(benchmarks races_bench)
add_dependencies(test-programs races_bench)

find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  add_subdirectory(nvidia)
endif()
