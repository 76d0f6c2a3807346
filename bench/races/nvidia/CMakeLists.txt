# The host runtime opens its HIP library by this name.
add_library(hip_on_cuda SHARED EXCLUDE_FROM_ALL hip_on_cuda.cpp)
target_link_libraries(hip_on_cuda PRIVATE hip_headers CUDA::cuda_driver)
set_target_properties(hip_on_cuda PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} SKIP_BUILD_RPATH ON)

get_target_property(sources races_bench SOURCES)
list(TRANSFORM sources PREPEND ../)
add_executable(races_bench_nvidia EXCLUDE_FROM_ALL ${sources})
target_link_libraries(races_bench_nvidia PRIVATE hip_on_cuda hip_headers)
target_link_options(races_bench_nvidia PRIVATE LINKER:--allow-shlib-undefined)
set_target_properties(races_bench_nvidia PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(benchmarks races_bench_nvidia)
